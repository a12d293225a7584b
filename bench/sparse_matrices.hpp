// The benchmark's matrices, in CSR form on the host.
#pragma once

#include "cli/bench/data.hpp"

namespace certa {

using cli::Columns;
using cli::Pattern;
using cli::uniform;

/// `scale` is 1 for 3e8 entries in the first, and 1e8 in the others.
inline std::vector<Pattern> patterns(double scale) {
  const auto side = std::llround(std::cbrt(scale * 1e8 / 7));
  const auto nodes = std::llround(scale * 6.6e6);
  const auto blocks = std::llround(scale * 1e8 / 320);
  const auto seven_points = [side](std::int64_t i, Columns& row) {
    for (const std::int64_t step : Shape{-side * side, -side, -1, 0, 1, side, side * side}) {
      if (const std::int64_t place = step == 0 ? 0 : i / std::abs(step) % side + (step < 0 ? -1 : 1);
          place >= 0 && place < side) {
        row.push_back(static_cast<std::int32_t>(i + step));
      }
    }
  };
  // Both degrees have the density d^-2.25, and the popular columns are scattered.
  const auto power_law = [nodes](std::int64_t i, Columns& row) {
    const double degree = std::min(3.4 * std::pow(uniform(i, 0), -0.8), static_cast<double>(nodes));
    for (int k = 1; k <= degree; ++k) {
      const auto rank = static_cast<std::uint64_t>(std::pow(uniform(i, k), 5) * static_cast<double>(nodes));
      row.push_back(static_cast<std::int32_t>(math::random_word(2, rank) % nodes));
    }
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
  };
  const auto five_blocks = [blocks](std::int64_t i, Columns& row) {
    for (std::int64_t j = std::max<std::int64_t>(i / 8 - 2, 0) * 8; j < std::min<std::int64_t>(i / 8 + 3, blocks) * 8;
         ++j) {
      row.push_back(static_cast<std::int32_t>(j));
    }
  };
  return {cli::tenth_full(std::llround(scale * 10'000)),
          {"Laplacian", {side * side * side, side * side * side}, seven_points},
          {"power law", {nodes, nodes}, power_law},
          {"banded blocks", {8 * blocks, 8 * blocks}, five_blocks}};
}

/// The entries in the order of a Feistel permutation.
inline Triplets shuffled(const Compressed& csr) {
  const Shape length = csr.indices.shape();
  Triplets entries{Array::empty(DType::int32, length), Array::empty(DType::int32, length), csr.values};
  const std::span offsets = csr.offsets.values<std::int32_t>();
  const int half = static_cast<int>(std::bit_width<std::uint64_t>(length[0]) + 1) / 2;
  cli::for_each_index(length[0], [&](std::int64_t k) {
    std::int64_t from = k;
    do {
      for (int round = 0; round < 4; ++round) {
        const std::int64_t low = from & ((1L << half) - 1);
        from = low << half | (from >> half ^ static_cast<std::int64_t>(math::random_word(round, low) >> (64 - half)));
      }
    } while (from >= length[0]);
    runtime::elements<std::int32_t>(entries.rows)[k] =
        static_cast<std::int32_t>(std::ranges::upper_bound(offsets, from) - offsets.begin() - 1);
    runtime::elements<std::int32_t>(entries.columns)[k] = runtime::elements<std::int32_t>(csr.indices)[from];
  });
  return entries;
}

}  // namespace certa
