// A sweep calls a user's functor for every (item, path) and merges each item's values. Nothing here is for users to
// call.
//
// Each item has `width` accumulators. In step s, the accumulator in slot a merges in the value of path s * width + a.
// The accumulators are kept in memory, so the work can stop after any step and go on in the next slice. After the last
// step, a tree merges each item's accumulators 64 at a time. So the order of the merges depends only on the numbers of
// items and paths, the size of a value, and whether an array is read.
//
// As a check, a random range of the first level's accumulators is computed a second time, in places of its own. These
// are the *repeats*, which come first in the numbering of that level's accumulators.
//
// The templates here are compiled with the user's functor. The library, which slices and checks the work, reaches them
// through the callbacks of a Sweep.
#pragma once

#include <functional>

#include "certa/context.hpp"
#include "certa/detail/checksum.hpp"
#include "certa/host_device.hpp"
#include "certa/index_space.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

inline constexpr int sweep_threads = 128;
inline constexpr int sweep_warp_size = 32;

/// What a sweep's kernels tell each other and the host. The type is that of CUDA's atomics.
struct SweepCounters {
  /// The GPU's clock when this slice found its first work. The host resets it to 0 before each slice.
  unsigned long long start_ns;
  /// The longest call among those that outlasted a slice.
  unsigned long long longest_call_ns;
  /// The calls of the functor, and the levels of the tree that have been merged, in all slices so far.
  unsigned long long calls;
  unsigned long long merged_levels;
  /// The checksum of the accumulators that were stored, less that of those that were loaded. It ends as the last
  /// level's.
  std::uint64_t checksum;
  /// The bytes in which a repeat differs from its original.
  std::uint64_t differences;
};

/// One level of the tree. The functor's values go into the accumulators of the first.
struct SweepLevel {
  IndexSpace space;
  /// The accumulator in slot a of item i is at i * width + a.
  std::int64_t width;
  void* accumulators;
  /// The same for the level into which this one is merged.
  std::int64_t next_width;
  void* next_accumulators;

  /// The first level's accumulators from `first_repeated` on have this many repeats, which lie at `repeats`.
  std::int64_t first_repeated = 0;
  std::int64_t repeat_count = 0;
  void* repeats = nullptr;
  /// The calls of the functor, with those for the repeats.
  std::int64_t total_calls = 0;

  // Only a GPU uses the rest.
  /// The checksum of the array that the functor reads goes here.
  SharedSum read_balance{};

  /// The steps made so far by each warp's 32 neighbouring accumulators.
  std::int64_t* steps_done = nullptr;
  SweepCounters* counters = nullptr;
  unsigned long long slice_ns = 0;
};

enum class SweepKernel { accumulate, merge };

/// A functor and its merge, with their types erased.
struct Sweep {
  const char* operation;
  IndexSpace space;
  std::int64_t value_bytes;
  /// The array that the functor reads, or null.
  const Array* input;
  /// The bits of a value that are not padding. It is empty if those are unknown, and two values cannot be compared.
  std::vector<std::uint8_t> value_mask;
  /// These call `accumulate_on_host` and `merge_on_host`.
  std::function<void(const SweepLevel&, std::int64_t step, std::int64_t begin, std::int64_t end, void* totals)>
      accumulate;
  std::function<void(const SweepLevel&, std::int64_t begin, std::int64_t end)> merge;
  /// This is empty unless nvcc compiled the caller. It returns the CUDA runtime's status.
  std::function<int(SweepKernel, const SweepLevel&, unsigned blocks, void* stream)> launch{};
  /// The GPUs for which nvcc compiled the caller, as 900 for sm_90.
  std::vector<int> architectures{};
};

struct SweepResult {
  /// Each item's value, as bytes of shape (items, value_bytes).
  Array values;
  Report report;
  Slices slices;
  /// The accumulators of each level, as bytes of shape (items, width, value_bytes). They stay where the functor ran.
  std::vector<Array> levels;
};

/// The values stay where the functor ran, unless `to_host` is set.
SweepResult run_sweep(Context& context, const Sweep& sweep, const SliceOptions& options, bool to_host);
/// These give a row-major array where functors will run. A sweep verifies its input as it reads it, and afterwards
/// every table of its context that is still alive.
Array place_functor_input(Context& context, const Array& array, bool has_gpu_code);
std::shared_ptr<const Array> place_functor_table(Context& context, const Array& array, bool has_gpu_code);
void require_dtype(const Array& array, DType dtype);

/// See Sweep::value_mask.
template <class Value>
std::vector<std::uint8_t> value_mask() {
  std::vector<std::uint8_t> mask(sizeof(Value), 0xff);
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDA_ARCH__)
  __builtin_clear_padding(reinterpret_cast<Value*>(mask.data()));
  return mask;
#else
  const bool has_no_padding = std::is_arithmetic_v<Value> || std::has_unique_object_representations_v<Value>;
  return has_no_padding ? mask : std::vector<std::uint8_t>();
#endif
}

/// Computes accumulator `target` of the next level. Its slot a merges the slots a, a + next_width, ... of this level,
/// each of which is given by `load(index)`.
template <class Value, class Merge, class Load>
CERTA_HOST_DEVICE Value merged_slots(const SweepLevel& level, std::int64_t target, const Merge& merge,
                                     const Load& load) {
  const std::int64_t first_of_item = target / level.next_width * level.width;
  const std::int64_t first_slot = target % level.next_width;
  Value total = load(first_of_item + first_slot);
  const auto others = static_cast<int>((level.width - 1 - first_slot) / level.next_width);
  // A full merge takes 64 slots, so unrolling by 21 loads the 63 after the first in three rounds, with none left over.
#ifdef __CUDA_ARCH__
#pragma unroll(sizeof(Value) <= 16 ? 21 : 1)
#endif
  for (int k = 1; k <= others; ++k) {
    total = merge(total, load(first_of_item + first_slot + k * level.next_width));
  }
  return total;
}

/// Makes one step of the accumulators from `begin` up to `end`, which lie at `totals`.
template <class Value, class Work>
void accumulate_on_host(const Work& work, const SweepLevel& level, std::int64_t step, std::int64_t begin,
                        std::int64_t end, Value* totals) {
  std::int64_t item = begin / level.width;
  std::int64_t slot = begin % level.width;
  for (std::int64_t index = begin; index < end; ++index) {
    if (const std::int64_t path = step * level.width + slot; path < level.space.paths) {
      const auto value = static_cast<Value>(work.source.apply(work.functor, work.source.fetch(item, path)));
      Value& total = totals[index - begin];
      total = step == 0 ? value : static_cast<Value>(work.merge(total, value));
    }
    if (++slot == level.width) {
      slot = 0;
      ++item;
    }
  }
}

/// Computes the next level's accumulators from `begin` up to `end`.
template <class Value, class Work>
void merge_on_host(const Work& work, const SweepLevel& level, std::int64_t begin, std::int64_t end) {
  for (std::int64_t target = begin; target < end; ++target) {
    static_cast<Value*>(level.next_accumulators)[target] =
        merged_slots<Value>(level, target, work.merge,
                            [&](std::int64_t index) { return static_cast<const Value*>(level.accumulators)[index]; });
  }
}

}  // namespace certa::detail
#pragma GCC visibility pop
