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

/// Makes the updates from `begin` up to `end`. A step ends before the next begins, as both write the same accumulators.
void make_updates(const Queue& queue, const Sweep& sweep, const SweepLevel& level, std::int64_t begin,
                  std::int64_t end) {
  const std::int64_t accumulators = level.space.items * level.width;
  while (begin < end) {
    const std::int64_t step = begin / accumulators;
    const std::int64_t first = begin % accumulators;
    const std::int64_t count = std::min(end - begin, accumulators - first);
    share_among_threads(queue, first, count, /*min_share=*/1,
                        [&](std::int64_t from, std::int64_t to) { sweep.accumulate(level, step, from, to); });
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
  const MergeTree tree(queue, sweep, /*trailer_bytes=*/0);
  const SweepLevel& first_level = tree.levels().front();
  const std::int64_t calls = sweep.space.items * sweep.space.paths;
  const std::int64_t updates = sweep.space.items * first_level.width * divide_up(sweep.space.paths, first_level.width);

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

  for (const SweepLevel& level : tree.levels()) {
    if (level.next_width > 0) {
      share_among_threads(queue, 0, sweep.space.items * level.next_width, min_merges_per_share,
                          [&](std::int64_t begin, std::int64_t end) { sweep.merge(level, begin, end); });
    }
  }
  return {.values = tree.values(),
          .levels = tree.level_arrays(),
          .slices = log.slices(),
          .longest_call_seconds = longest_call_seconds};
}

}  // namespace

constinit const Backend cpu_backend{.run = run_on_cpu};

}  // namespace certa::arrays::functors
