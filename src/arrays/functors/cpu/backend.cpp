// A sweep on the CPU: the calls of a user's functor for every (item, path), and the merges of their values
// (certa/detail/sweep.hpp).
//
// In one step, every accumulator merges in the value of one path. An update is one step of one accumulator, and the
// updates are numbered step after step. A slice makes a range of them between two looks for a cancellation, and the
// time that it took sets the size of the next.
#include "arrays/functors/backend.hpp"

#include <atomic>

#include "arrays/functors/merge_tree.hpp"
#include "arrays/functors/slice_log.hpp"
#include "cpu/checksum.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::functors {
namespace {

using detail::Sweep;
using detail::SweepLevel;
using runtime::Queue;

/// A share is a range that one thread takes at a time. Several for each thread even out calls of unequal cost.
constexpr std::int64_t shares_per_thread = 8;
constexpr std::int64_t min_merges_per_share = 256;
/// A slice whose calls happened to be quick must not make the next one far too long.
constexpr double max_slice_growth = 4;

/// Calls `body(begin, end)` on the threads, for shares of the `count` indices from `first`, and verifies that all ran.
void share_among_threads(const Queue& queue, std::int64_t first, std::int64_t count, std::int64_t min_share,
                         const std::function<void(std::int64_t, std::int64_t)>& body) {
  const std::int64_t shares = std::min(divide_up(count, min_share), shares_per_thread * queue.threads());
  std::atomic<std::int64_t> covered{0};
  queue.parallel_for(shares, [&](std::int64_t share) {
    const std::int64_t begin = first + count * share / shares;
    const std::int64_t end = first + count * (share + 1) / shares;
    body(begin, end);
    covered += end - begin;
  });
  queue.require_that(covered == count, "some calls of the functor were not made");
}

/// Makes one step of some accumulators, which are numbered with the repeats first. Returns the change in the first
/// level's checksum, which it takes of a few accumulators at a time while they are in the cache.
std::uint64_t make_step(const Queue& queue, const Sweep& sweep, const SweepLevel& level, std::int64_t step,
                        std::int64_t begin, std::int64_t end) {
  const std::int64_t bytes = sweep.value_bytes;
  if (const std::int64_t end_of_repeats = std::min(end, level.repeat_count); begin < end_of_repeats) {
    sweep.accumulate(level, step, level.first_repeated + begin, level.first_repeated + end_of_repeats,
                     static_cast<char*>(level.repeats) + begin * bytes);
  }
  constexpr std::int64_t cached_bytes = 8 << 10;
  std::uint64_t change = 0;
  for (std::int64_t first = std::max<std::int64_t>(begin - level.repeat_count, 0); first < end - level.repeat_count;) {
    const std::int64_t stop = std::min(first + divide_up(cached_bytes, bytes), end - level.repeat_count);
    const auto checksum = [&] {
      return queue.checks() ? cpu::checksum(level.accumulators, first * bytes, stop * bytes) : 0;
    };
    change -= step > 0 ? checksum() : 0;
    sweep.accumulate(level, step, first, stop, static_cast<char*>(level.accumulators) + first * bytes);
    change += checksum();
    first = stop;
  }
  return change;
}

/// Merges each level into the next. The checksum of each is added to the balance as it is stored, and taken away once
/// it has been used.
void merge_levels(const Queue& queue, const Sweep& sweep, const MergeTree& tree) {
  for (const SweepLevel& level : tree.levels()) {
    share_among_threads(queue, 0, sweep.space.items * level.next_width, min_merges_per_share,
                        [&](std::int64_t begin, std::int64_t end) {
                          sweep.merge(level, begin, end);
                          if (queue.checks()) {
                            queue.read_balance().add(cpu::checksum(level.next_accumulators, begin * sweep.value_bytes,
                                                                   end * sweep.value_bytes));
                          }
                        });
    runtime::ChecksumPass pass(queue);
    pass.subtract_from_balance(level.accumulators, sweep.space.items * level.width * sweep.value_bytes);
    pass.run();
  }
}

/// Makes the updates from `begin` up to `end`. A step ends before the next begins, as both write the same accumulators.
void make_updates(const Queue& queue, const Sweep& sweep, const SweepLevel& level, std::int64_t begin,
                  std::int64_t end) {
  const std::int64_t accumulators = level.repeat_count + level.space.items * level.width;
  while (begin < end) {
    const std::int64_t step = begin / accumulators;
    const std::int64_t first = begin % accumulators;
    const std::int64_t count = std::min(end - begin, accumulators - first);
    share_among_threads(queue, first, count, /*min_share=*/1, [&](std::int64_t from, std::int64_t to) {
      queue.read_balance().add(make_step(queue, sweep, level, step, from, to));
    });
    begin += count;
  }
}

/// Estimates the calls made so far, for the progress report. There are more updates than calls if the last step is
/// partial.
std::int64_t calls_after(std::int64_t updates_done, std::int64_t updates, std::int64_t calls) {
  if (updates_done == updates) {
    return calls;
  }
  const double fraction = static_cast<double>(updates_done) / static_cast<double>(updates);
  return std::min(calls, static_cast<std::int64_t>(fraction * static_cast<double>(calls)));
}

SweepAttempt run_on_cpu(const Queue& queue, const Sweep& sweep, const SweepSettings& settings) {
  const MergeTree tree(queue, sweep, settings.repeats_sample ? sample_size(sweep) : 0, /*trailer_bytes=*/0);
  const SweepLevel& first_level = tree.levels().front();
  const std::int64_t calls = sweep.space.items * sweep.space.paths;
  const std::int64_t updates = (first_level.repeat_count + sweep.space.items * first_level.width) *
                               divide_up(sweep.space.paths, first_level.width);

  SliceLog log(queue, calls);
  double longest_call_seconds = 0;
  // The smallest slice has one call for each thread, so its time is that of one call.
  const std::int64_t min_slice_size = queue.threads();
  std::int64_t slice_size = min_slice_size;
  std::int64_t done = 0;
  while (done < updates) {
    log.begin_slice();
    const std::int64_t end = std::min(updates, done + slice_size);
    make_updates(queue, sweep, first_level, done, end);
    done = end;
    const double seconds = log.end_slice(calls_after(done, updates, calls));
    if (slice_size == min_slice_size) {
      longest_call_seconds = std::max(longest_call_seconds, seconds);
    }
    const double growth = std::min(settings.slice_seconds / seconds, max_slice_growth);
    slice_size = std::max(min_slice_size, static_cast<std::int64_t>(static_cast<double>(slice_size) * growth));
  }

  if (sweep.input != nullptr) {
    runtime::verify(queue, *sweep.input);
  }
  merge_levels(queue, sweep, tree);
  runtime::Arena arena(queue);
  detail::SweepCounters counters{};
  counters.calls = first_level.total_calls;
  queue.for_each(first_level.repeat_count * sweep.value_bytes, /*cost=*/1,
                 tree.comparison(place_mask(arena, sweep), &counters));
  return {.values = tree.values(),
          .levels = tree.level_arrays(),
          .slices = log.slices(),
          .longest_call_seconds = longest_call_seconds,
          .repeated_share = tree.repeated_share(),
          .has_differences = counters.differences != 0};
}

}  // namespace

constinit const Backend cpu_backend{.run = run_on_cpu};

}  // namespace certa::arrays::functors
