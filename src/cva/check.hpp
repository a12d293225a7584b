// The checks that the host makes of a chunk. Each returns its worst residual as a share of its bound.
#pragma once

#include "cva/chunk.hpp"

namespace certa::xva {

/// Simulates up to `samples` paths of a point again, values sets of a group on them trade by trade, and compares with
/// `watched`, as Product lays it out.
double revalue_sample(const Chunk& chunk, int group, std::int64_t point, const std::vector<double>& watched,
                      int samples);

struct Martingales {
  double residual = 0;
  /// The first date at which a bond's mean is off, or uncertain, by more than 5%; or -1.
  int unconverged_date = -1;
};

/// `sums` are those of the dates' dense columns, by scramble.
Martingales test_martingales(const Chunk& chunk, const std::vector<double>& sums);

}  // namespace certa::xva
