// The checks that the host makes of a chunk. Each returns its worst residual as a share of its bound.
#pragma once

#include "cva/chunk.hpp"

namespace certa::xva {

/// Up to `samples` paths of a point, simulated again, with sets of a group valued on them trade by trade.
class Revaluation {
 public:
  Revaluation(const Chunk& chunk, int group, std::int64_t point, int samples);

  /// `watched` is laid out as in Product.
  double residual(const std::vector<double>& watched) const;

  struct Expected {
    std::int64_t place;
    double exposure, bound;
  };

 private:
  std::vector<std::vector<Expected>> samples_;
};

struct Martingales {
  double residual = 0;
  /// The first date at which a bond's mean is off, or uncertain, by more than 5%; or -1.
  int unconverged_date = -1;
};

/// `sums` are those of the dates' dense columns, by scramble.
Martingales test_martingales(const Chunk& chunk, const std::vector<double>& sums);

}  // namespace certa::xva
