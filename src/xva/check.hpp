// The checks that the host makes of a chunk.
#pragma once

#include "xva/chunk.hpp"

namespace certa::xva {

struct Finding {
  /// As a share of its bound, so that the check has failed above 1.
  double residual = 0;
  /// For a failure: which identity failed, where, and by how much.
  std::string text{};
};

/// Such as "netting set 'A' at 2.5 years".
std::string name_of_cell(const Chunk& chunk, int set, int stage);

/// Up to `samples` paths of a point, simulated again, with sets of a group valued on them trade by trade.
class Revaluation {
 public:
  Revaluation(const Chunk& chunk, int group, std::int64_t point, int samples, std::uint64_t random);

  /// `watched` is laid out as in Product.
  Finding compare(const std::vector<double>& watched) const;

  struct Expected {
    int set, stage, scramble;
    double exposure, bound;
  };

 private:
  const Chunk& chunk_;
  std::vector<std::vector<Expected>> samples_;
};

struct Martingales {
  Finding worst;
  /// The first time at which a bond's mean is off, or uncertain, by more than 5%.
  double unconverged_time = HUGE_VAL;
};

/// `sums` are those of the first timeline's dense columns, by scramble.
Martingales test_martingales(const Chunk& chunk, const std::vector<double>& sums);

}  // namespace certa::xva
