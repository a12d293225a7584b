// certa's own dense kernels: copying, and the check. They share nothing with the library they check.
//
// Each routine's result satisfies an Equation. Both its sides are multiplied by a random vector r and
// compared row by row. A row that misses a worst-case bound fails. One that misses only a far tighter
// statistical bound is a suspect, and is then compared entry by entry.
#pragma once

#include <cstring>

#include "arrays/dense/matrix.hpp"
#include "math/hash.hpp"
#include "runtime/check_result.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::dense {

/// Copies the entries that `to` stores, a tile to an index. With `findings` it compares them instead.
template <class T>
struct Copy {
  Matrix from;
  Matrix to;
  int tile_rows;
  int tile_columns;
  runtime::CheckResult* findings = nullptr;
  std::int64_t last_index = 0;

  CERTA_INLINE std::int64_t tiles_across() const { return (to.columns + tile_columns - 1) / tile_columns; }
  CERTA_INLINE std::int64_t tiles_down() const { return (to.rows + tile_rows - 1) / tile_rows; }

  CERTA_INLINE void operator()(std::int64_t index) const {
    const std::int64_t left = index % tiles_across() * tile_columns;
    const std::int64_t top = index / tiles_across() % tiles_down() * tile_rows;
    const std::int64_t member = index / tiles_across() / tiles_down();
    for (std::int64_t i = top; i < top + tile_rows && i < to.rows; ++i) {
      for (std::int64_t j = left; j < left + tile_columns && j < to.columns; ++j) {
        if (to.stores(i, j)) {
          move(from.stored<T>(member, i, j), to.stored<T>(member, i, j));
        }
      }
    }
  }

  CERTA_INLINE void move(T value, T& target) const {
    if constexpr (!std::is_floating_point_v<T>) {
      value.im = from.conjugated ? -value.im : value.im;
    }
    if (findings == nullptr) {
      target = value;
      return;
    }
    std::uint32_t bits[2][sizeof(T) / 4];
    std::memcpy(bits[0], &value, sizeof(T));
    std::memcpy(bits[1], &target, sizeof(T));
    for (std::size_t word = 0; word < sizeof(T) / 4; ++word) {
      if (bits[0][word] != bits[1][word]) {
        findings->record(1, 0);
      }
    }
  }
};

/// alpha[0] left[0] right[0] + alpha[1] left[1] right[1] + beta addend = result, which is 0 if empty.
struct Equation {
  int products = 0;
  Complex<double> alpha[2]{};
  Matrix left[2]{};
  Matrix right[2]{};
  Complex<double> beta{};
  Matrix addend{};
  Matrix result{};
  std::int64_t batch = 1;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The relative error that the library may give its operands: that of TF32, or 0.
  double operand_rounding = 0;

  CERTA_INLINE std::int64_t depth() const { return products * left[0].columns; }
};

/// A row times a vector; the same in absolute values; and a root-sum-square measure of its rounding.
template <class T>
struct Sum {
  Wide<T> value;
  double size;
  double spread;
};

/// Signed weights from [1, 2): ones would miss swapped columns, and zeros would skip some.
template <class T>
struct Weights {
  Sum<T>* weights;
  std::uint64_t seed;

  CERTA_INLINE void operator()(std::int64_t j) const {
    const std::uint64_t bits = math::random_word(seed, j);
    const double size = 1 + 0x1p-52 * static_cast<double>(bits >> 12);
    weights[j] = {from_complex<Wide<T>>({bits % 2 == 0 ? size : -size, 0}), size, size * size};
  }
};

/// Adds a matrix times a vector of Sums to `output`. A first projection, of the weights, sums squares
/// into `spread`; a second, of a first, sums their roots.
template <class T>
struct Projection {
  /// Rows that share each load of the vector.
  static constexpr int rows_together = 4;
  Matrix matrix;
  const Sum<T>* input;
  Sum<T>* output;
  bool is_second;
  /// For a second projection: what underflow may add to a size, and the size that may overflow.
  double floor;
  double ceiling;
  /// If positive, the same allowances are made for each entry of the matrix, with this floor. It is slower.
  double entry_floor = 0;

  CERTA_INLINE bool is_plain() const { return matrix.structure == Structure::general && entry_floor == 0; }
  CERTA_INLINE std::int64_t row_groups() const { return (matrix.rows + rows_together - 1) / rows_together; }

  CERTA_INLINE Sum<T> factor(std::int64_t member, std::int64_t j) const {
    if (!is_second) {
      return input[j];
    }
    const Sum<T> x = input[member * matrix.columns + j];
    return {x.value, x.size <= ceiling ? x.size + floor : HUGE_VAL, sqrt(x.spread)};
  }

  /// Every `step`-th column from `begin` to `end`. Rows past the last repeat it.
  template <bool Plain>
  CERTA_INLINE void add_columns(Sum<T> (&sums)[rows_together], std::int64_t member, std::int64_t top,
                                std::int64_t begin, std::int64_t end, int step) const {
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (std::int64_t j = begin; j < end; j += step) {
      const Sum<T> x = factor(member, j);
      CERTA_UNROLL
      for (int r = 0; r < rows_together; ++r) {
        const Wide<T> a = matrix.at<T, Plain>(member, top + r < matrix.rows ? top + r : matrix.rows - 1, j);
        double size = magnitude(a);
        if (!Plain && entry_floor > 0) {
          size = size <= ceiling ? size + entry_floor : HUGE_VAL;
        }
        sums[r] = {sums[r].value + a * x.value, sums[r].size + size * x.size,
                   sums[r].spread + (is_second ? size : size * size) * x.spread};
      }
    }
  }

  CERTA_INLINE void add_up(Sum<T> (&sums)[rows_together], std::int64_t member, std::int64_t top, std::int64_t begin,
                           std::int64_t end, int step) const {
    is_plain() ? add_columns<true>(sums, member, top, begin, end, step)
               : add_columns<false>(sums, member, top, begin, end, step);
  }

  /// The CPU's way: whole rows. The GPU's is in kernels.cu.
  void operator()(std::int64_t index) const {
    const std::int64_t member = index / row_groups();
    const std::int64_t top = index % row_groups() * rows_together;
    Sum<T> sums[rows_together]{};
    add_up(sums, member, top, 0, matrix.columns, 1);
    for (int r = 0; r < rows_together && top + r < matrix.rows; ++r) {
      output[member * matrix.rows + top + r] = sums[r];
    }
  }
};

/// The GPU's share-out: `lanes` threads take `chunk` columns of one group of rows.
template <class T>
struct ProjectionLaunch {
  Projection<T> projection;
  int lanes;
  std::int64_t chunk;
  std::int64_t chunks;
  std::int64_t groups;
};

struct Suspects {
  static constexpr int most = 64;
  runtime::CheckResult findings;
  std::uint64_t count;
  /// Counted through the batch.
  std::int64_t rows[most];
};

/// Higham's gamma(count) for the library, and the same in doubles for the check's own `checked` terms.
template <class T>
CERTA_INLINE double worst_rounding(const Equation& equation, std::int64_t checked) {
  const double library = static_cast<double>(equation.depth() + 6) * precision_of<T>().unit_roundoff;
  const double own = static_cast<double>(checked + 8) * 0x1p-52;
  const double total = (library < 0.5 ? library / (1 - library) : HUGE_VAL) + own + 2 * equation.operand_rounding;
  return std::is_floating_point_v<T> ? total : 3 * total;
}

/// The error of one entry that underflow can cause.
template <class T>
CERTA_INLINE double underflow_of(const Equation& equation) {
  return 4 * static_cast<double>(equation.depth() + 2) * precision_of<T>().smallest_normal *
         fmax(magnitude(equation.alpha[0]), 1.0);
}

template <class T>
struct JudgeRow {
  Equation equation;
  /// The projections of the two products, the addend and the result, one after another.
  const Sum<T>* sums;
  Suspects* suspects;

  CERTA_INLINE void operator()(std::int64_t row) const {
    const std::int64_t rows = equation.batch * equation.rows;
    const Sum<T>& addend = sums[2 * rows + row];
    Wide<T> residual = from_complex<Wide<T>>(equation.beta) * addend.value - sums[3 * rows + row].value;
    double size = magnitude(equation.beta) * addend.size;
    double spread = magnitude(equation.beta) * sqrt(addend.spread);
    double unscaled = 0;
    for (int term = 0; term < equation.products; ++term) {
      const Sum<T>& product = sums[term * rows + row];
      residual = residual + from_complex<Wide<T>>(equation.alpha[term]) * product.value;
      size += magnitude(equation.alpha[term]) * product.size;
      spread += magnitude(equation.alpha[term]) * product.spread;
      unscaled += product.size;
    }
    const auto columns = static_cast<double>(equation.columns);
    const double underflow = 2 * columns * underflow_of<T>(equation);
    const double worst = worst_rounding<T>(equation, equation.depth() + equation.columns) * size + underflow;
    const double likely = (8 * sqrt(static_cast<double>(equation.depth() + 2)) * precision_of<T>().unit_roundoff +
                           8 * sqrt(columns) * 0x1p-53 + equation.operand_rounding) *
                              spread +
                          underflow;

    runtime::CheckResult& findings = suspects->findings;
    if (!(size + unscaled < precision_of<T>().largest && worst < HUGE_VAL)) {
      findings.record(runtime::Doubt::non_finite_input);
    } else if (findings.record(magnitude(residual), worst); magnitude(residual) > likely) {
      if (const std::uint64_t slot = math::atomic_increment(suspects->count); slot < Suspects::most) {
        suspects->rows[slot] = row;
      }
    }
  }
};

/// Recomputes one entry of a suspect row.
template <class T>
struct JudgeEntry {
  Equation equation;
  Suspects* suspects;
  double floor;

  CERTA_INLINE void operator()(std::int64_t index) const {
    const std::int64_t row = suspects->rows[index / equation.columns];
    const std::int64_t member = row / equation.rows;
    const std::int64_t i = row % equation.rows;
    const std::int64_t j = index % equation.columns;
    const auto entry = [&](const Matrix& matrix) {
      return matrix.data != nullptr ? matrix.at<T>(member, i, j) : Wide<T>{};
    };
    Wide<T> residual = from_complex<Wide<T>>(equation.beta) * entry(equation.addend) - entry(equation.result);
    double size = magnitude(equation.beta) * magnitude(entry(equation.addend));
    for (int term = 0; term < equation.products; ++term) {
      Wide<T> product{};
      double product_size = 0;
      for (std::int64_t k = 0; k < equation.left[term].columns; ++k) {
        const Wide<T> a = equation.left[term].at<T>(member, i, k);
        const Wide<T> b = equation.right[term].at<T>(member, k, j);
        product = product + a * b;
        product_size += (magnitude(a) + floor) * (magnitude(b) + floor);
      }
      residual = residual + from_complex<Wide<T>>(equation.alpha[term]) * product;
      size += magnitude(equation.alpha[term]) * product_size;
    }
    suspects->findings.record(magnitude(residual),
                              worst_rounding<T>(equation, equation.depth()) * size + underflow_of<T>(equation));
  }
};

/// Solves one column by substitution. A library that inverts blocks of the diagonal can miss the
/// backward error that this attains.
template <class T>
struct Substitution {
  Matrix triangle;
  Matrix given;
  Matrix solution;
  Complex<double> alpha;

  CERTA_INLINE void operator()(std::int64_t j) const {
    const std::int64_t order = triangle.rows;
    for (std::int64_t step = 0; step < order; ++step) {
      const std::int64_t i = triangle.lower ? step : order - 1 - step;
      Wide<T> rest = from_complex<Wide<T>>(alpha) * given.at<T>(0, i, j);
      for (std::int64_t k = triangle.lower ? 0 : i + 1; k < (triangle.lower ? i : order); ++k) {
        rest = rest - triangle.at<T>(0, i, k) * solution.at<T>(0, k, j);
      }
      const Wide<T> pivot = triangle.at<T>(0, i, i);
      const Wide<T> direction = conj(pivot) * (1 / magnitude(pivot));
      solution.stored<T>(0, i, j) = narrow<T>(rest * direction * (1 / to_complex(pivot * direction).re));
    }
  }
};

}  // namespace certa::arrays::dense
