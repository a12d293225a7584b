// The check's sums over a run of complex entries, in SIMD lanes.
#pragma once

#include <vector>

#include "arrays/fft/tasks.hpp"

namespace certa::arrays::fft {

/// Each part of each weight is held twice, to lie beside both parts of an entry.
struct LaneWeights {
  static constexpr int step = 8;
  std::vector<double> re;
  std::vector<double> im;
};

/// Over `count` complex entries of the input and the output. `count` is a multiple of `step`.
Sums sum_in_lanes(bool is_single, const void* input, const void* output, std::int64_t count,
                  const LaneWeights& weights);

}  // namespace certa::arrays::fft
