// Turns the totals of a Monte Carlo sweep into estimates and a report. error_bar.hpp has the statistics.
#include "certa/monte_carlo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "arrays/functors/error_bar.hpp"
#include "base/stopwatch.hpp"
#include "cpu/thread_pool.hpp"
#include "platform/arithmetic.hpp"
#include "runtime/executor.hpp"

namespace certa::detail {
namespace {

/// An item's paths are examined in at least this many blocks, if the sweep kept that many apart.
constexpr std::int64_t preferred_blocks = 1024;
/// Further doubtful items are listed by number alone.
constexpr std::size_t max_explained_items = 10;

/// Items are judged on several threads, so many at a time.
constexpr std::int64_t items_per_task = 32;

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
  return {static_cast<const Moments*>(totals.data()) + item * count, count};
}

/// The independent values behind an estimate: the paths, or with Sobol points the means of the scrambles.
Moments independent_values(std::span<const Moments> scrambles) {
  if (scrambles.size() == 1) {
    return scrambles[0];
  }
  return std::accumulate(scrambles.begin(), scrambles.end(), Moments{}, [](const Moments& total, const Moments& row) {
    return total + Moments{.count = 1,
                           .mean = row.mean,
                           .squares = 0,
                           .lowest = row.mean,
                           .highest = row.mean,
                           .bad_path = row.bad_path};
  });
}

/// For messages, which name the item only in a run of several.
std::string of_item(std::int64_t item, std::int64_t items) { return items > 1 ? fmt::format(" of item {}", item) : ""; }

void require_finite(const Moments& all, std::int64_t item, std::int64_t items) {
  if (all.bad_path == INT64_MAX && std::isfinite(all.squares)) {
    return;
  }
  const std::string which = of_item(item, items);
  if (all.bad_path == INT64_MAX) {
    throw Error(ErrorCode::invalid_input, fmt::format("monte_carlo: the variance{} overflows", which),
                "Scale the values down.");
  }
  if (std::isfinite(all.mean)) {
    throw Error(ErrorCode::check_failed, fmt::format("monte_carlo: the totals{} contradict each other", which),
                "Run it again. If this recurs, run `certa doctor`, try another device, and please report it.");
  }
  throw Error(ErrorCode::invalid_input,
              fmt::format("monte_carlo: path {}{} is the first that gave {}", all.bad_path, which,
                          std::isnan(all.mean) ? std::abs(all.mean) : all.mean),
              "Run on the CPU, which has the same draws, and inspect the functor where `draws.path` has that value.");
}

/// Rising numbers as text, such as "3, 7-9".
std::string as_ranges(std::span<const std::int64_t> numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    ranges.push_back(first == last ? fmt::format("{}", numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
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
    report.outcome = doubtful.empty() ? report.outcome : Outcome::inconclusive;
  }
}

}  // namespace

IndexSpace split_paths(const MonteCarloOptions& options) {
  if (options.paths < 2) {
    throw Error(ErrorCode::invalid_argument, fmt::format("monte_carlo: {} paths give no standard error", options.paths),
                "Ask for at least 2.");
  }
  if (options.sobol_dimensions == 0) {
    return {1, options.paths};
  }
  if (options.scrambles < 2 || options.paths % options.scrambles != 0 || options.paths / options.scrambles > 1L << 32) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("monte_carlo: {} paths cannot be split into {} scrambles", options.paths, options.scrambles),
        "Ask for at least 2 scrambles of equally many paths, at most 2^32 and best a power of two.");
  }
  return {options.scrambles, options.paths / options.scrambles};
}

Reduced<std::vector<Estimate>> estimates_from(Context& context, Swept swept, std::int64_t scrambles) {
  const base::Stopwatch watch;
  const platform::DefaultArithmetic arithmetic;
  const std::int64_t items = swept.values.shape()[0] / scrambles;
  std::vector<Estimate> estimates(items);
  std::vector<Sample> samples(items);
  for (std::int64_t item = 0; item < items; ++item) {
    const std::span<const Moments> rows = totals_of_item(swept.values, item, items);
    const Moments independent = independent_values(rows);
    require_finite(independent, item, items);
    estimates[item].mean = independent.mean;
    samples[item] = {.paths = std::accumulate(rows.begin(), rows.end(), Moments{}),
                     .scrambles = rows,
                     .blocks = {},
                     .plain_error = std::sqrt(independent.squares / (independent.count - 1) / independent.count)};
  }

  // Most runs never look at the blocks, which then stay on the GPU.
  Array blocks;
  if (std::ranges::any_of(samples, needs_examining, &Sample::paths)) {
    blocks = fetch_blocks(context, swept.partial_totals, scrambles);
    for (std::int64_t item = 0; item < items; ++item) {
      samples[item].blocks = totals_of_item(blocks, item, items);
    }
  }

  std::vector<ErrorBar> bars(items);
  cpu::parallel_for(
      context.executor().threads(), (items + items_per_task - 1) / items_per_task, [&](std::int64_t task) {
        for (std::int64_t item = task * items_per_task; item < std::min(items, (task + 1) * items_per_task); ++item) {
          bars[item] = judge_error_bar(samples[item]);
          estimates[item].standard_error = bars[item].standard_error;
        }
      });
  record_doubts(bars, swept.report);
  swept.report.seconds += watch.seconds();
  return {.value = std::move(estimates), .report = std::move(swept.report), .slices = swept.slices};
}

}  // namespace certa::detail
