// Plans the passes of a fused transform (pass.hpp). It needs no GPU.
#pragma once

#include <optional>
#include <vector>

#include "arrays/fft/batch.hpp"
#include "arrays/fft/cuda/fused/pass.hpp"

namespace certa::arrays::fft::fused {

enum class Buffer { input, output, scratch };

/// One pass over memory.
struct Step {
  Buffer from;
  Buffer to;
  /// It is empty for a SeparateRealStep (real_step.hpp).
  std::optional<PassShape> pass;
  std::int64_t transforms_per_member;
};

/// The steps for the batch's members, on a GPU whose blocks may have `shared_bytes`. There are none if a length has a
/// prime factor above 7, or a real transform's length is odd. The scratch buffer has the size of the input.
std::vector<Step> plan_steps(const Batch& batch, int shared_bytes);

/// The contents of a pass's table, as real numbers. PassShape gives its layout.
std::vector<double> table_of(const PassShape& shape);

inline int point_bytes(const Batch& batch) { return 2 * static_cast<int>(batch.real_bytes()); }

/// The fewest registers with which a thread of the pass does not spill.
inline int registers_of(const PassShape& shape, int point_bytes) {
  const int points = shape.points_per_thread();
  // The registers for everything else, counted in points.
  const int other_points = points > 12 ? 12 : 6;
  return (points + other_points + (shape.real_step == RealStep::none ? 0 : 3 * points / 4)) * point_bytes / 4;
}

}  // namespace certa::arrays::fft::fused
