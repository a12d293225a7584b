// The benchmark's matrices, in CSR form on the host.
#pragma once

#include <cmath>
#include <numeric>

#include "certa/sparse.hpp"
#include "core/hash.hpp"
#include "core/worker.hpp"

namespace certa {

using Row = std::vector<std::int32_t>;

struct Pattern {
  std::string name;
  Shape shape;
  /// Appends the rising columns of row i.
  std::function<void(std::int64_t, Row&)> row;
};

inline double uniform(std::uint64_t stream, std::uint64_t index) {
  return 0x1p-53 * static_cast<double>((core::random_word(core::random_word(1, stream), index) >> 11) + 1);
}

/// `scale` is 1 for 3e8 entries in the first, and 1e8 in the others.
inline std::vector<Pattern> patterns(double scale) {
  const auto side = std::llround(std::cbrt(scale * 1e8 / 7));
  const auto nodes = std::llround(scale * 6.6e6);
  const auto blocks = std::llround(scale * 1e8 / 320);
  const auto tenth_full = [](std::int64_t i, Row& row) {
    const auto gap = [&] { return static_cast<int>(std::log(uniform(i, row.size())) / std::log(0.9)); };
    for (int j = gap(); j < 300'000; j += 1 + gap()) {
      row.push_back(j);
    }
  };
  const auto seven_points = [side](std::int64_t i, Row& row) {
    for (const std::int64_t step : Shape{-side * side, -side, -1, 0, 1, side, side * side}) {
      if (const std::int64_t place = step == 0 ? 0 : i / std::abs(step) % side + (step < 0 ? -1 : 1);
          place >= 0 && place < side) {
        row.push_back(static_cast<std::int32_t>(i + step));
      }
    }
  };
  // Both degrees have the density d^-2.25, and the popular columns are scattered.
  const auto power_law = [nodes](std::int64_t i, Row& row) {
    const double degree = std::min(3.4 * std::pow(uniform(i, 0), -0.8), static_cast<double>(nodes));
    for (int k = 1; k <= degree; ++k) {
      const auto rank = static_cast<std::uint64_t>(std::pow(uniform(i, k), 5) * static_cast<double>(nodes));
      row.push_back(static_cast<std::int32_t>(core::random_word(2, rank) % nodes));
    }
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
  };
  const auto five_blocks = [blocks](std::int64_t i, Row& row) {
    for (std::int64_t j = std::max<std::int64_t>(i / 8 - 2, 0) * 8; j < std::min<std::int64_t>(i / 8 + 3, blocks) * 8;
         ++j) {
      row.push_back(static_cast<std::int32_t>(j));
    }
  };
  return {{"10% full", {std::llround(scale * 10'000), 300'000}, tenth_full},
          {"Laplacian", {side * side * side, side * side * side}, seven_points},
          {"power law", {nodes, nodes}, power_law},
          {"banded blocks", {8 * blocks, 8 * blocks}, five_blocks}};
}

/// Calls `body(i)` for each i below `count`, on all threads.
template <class Body>
void for_each_index(std::int64_t count, const Body& body) {
  core::parallel_for(core::default_threads(), 1024, [&](std::int64_t piece) {
    for (std::int64_t i = count * piece / 1024; i < count * (piece + 1) / 1024; ++i) {
      body(i);
    }
  });
}

template <class Real>
Array random_vector(std::int64_t length) {
  Array vector = Array::empty(dtype_of<Real>(), {length});
  for_each_index(
      length, [to = core::elements<Real>(vector)](std::int64_t k) { to[k] = static_cast<Real>(uniform(-1, k) - 0.5); });
  return vector;
}

/// With int32 offsets, and no values yet.
inline Compressed structure_of(const Pattern& pattern) {
  const auto row = [&](std::int64_t i) -> const Row& {
    thread_local Row columns;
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
    std::ranges::copy(row(i), core::elements<std::int32_t>(csr.indices) + offsets[i]);
  });
  return csr;
}

/// The entries in the order of a Feistel permutation.
inline Triplets shuffled(const Compressed& csr) {
  const Shape length = csr.indices.shape();
  Triplets entries{Array::empty(DType::int32, length), Array::empty(DType::int32, length), csr.values};
  const std::span offsets = csr.offsets.values<std::int32_t>();
  const int half = static_cast<int>(std::bit_width<std::uint64_t>(length[0]) + 1) / 2;
  for_each_index(length[0], [&](std::int64_t k) {
    std::int64_t from = k;
    do {
      for (int round = 0; round < 4; ++round) {
        const std::int64_t low = from & ((1L << half) - 1);
        from = low << half | (from >> half ^ static_cast<std::int64_t>(core::random_word(round, low) >> (64 - half)));
      }
    } while (from >= length[0]);
    core::elements<std::int32_t>(entries.rows)[k] =
        static_cast<std::int32_t>(std::ranges::upper_bound(offsets, from) - offsets.begin() - 1);
    core::elements<std::int32_t>(entries.columns)[k] = core::elements<std::int32_t>(csr.indices)[from];
  });
  return entries;
}

}  // namespace certa
