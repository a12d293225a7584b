// Runs a payoff of lazy arrays on one slice of the paths after another, so that memory does not grow with their number.
// Each slice is cut into blocks of consecutive points, of which only the Moments come to the host. estimates.cpp then
// judges them as it does those of a functor.
#include "certa/detail/lazy_payoff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/stopwatch.hpp"
#include "runtime/queue.hpp"

namespace certa::detail {
namespace {

/// A payoff may stack all its draws into one array, so a slice has a limited number of those. The first slice is short,
/// and shows how many a path takes.
constexpr std::int64_t paths_in_first_slice = 1 << 16;
constexpr std::int64_t max_paths_in_slice = 1 << 22;
constexpr std::int64_t max_draws_in_slice = 1 << 26;
/// The fit of a tail needs at least about a thousand blocks.
constexpr std::int64_t wanted_blocks = 2048;
/// These fit the fields of certa/operation.hpp's `path_word` and `sobol_word`.
constexpr std::int64_t max_paths = std::int64_t{1} << 44;
constexpr std::int64_t max_scrambles = 1 << 20;

class BlockTotals {
 public:
  BlockTotals(std::shared_ptr<LazyRunner> runner, Device device, const Scrambles& scrambles)
      : runner_(std::make_shared<QuietRunner>(std::move(runner))), device_(device), scrambles_(scrambles) {}

  /// `values` are each item's, on the points from `first_point` in `blocks` blocks of `length` for each scramble.
  void add_slice(std::vector<LazyArray> values, std::int64_t first_point, std::int64_t blocks, std::int64_t length) {
    if (values.empty() || (!totals_.empty() && values.size() * scrambles_.count != totals_.size())) {
      throw Error(ErrorCode::invalid_argument, "monte_carlo: the payoff gave no arrays, or not always as many",
                  "Return one array for each quantity to estimate.");
    }
    totals_.resize(values.size() * scrambles_.count);
    for (LazyArray& item : values) {
      item = as_values(item, scrambles_.count * blocks * length);
    }
    // This gives the errors and warnings of the payoff's own operations.
    evaluate(values);
    for (std::size_t item = 0; item < values.size(); ++item) {
      const LazyArray own = adopt(runner_, values[item].evaluate().array, /*is_private=*/true);
      require_finite(own, first_point, blocks * length, values.size() > 1 ? fmt::format(" for output {}", item) : "");
      add_blocks(item, own.reshape({-1, length}), blocks);
    }
  }

  /// The blocks as the one level of a sweep whose items are the scrambles of the user's items.
  SweepResult as_sweep() const {
    const std::int64_t blocks = std::ssize(totals_[0]);
    const Array values = Array::empty(DType::uint8, {std::ssize(totals_), sizeof(Moments)});
    const Array level = Array::empty(DType::uint8, {std::ssize(totals_), blocks, sizeof(Moments)});
    for (std::int64_t i = 0; i < std::ssize(totals_); ++i) {
      static_cast<Moments*>(values.address())[i] = std::accumulate(totals_[i].begin(), totals_[i].end(), Moments{});
      std::ranges::copy(totals_[i], static_cast<Moments*>(level.address()) + i * blocks);
    }
    return {.values = values, .report = {}, .slices = {}, .levels = {level}};
  }

 private:
  LazyArray as_values(const LazyArray& given, std::int64_t paths) const {
    const bool is_complex = result_type(given.dtype(), DType::float64) != DType::float64;
    if (is_complex || given.device() != device_ || given.shape() != Shape{paths}) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("monte_carlo: for {} paths on {}, the payoff gave {} of shape {} on {}", paths,
                      to_string(device_), name(given.dtype()), to_string(given.shape()), to_string(given.device())),
          "Return one real number for each path, computed from its own draws. For several quantities, return a tuple.");
    }
    return given.astype(DType::float64);
  }

  Array on_host(const LazyArray& x) const {
    Array array = x.evaluate().array;
    runner_->run(device_, [&](Context& context) { array = array.to_host(context); });
    return array;
  }

  void require_finite(const LazyArray& values, std::int64_t first_point, std::int64_t points,
                      std::string_view which) const {
    const LazyArray places = positions(runner_, device_, values.shape());
    const std::int64_t place =
        on_host(min(where(apply(Operation::isfinite, values), values.size(), places))).values<std::int64_t>()[0];
    if (place < values.size()) {
      const double value = on_host(values(place)).values<double>()[0];
      throw Error(
          ErrorCode::invalid_input,
          fmt::format("monte_carlo: path {} gave {}{}",
                      place / points * scrambles_.points_in_each + first_point + place % points,
                      std::isnan(value) ? std::abs(value) : value, which),
          "Keep the payoff's operands within range. A warning names any operation that made this from finite numbers.");
    }
  }

  /// Each row of `values` is a block.
  void add_blocks(std::size_t item, const LazyArray& values, std::int64_t blocks) {
    const auto length = static_cast<double>(values.shape()[1]);
    const LazyArray means = sum(values, {{1}}) / length;
    const auto deviations = [&] { return values - means(Slice{}, NewAxis{}); };
    const std::vector<LazyArray> parts{means, sum(apply(Operation::pow, deviations(), 2), {{1}}), min(values, {{1}}),
                                       max(values, {{1}})};
    evaluate(parts);
    std::array<Array, 4> found;
    std::ranges::transform(parts, found.begin(), [&](const LazyArray& part) { return on_host(part); });
    for (std::int64_t row = 0; row < values.shape()[0]; ++row) {
      totals_[item * scrambles_.count + row / blocks].push_back({.count = length,
                                                                 .mean = found[0].values<double>()[row],
                                                                 .squared_deviations = found[1].values<double>()[row],
                                                                 .lowest = found[2].values<double>()[row],
                                                                 .highest = found[3].values<double>()[row],
                                                                 .bad_path = no_bad_path});
    }
  }

  std::shared_ptr<LazyRunner> runner_;
  Device device_;
  Scrambles scrambles_;
  /// The blocks of each scramble of each item.
  std::vector<std::vector<Moments>> totals_;
};

}  // namespace

std::vector<Estimate> monte_carlo(const std::shared_ptr<LazyRunner>& runner, Device device, const LazyPayoff& payoff,
                                  const MonteCarloOptions& options) {
  const base::Stopwatch watch;
  const Scrambles scrambles = split_into_scrambles(options);
  if (options.paths > max_paths || scrambles.count > max_scrambles) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("monte_carlo: {} paths in {} scrambles are too many", options.paths, scrambles.count),
                "Ask for at most 2^44 paths and 2^20 scrambles.");
  }
  const auto source = std::make_shared<DrawSource>(
      DrawSource{.options = options, .directions = sobol_directions(options.sobol_dimensions)});
  const std::int64_t block_length = std::max<std::int64_t>(options.paths / wanted_blocks, 1);
  std::int64_t paths_in_slice = paths_in_first_slice;
  BlockTotals totals(runner, device, scrambles);
  for (std::int64_t first = 0; first < scrambles.points_in_each;) {
    // The points that do not fill a last block make a slice of their own.
    const std::int64_t points =
        std::clamp<std::int64_t>(paths_in_slice / scrambles.count, 1, scrambles.points_in_each - first);
    const std::int64_t length = std::min(block_length, points);
    const std::int64_t blocks = points / length;
    std::vector<LazyArray> values = payoff(LazyDraws(runner, device, source, first, blocks * length));
    totals.add_slice(std::move(values), first, blocks, length);
    first += blocks * length;
    paths_in_slice = std::min(max_paths_in_slice, max_draws_in_slice / (std::exchange(source->requests, 0) + 1));
  }

  Reduced<std::vector<Estimate>> estimates;
  runner->run(device, [&](Context& context) {
    SweepResult sweep = totals.as_sweep();
    // Every slice has passed its checks, so this only describes them.
    sweep.report =
        runtime::run_checked(context.executor(), "monte_carlo", runtime::inputs_that_stay_on(device), [&](Device) {
          return runtime::Queue(context.executor(), Device::cpu(), "monte_carlo")
              .begin_report("fused kernels", "every term computed twice, a second accumulator");
        });
    estimates = estimates_from(context, std::move(sweep), scrambles.count);
  });
  estimates.report.seconds = watch.seconds();
  runner->record(std::move(estimates.report));
  return std::move(estimates.value);
}

}  // namespace certa::detail
