// The upper levels of a scan (scan/level.hpp) within one kernel: how a warp finds the carries of its 32 runs.
//
// A warp's runs are one run of the second level. The warp publishes their total. The last of each 32 warps publishes
// the total of those, and so on up. A warp's carry is then made from at most 31 earlier totals on each level. This is
// like Merrill and Garland's decoupled look-back (2016), but it never uses a result that happens to be ready, so the
// order of the operations is fixed. It is also no chain: a warp waits for totals, and never for another's carry.
//
// All the lanes of a warp compute the same values, so comparing them checks the arithmetic.
#pragma once

#include "arrays/primitives/cuda/one_pass_scan.hpp"
#include "cuda/warp.cuh"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

template <class T>
class LookBack {
 public:
  using Number = Wide<T>;
  using Total = PublishedTotal<Number>;

  /// `level` is that of `scan`, or a copy in which the compiler knows the operation. `position` counts the runs of
  /// `line`.
  __device__ LookBack(const OnePassScan<T>& scan, const ScanLevel<T>& level, std::int64_t line, std::int64_t position)
      : scan_(scan), level_(level), totals_(scan.published + line * scan.totals_per_line), position_(position) {}

  /// Returns the carry of the thread's run. The whole warp must call this. A thread with no run passes the identity.
  __device__ __forceinline__ Number carry_of_run(Number total) const {
    const int width = static_cast<int>(std::min(scan_.threads_per_line, std::int64_t{run_length}));
    const int place = static_cast<int>(position_) % run_length & (width - 1);
    Number carry = level_.identity;
    if (scan_.published_levels > 0) {
      publish_totals(fold<true>(level_.identity, total, 0, run_length));
      carry = carry_of_warp();
    }
    if (width > 1) {
      watch_range(carry, total, position_ < level_.runs_per_line, width);
    }
    carry = width == run_length ? fold<true>(carry, total, 0, place) : fold<false>(carry, total, lane() - place, place);
    const Number from_below = cuda::shuffled(level_.combine(carry, total), lane() - 1);
    if (place > 0 && !is_same_value(carry, from_below)) {
      level_.record_failure();
    }
    return carry;
  }

 private:
  __device__ static int lane() { return static_cast<int>(cuda::lane_index()); }

  /// Combines `state` with the `item` of each of `count` lanes in turn, from the lane `first`. The whole warp must call
  /// this. Unrolling pays if some lane's count is near 32.
  template <bool IsUnrolled>
  __device__ __forceinline__ Number fold(Number state, Number item, int first, int count) const {
    alignas(16) __shared__ Number items_of_threads[one_pass_scan_threads];
    __syncwarp();
    items_of_threads[threadIdx.x] = item;
    __syncwarp();
    const Number* const items = items_of_threads + threadIdx.x / 32 * 32 + first;
    if constexpr (IsUnrolled) {
      CERTA_UNROLL
      for (int k = 0; k < run_length; ++k) {
        const Number next = items[k];
        state = k < count ? level_.combine(state, next) : state;
      }
    } else {
      CERTA_UNROLL_ON_GPU(4)
      for (int k = 0; k < count; ++k) {
        state = level_.combine(state, items[k]);
      }
    }
    return state;
  }

  /// Applies ScanLevel's test of the range to a run of an upper level, whose items are those of `width` lanes.
  __device__ __forceinline__ void watch_range(Number carry, Number item, bool has_item, int width) const {
    if constexpr (!std::is_integral_v<T>) {
      double reach = has_item ? level_.reach_of(item) : 0;
      for (int distance = width / 2; distance > 0; distance /= 2) {
        reach += cuda::shuffled(reach, lane() ^ distance);
      }
      level_.watch_range(carry, reach, /*peak=*/0);
    }
  }

  /// The warp's place on one of the published levels.
  struct Place {
    /// The first total of the run that holds the one which covers the warp, and how many come before that one.
    Total* run;
    int earlier;
    /// Whether the warp is the last that this total covers, and the total is the last of its run.
    bool ends_run;
  };

  __device__ __forceinline__ Place place_on(int height) const {
    const auto warp = static_cast<unsigned>(position_ / run_length);
    const auto last_warp = static_cast<unsigned>(scan_.threads_per_line / run_length) - 1;
    const unsigned index = warp >> log2_run_length * height;
    const int trailing_ones = __ffs(~warp) - 1;
    return {.run = totals_ + scan_.level_starts[height] + index / run_length * run_length,
            .earlier = static_cast<int>(index % run_length),
            .ends_run = warp == last_warp || trailing_ones >= log2_run_length * (height + 1)};
  }

  __device__ __forceinline__ void publish_totals(Number total) const {
    for (int height = 0; height < scan_.published_levels; ++height) {
      const Place place = place_on(height);
      publish(place.run + place.earlier, total);
      if (!place.ends_run) {
        return;
      }
      // The warp has the run's last total itself.
      const Number item = await(place.run + lane(), lane() < place.earlier, {});
      total = fold<false>(level_.identity, lane() == place.earlier ? total : item, 0, place.earlier + 1);
    }
  }

  __device__ __forceinline__ Number carry_of_warp() const {
    // A load takes microseconds while memory is busy, so all the levels' totals are asked for together.
    constexpr int max_levels = OnePassScan<T>::max_levels;
    const auto is_wanted = [](const Place& place) { return lane() < place.earlier + (place.ends_run ? 1 : 0); };
    Total fetched[max_levels] = {};
    CERTA_UNROLL
    for (int height = 0; height < max_levels; ++height) {
      if (height < scan_.published_levels && is_wanted(place_on(height))) {
        fetched[height] = load(place_on(height).run + lane());
      }
    }
    Number carry = level_.identity;
    CERTA_UNROLL
    for (int height = max_levels - 1; height >= 0; --height) {
      if (height < scan_.published_levels) {
        const Place place = place_on(height);
        const Number item = await(place.run + lane(), is_wanted(place), fetched[height]);
        if (place.ends_run) {
          watch_range(carry, item, lane() <= place.earlier, run_length);
        }
        carry = fold<false>(carry, item, 0, place.earlier);
      }
    }
    return carry;
  }

  __device__ static std::uint64_t tag_of(const Total& total, const Total* address) {
    auto tag = reinterpret_cast<std::uint64_t>(address);
    for (int k = 0; k < Total::value_words; ++k) {
      tag = math::mix(tag + total.words[1 + k]);
    }
    // No tag is 0, as memory is at the start.
    return tag | 1;
  }

  __device__ void publish(Total* address, Number value) const {
    if (!is_same_value(value, cuda::shuffled(value, lane() ^ 1))) {
      level_.record_failure();
    }
    Total total{};
    std::memcpy(total.words + 1, &value, sizeof(Number));
    total.words[0] = tag_of(total, address);
    for (int k = 0; lane() == 0 && k < 2 * Total::value_words; k += 2) {
      asm volatile("st" CERTA_BETWEEN_BLOCKS ".global.v2.u64 [%0], {%1, %2};" ::"l"(address->words + k),
                   "l"(total.words[k]), "l"(total.words[k + 1]));
    }
  }

  __device__ static Total load(const Total* address) {
    Total total;
    for (int k = 0; k < 2 * Total::value_words; k += 2) {
      asm volatile("ld" CERTA_BETWEEN_BLOCKS ".global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(total.words[k]), "=l"(total.words[k + 1])
                   : "l"(address->words + k));
    }
    return total;
  }

  /// Returns the total at `address` to each lane that `is_waiting` for one. `total` is what an earlier load found
  /// there, or zeros. Blocks start in order, so only a fault can keep a total away. After about a second the scan gives
  /// up.
  __device__ __forceinline__ Number await(const Total* address, bool is_waiting, Total total) const {
    constexpr int max_polls = 1 << 21;
    constexpr int polls_between_looks_at_status = 256;
    for (int polls = 1;; ++polls) {
      if (__all_sync(cuda::whole_warp, !is_waiting || total.words[0] != 0)) {
        is_waiting = is_waiting && total.words[0] != tag_of(total, address);
        if (!__any_sync(cuda::whole_warp, is_waiting)) {
          break;
        }
        total.words[0] = 0;
      }
      if (is_waiting && total.words[0] == 0) {
        total = load(address);
      }
      volatile std::uint64_t& has_given_up = level_.status->has_given_up;
      if (polls % polls_between_looks_at_status == 0 && (polls >= max_polls || has_given_up != 0)) {
        has_given_up = 1;
        is_waiting = false;
      }
    }
    Number value;
    std::memcpy(&value, total.words + 1, sizeof(Number));
    return value;
  }

  const OnePassScan<T>& scan_;
  const ScanLevel<T>& level_;
  Total* totals_;
  std::int64_t position_;
};

}  // namespace certa::arrays::primitives
