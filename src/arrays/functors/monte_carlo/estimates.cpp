// Turns the totals of a Monte Carlo sweep (certa/detail/sweep.hpp) into estimates and a report. error_bar.hpp has the
// statistics.
//
// An item is one quantity to estimate, and totals are the Moments of some of its paths. A scramble is one independent
// randomisation of the Sobol points, and pseudo-random paths count as a single one. A block is the paths that one of
// the sweep's accumulators merged.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "arrays/functors/monte_carlo/error_bar.hpp"
#include "base/stopwatch.hpp"
#include "certa/monte_carlo.hpp"
#include "platform/arithmetic.hpp"
#include "runtime/queue.hpp"

namespace certa {
namespace arrays::functors {
namespace {

/// An item's paths are examined in at least this many blocks, if the sweep kept that many apart.
constexpr std::int64_t preferred_blocks = 1024;
/// Further doubtful items are listed by number alone.
constexpr std::size_t max_explained_items = 10;

/// A rough count of the operations in assessing one item's error bar.
constexpr std::int64_t assessment_cost = 2048;
/// A Sobol point is numbered in 32 bits.
constexpr std::int64_t max_points_per_scramble = std::int64_t{1} << 32;

/// The totals of the blocks into which the sweep divided the paths: those of its last level that has enough of them.
Array fetch_blocks(Context& context, const std::vector<Array>& levels, std::int64_t scrambles) {
  std::size_t level = 0;
  while (level + 1 < levels.size() && levels[level + 1].shape()[1] * scrambles >= preferred_blocks) {
    ++level;
  }
  return levels[level].to_host(context);
}

/// An item's share of some totals that are held as bytes, item after item.
std::span<const Moments> totals_of_item(const Array& totals, std::int64_t item, std::int64_t items) {
  const std::size_t count = totals.bytes() / sizeof(Moments) / items;
  return {static_cast<const Moments*>(totals.address()) + item * count, count};
}

/// The independent values behind an estimate: the paths, or with Sobol points the means of the scrambles.
Moments independent_values(std::span<const Moments> scrambles) {
  if (scrambles.size() == 1) {
    return scrambles[0];
  }
  Moments total;
  for (const Moments& scramble : scrambles) {
    total = total + Moments{.count = 1,
                            .mean = scramble.mean,
                            .squared_deviations = 0,
                            .lowest = scramble.mean,
                            .highest = scramble.mean,
                            .bad_path = scramble.bad_path};
  }
  return total;
}

/// For messages, which name the item only in a run of several.
std::string of_item(std::int64_t item, std::int64_t items) { return items > 1 ? fmt::format(" of item {}", item) : ""; }

void require_finite(const Moments& all, std::int64_t item, std::int64_t items) {
  if (all.bad_path == detail::no_bad_path && std::isfinite(all.squared_deviations)) {
    return;
  }
  const std::string which = of_item(item, items);
  if (all.bad_path == detail::no_bad_path) {
    throw Error(ErrorCode::invalid_input, fmt::format("monte_carlo: the variance{} overflows", which),
                "Scale the values down.");
  }
  // Totals with a bad path hold its value, which is not finite, as their mean. So a finite mean shows a fault.
  if (std::isfinite(all.mean)) {
    throw Error(ErrorCode::check_failed, fmt::format("monte_carlo: the totals{} contradict each other", which),
                "Run it again. If this recurs, run `certa doctor`, try another device, and please report it.");
  }
  // A NaN is printed without its sign, which differs between devices.
  throw Error(ErrorCode::invalid_input,
              fmt::format("monte_carlo: path {}{} is the first that gave {}", all.bad_path, which,
                          std::isnan(all.mean) ? std::abs(all.mean) : all.mean),
              "Run on the CPU, which has the same draws, and inspect the functor where `draws.path` has that value.");
}

/// Increasing numbers as text, such as "3, 7-9".
std::string as_ranges(std::span<const std::int64_t> numbers) {
  std::vector<std::string> ranges;
  std::size_t first = 0;
  while (first < numbers.size()) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    ranges.push_back(first == last ? fmt::format("{}", numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
    first = last + 1;
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

void record_doubts(const std::vector<ErrorBar>& bars, Report& report) {
  std::vector<std::int64_t> doubtful;
  for (std::int64_t item = 0; item < std::ssize(bars); ++item) {
    if (!bars[item].doubt.empty()) {
      doubtful.push_back(item);
    }
  }
  const std::size_t explained = std::min(doubtful.size(), max_explained_items);
  for (const std::int64_t item : std::span(doubtful).first(explained)) {
    report.warnings.push_back(
        fmt::format("the standard error{} cannot be trusted: {}", of_item(item, std::ssize(bars)), bars[item].doubt));
  }
  if (explained < doubtful.size()) {
    report.warnings.push_back(fmt::format("the standard errors of these items cannot be trusted either: {}",
                                          as_ranges(std::span(doubtful).subspan(explained))));
  }
  if (report.outcome != Outcome::off) {
    report.check += ", and the skewness and tails of the sample";
    if (!doubtful.empty()) {
      report.outcome = Outcome::inconclusive;
    }
  }
}

}  // namespace
}  // namespace arrays::functors

namespace detail {

using namespace arrays::functors;

Scrambles split_into_scrambles(const MonteCarloOptions& options) {
  if (options.paths < 2) {
    throw Error(ErrorCode::invalid_argument, fmt::format("monte_carlo: {} paths give no standard error", options.paths),
                "Ask for at least 2.");
  }
  if (options.sobol_dimensions == 0) {
    return {.count = 1, .points_in_each = options.paths};
  }
  if (options.scrambles < 2 || options.paths % options.scrambles != 0 ||
      options.paths / options.scrambles > max_points_per_scramble) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("monte_carlo: {} paths cannot be split into {} scrambles", options.paths, options.scrambles),
        "Ask for at least 2 scrambles of equally many paths, at most 2^32 and best a power of two.");
  }
  return {.count = options.scrambles, .points_in_each = options.paths / options.scrambles};
}

Reduced<std::vector<Estimate>> estimates_from(Context& context, SweepResult sweep, std::int64_t scrambles) {
  const base::Stopwatch watch;
  const platform::DefaultArithmetic arithmetic;
  const runtime::Queue host(context.executor(), Device::cpu(), "monte_carlo");
  const std::int64_t items = sweep.values.shape()[0] / scrambles;
  std::vector<Estimate> estimates(items);
  std::vector<Sample> samples(items);
  // This loop is serial, so that an error names the first item that has a bad path.
  constexpr runtime::Slicing slicing{.first = 1 << 12, .largest = 1 << 18, .reports_progress = false};
  host.for_slices(items, slicing, [&](std::int64_t first, std::int64_t count) {
    for (std::int64_t item = first; item < first + count; ++item) {
      const std::span<const Moments> own = totals_of_item(sweep.values, item, items);
      const Moments independent = independent_values(own);
      require_finite(independent, item, items);
      const double variance = independent.squared_deviations / (independent.count - 1);
      estimates[item].mean = independent.mean;
      samples[item] = {.paths = std::accumulate(own.begin(), own.end(), Moments{}),
                       .scrambles = own,
                       .blocks = {},
                       .textbook_error = std::sqrt(variance / independent.count)};
    }
  });

  // Most runs never look at the blocks, which then stay on the GPU.
  const bool needs_blocks = std::ranges::any_of(samples, has_influential_path, &Sample::paths);
  const Array blocks = needs_blocks ? fetch_blocks(context, sweep.levels, scrambles) : Array();

  std::vector<ErrorBar> bars(items);
  host.for_each(items, assessment_cost, [&](std::int64_t item) {
    if (needs_blocks) {
      samples[item].blocks = totals_of_item(blocks, item, items);
    }
    bars[item] = assess_error_bar(samples[item]);
    estimates[item].standard_error = bars[item].standard_error;
  });
  record_doubts(bars, sweep.report);
  sweep.report.seconds += watch.seconds();
  return {.value = std::move(estimates), .report = std::move(sweep.report), .slices = sweep.slices};
}

}  // namespace detail
}  // namespace certa
