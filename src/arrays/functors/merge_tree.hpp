// The memory of a sweep's accumulators (certa/detail/sweep.hpp). A sweep calls a user's functor for every (item, path).
// The values go into the first level's accumulators, and each further level merges up to 64 of the level before into
// one. A level's width is its number of accumulators for each item.
#pragma once

#include "arrays/functors/comparison.hpp"
#include "certa/detail/sweep.hpp"
#include "runtime/arena.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::functors {

/// The sweep's mask on the arena's device, or null if its values have no padding.
const std::uint8_t* place_mask(runtime::Arena& arena, const detail::Sweep& sweep);

inline std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The sweep must have at least one call.
std::int64_t first_level_width(const detail::Sweep& sweep);

/// How many of the first level's accumulators make the sample that is computed twice.
std::int64_t sample_size(const detail::Sweep& sweep);

/// All the levels in one allocation, from the widest to the last, which has one accumulator for each item. Some bytes
/// for the Backend's own use follow the last level, so that one transfer can fetch both. The repeats, which are of a
/// random range of accumulators, come before the first level.
class MergeTree {
 public:
  MergeTree(const runtime::Queue& queue, const detail::Sweep& sweep, std::int64_t repeats, std::int64_t trailer_bytes);

  /// The levels' fields that only a GPU uses are left null or zero.
  const std::vector<detail::SweepLevel>& levels() const { return levels_; }
  /// The bytes for the Backend's own use, aligned to 16.
  char* trailer() const { return trailer_; }

  /// Views of the memory, as SweepResult describes them.
  std::vector<Array> level_arrays() const;
  Array values() const;
  /// The share of the calls that are made twice.
  double repeated_share() const;
  /// The task that compares the repeats with their originals. `mask` is Sweep::value_mask on the device, or null.
  CompareValues comparison(const std::uint8_t* mask, detail::SweepCounters* counters) const;

 private:
  Array view(const detail::SweepLevel& level, Shape shape) const;

  std::int64_t value_bytes_;
  Array memory_;
  std::vector<detail::SweepLevel> levels_;
  char* trailer_;
};

}  // namespace certa::arrays::functors
