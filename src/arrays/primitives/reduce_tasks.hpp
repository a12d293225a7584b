// The order of a reduction, which depends on the shape alone. A line is cut into chunks. In a chunk each lane merges
// every `lanes`th term in turn, and the lanes are then merged by halves. The chunks' states form the next level's line.
#pragma once

#include "arrays/primitives/folds.hpp"

namespace certa::arrays::primitives {

inline constexpr int full_lanes = 32;

/// Each term adds the stamp once, which shows that none was lost and that no state is left from another run.
template <class Fold>
struct ReduceLevel {
  using State = Stamped<typename Fold::State>;
  Fold fold;
  std::uint64_t stamp;
  Lines lines;
  /// The level below, or null for the elements.
  const State* below;
  int lanes;
  int steps;
  std::int64_t chunks;
  State* states;

  CERTA_INLINE State lane_total(std::int64_t group, int lane) const {
    const std::int64_t chunk = group / lines.inner;
    const std::int64_t first = chunk % chunks * lanes * steps + lane;
    const std::int64_t start = (chunk / chunks * lines.length + first) * lines.inner + group % lines.inner;
    const std::int64_t left = (lines.length - first + lanes - 1) / lanes;
    const int count = static_cast<int>(left < steps ? left : steps);
    const std::int64_t stride = lanes * lines.inner;
    State total{};
    if (below != nullptr) {
      CERTA_UNROLL_ON_GPU(4)
      for (int step = 0; step < count; ++step) {
        total.merge(below[start + step * stride]);
      }
      return total;
    }
    CERTA_UNROLL_ON_GPU(8)
    for (int step = 0; step < count; ++step) {
      total.merge({fold.term(start + step * stride, first + step * lanes), stamp});
    }
    return total;
  }

  /// The host's way for the upper levels. The GPU gives each lane a thread.
  void operator()(std::int64_t group) const {
    if (lanes == 1) {
      states[group] = lane_total(group, 0);
      return;
    }
    State totals[full_lanes];
    for (int lane = 0; lane < full_lanes; ++lane) {
      totals[lane] = lane_total(group, lane);
    }
    for (int half = full_lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) {
        totals[lane].merge(totals[lane + half]);
      }
    }
    states[group] = totals[0];
  }
};

template <class Fold>
struct FinishLines {
  using Value = Judgement;
  Fold fold;
  std::uint64_t stamp;
  Lines lines;
  const Stamped<typename Fold::State>* states;
  Results results;

  CERTA_INLINE Judgement operator()(std::int64_t line) const {
    if (states[line].stamp != stamp * lines.length) {
      return {0, Judgement::incomplete};
    }
    Results y = results;
    const Judgement judgement = fold.finish(states[line].value, lines, line, y);
    return y.differs ? Judgement::exact(false) : judgement;
  }
};

template <class Fold>
struct StoreLines {
  FinishLines<Fold> finish;

  CERTA_INLINE void operator()(std::int64_t line) const { finish(line); }
};

}  // namespace certa::arrays::primitives
