// Seeded arrays and sparse patterns to time, on the host.
#pragma once

#include <cmath>
#include <numeric>

#include "certa/sparse.hpp"
#include "cpu/thread_pool.hpp"
#include "math/hash.hpp"
#include "runtime/queue.hpp"

namespace certa::cli {

/// Number `index` of a seeded stream of uniform numbers in (0, 1].
inline double uniform(std::uint64_t stream, std::uint64_t index) {
  return 0x1p-53 * static_cast<double>((math::random_word(math::random_word(1, stream), index) >> 11) + 1);
}

/// Calls `body(i)` for each i below `count`, on all threads.
template <class Body>
void for_each_index(std::int64_t count, const Body& body) {
  constexpr std::int64_t pieces = 1024;
  cpu::parallel_for(cpu::default_threads(), pieces, [&](std::int64_t piece) {
    for (std::int64_t i = count * piece / pieces; i < count * (piece + 1) / pieces; ++i) {
      body(i);
    }
  });
}

/// An array of a floating-point type whose real and imaginary parts are uniform from -0.5 to 0.5.
inline Array random_array(DType dtype, const Shape& shape) {
  Array array = Array::empty(dtype, shape);
  const auto fill = [&]<class Real>(Real* to) {
    for_each_index(array.bytes() / std::int64_t{sizeof(Real)},
                   [to](std::int64_t k) { to[k] = static_cast<Real>(uniform(-1, k) - 0.5); });
  };
  if (runtime::real_type(dtype) == DType::float32) {
    fill(runtime::elements<float>(array));
  } else {
    fill(runtime::elements<double>(array));
  }
  return array;
}

using Columns = std::vector<std::int32_t>;

/// Where a sparse matrix has its entries.
struct Pattern {
  std::string name;
  Shape shape;
  /// Appends the columns of row i, in increasing order.
  std::function<void(std::int64_t, Columns&)> row;
};

/// Each entry is present with probability 0.1, so the gaps between entries are drawn from a geometric distribution.
inline Pattern tenth_full(std::int64_t rows) {
  constexpr int width = 300'000;
  return {"10% full", {rows, width}, [](std::int64_t i, Columns& row) {
            const auto gap = [&] { return static_cast<int>(std::log(uniform(i, row.size())) / std::log(0.9)); };
            for (int j = gap(); j < width; j += 1 + gap()) {
              row.push_back(j);
            }
          }};
}

/// The pattern in CSR form, with int32 offsets and no values yet.
inline Compressed structure_of(const Pattern& pattern) {
  const auto row = [&](std::int64_t i) -> const Columns& {
    thread_local Columns columns;
    columns.clear();
    pattern.row(i, columns);
    return columns;
  };
  Compressed csr{Array::empty(DType::int32, {pattern.shape[0] + 1}), {}, {}};
  const std::span offsets = csr.offsets.values<std::int32_t>();
  offsets[0] = 0;
  for_each_index(pattern.shape[0], [&](std::int64_t i) { offsets[i + 1] = static_cast<std::int32_t>(row(i).size()); });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  csr.indices = Array::empty(DType::int32, {offsets.back()});
  for_each_index(pattern.shape[0], [&](std::int64_t i) {
    std::ranges::copy(row(i), runtime::elements<std::int32_t>(csr.indices) + offsets[i]);
  });
  return csr;
}

}  // namespace certa::cli
