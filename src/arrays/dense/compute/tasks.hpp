// The two dense computations that certa does itself. Each is a task that runs on either device (see runtime/task.hpp).
#pragma once

#include <cstring>

#include "arrays/dense/matrix.hpp"
#include "runtime/check_result.hpp"

namespace certa::arrays::dense {

/// Copies the entries that `to` stores, conjugated if `from` is. Each index is one block of one matrix of the batch.
template <class T>
struct Copy {
  Matrix from;
  Matrix to;
  int block_rows;
  int block_columns;
  /// If this is not null, the task writes no entry, and records a failure here if any bit of `to` differs from the
  /// copy.
  runtime::CheckResult* comparison = nullptr;

  CERTA_INLINE std::int64_t blocks_across() const { return (to.columns + block_columns - 1) / block_columns; }
  CERTA_INLINE std::int64_t blocks_down() const { return (to.rows + block_rows - 1) / block_rows; }

  CERTA_INLINE void operator()(std::int64_t index) const {
    const std::int64_t left = index % blocks_across() * block_columns;
    const std::int64_t top = index / blocks_across() % blocks_down() * block_rows;
    const std::int64_t member = index / blocks_across() / blocks_down();
    for (std::int64_t i = top; i < top + block_rows && i < to.rows; ++i) {
      for (std::int64_t j = left; j < left + block_columns && j < to.columns; ++j) {
        if (to.stores(i, j)) {
          copy_or_compare(from.stored<T>(member, i, j), to.stored<T>(member, i, j));
        }
      }
    }
  }

  CERTA_INLINE void copy_or_compare(T value, T& target) const {
    if constexpr (!std::is_floating_point_v<T>) {
      value.im = from.conjugated ? -value.im : value.im;
    }
    if (comparison == nullptr) {
      target = value;
      return;
    }
    constexpr std::size_t words = sizeof(T) / sizeof(std::uint32_t);
    std::uint32_t expected[words];
    std::uint32_t found[words];
    std::memcpy(expected, &value, sizeof(T));
    std::memcpy(found, &target, sizeof(T));
    for (std::size_t word = 0; word < words; ++word) {
      if (expected[word] != found[word]) {
        comparison->merge_atomically(runtime::CheckResult::exact(false));
      }
    }
  }
};

/// Solves column j of `triangle solution = alpha right_side` by forward or back substitution, which is backward stable.
/// A library that inverts blocks of the diagonal may not be.
template <class T>
struct Substitution {
  Matrix triangle;
  Matrix right_side;
  Matrix solution;
  Complex<double> alpha;

  CERTA_INLINE void operator()(std::int64_t j) const {
    const std::int64_t order = triangle.rows;
    for (std::int64_t step = 0; step < order; ++step) {
      const std::int64_t i = triangle.lower ? step : order - 1 - step;
      const std::int64_t solved_begin = triangle.lower ? 0 : i + 1;
      const std::int64_t solved_end = triangle.lower ? i : order;
      Wide<T> rest = from_complex<Wide<T>>(alpha) * right_side.at<T>(0, i, j);
      for (std::int64_t k = solved_begin; k < solved_end; ++k) {
        rest = rest - triangle.at<T>(0, i, k) * solution.at<T>(0, k, j);
      }
      // This divides by the pivot without squaring it, which could overflow: the pivot times `direction` is real.
      const Wide<T> pivot = triangle.at<T>(0, i, i);
      const Wide<T> direction = conj(pivot) * (1 / magnitude(pivot));
      solution.stored<T>(0, i, j) = math::narrow<T>(rest * direction * (1 / to_complex(pivot * direction).re));
    }
  }
};

}  // namespace certa::arrays::dense
