// The host's two checks of a chunk of netting sets, which host_checks.hpp describes: revaluing a sample of paths flow
// by flow, and testing that deflated bonds are martingales. exposure/basis_expansion.hpp defines the terms, such as
// bucket, column, deflator and scramble.
#include "xva/engine/host_checks.hpp"

#include <fmt/core.h>

#include "io/text/text.hpp"
#include "xva/exposure/exposure.hpp"
#include "xva/model/options.hpp"
#include "xva/simulation/statistics.hpp"

namespace certa::xva {
namespace {

/// The flows of some trades, where those that differ only in their amounts are added up.
struct alignas(cache_line_bytes) NetFlows {
  KeyNumbering numbers;
  /// Their values today, by the number of their key.
  std::vector<double> values;
  /// How many flows there were, and the sum of their sizes.
  std::int64_t count = 0;
  double size = 0;

  void add(const CashFlowKey& key, double value) {
    const int number = numbers.number_of(key);
    values.resize(numbers.keys().size());
    values[number] += value;
  }
};

NetFlows net_flows_of(const std::vector<int>& trades, const Chunk& chunk, const std::stop_token& stop) {
  constexpr std::int64_t min_trades_per_thread = 256;
  constexpr std::int64_t trades_per_round = 2048;
  const Partition partition(chunk.inputs.host, std::ssize(trades), min_trades_per_thread);
  std::vector<NetFlows> parts(partition.parts());
  partition.for_each(trades_per_round, [&](std::int64_t part, std::int64_t i) {
    if (stop.stop_requested()) {
      return;
    }
    NetFlows& flows = parts[part];
    for (const Leg& leg : chunk.inputs.book.legs[trades[i]].all()) {
      for_each_flow(chunk.market, leg, [&](const CashFlow& flow) {
        flows.add(flow.rolls() ? CashFlowKey::as_rolled(flow, leg) : CashFlowKey::as_bond(flow), flow.value);
        ++flows.count;
        flows.size += std::fabs(flow.value);
      });
    }
  });
  NetFlows all = std::move(parts.front());
  for (const NetFlows& part : std::span(parts).subspan(1)) {
    for (std::size_t i = 0; i < part.values.size(); ++i) {
      all.add(part.numbers.keys()[i], part.values[i]);
    }
    all.count += part.count;
    all.size += part.size;
  }
  return all;
}

/// One netting set on one path.
class PathRevaluation {
 public:
  PathRevaluation(const Chunk& chunk, int set, std::int64_t path, const std::stop_token& stop)
      : chunk_(chunk),
        stop_(stop),
        set_(set),
        path_(path),
        terms_(chunk.terms[set]),
        states_(chunk.simulation_grid.path(path, storage_)) {
    std::vector<int> trades;
    add_members_of(terms_, trades);
    if (terms_.base_distance > 0) {
      add_members_of(chunk.terms[set - terms_.base_distance], trades);
    }
    const NetFlows flows = net_flows_of(trades, chunk, stop);
    flow_count_ = flows.count;
    size_ += flows.size;
    for (std::size_t i = 0; i < flows.values.size(); ++i) {
      const CashFlowKey& key = flows.numbers.keys()[i];
      PathCashFlow& cash_flow = cash_flows_.emplace_back(cash_flow_of(chunk.market, key.flow(), key.rolled_currency));
      cash_flow.flow.value = flows.values[i];
      cash_flow.node = cash_flow.flow.rolls() ? std::max(chunk.simulation_grid.find(cash_flow.flow.time), 0) : 0;
    }
  }

  /// The exposures that the device should have found. A long timeline is sampled at evenly spaced buckets from a random
  /// start. A minimum transfer makes each balance depend on the one before, so then only its first buckets are taken.
  std::vector<Revaluation::Expected> exposures(std::uint64_t random) {
    const Timeline& valuations = chunk_.timelines.front();
    const Timeline& margin_calls = chunk_.timelines.back();
    const int buckets = static_cast<int>(valuations.buckets.size());
    const int max_buckets = chunk_.grid.has_spans() ? 32 : 128;
    const bool is_path_dependent = terms_.margin.minimum_transfer > 0;
    const int step = is_path_dependent ? 1 : (buckets + max_buckets - 1) / max_buckets;
    const int end = is_path_dependent ? std::min(buckets, 4 * max_buckets) : buckets;
    std::vector<int> checked_buckets{0};
    for (int bucket = 1 + static_cast<int>(random % step); bucket < end; bucket += step) {
      checked_buckets.push_back(bucket);
    }

    double balance = 0;
    double balance_error = 0;
    std::vector<Revaluation::Expected> expected;
    for (const int bucket : checked_buckets) {
      chunk_.inputs.host.throw_if_cancelled();
      if (stop_.stop_requested()) {
        break;
      }
      if (&margin_calls != &valuations) {
        const Valued call = value_at(margin_calls, bucket);
        balance = balance_after_call(terms_.margin, bucket, call.time, balance, call.value / call.deflator);
        balance_error = std::max(balance_error, call.error / call.deflator);
      }
      const Valued now = value_at(valuations, bucket);
      expected.push_back({.set = set_,
                          .bucket = bucket,
                          .scramble = static_cast<int>(path_ % scrambles),
                          .exposure = now.value - balance * now.deflator,
                          .bound = now.error + balance_error * now.deflator});
    }
    return expected;
  }

 private:
  /// `value` is deflated, and `error` bounds how far the device's may be from it.
  struct Valued {
    double time, deflator, value, error;
  };

  void add_members_of(const NettingSetTerms& set, std::vector<int>& trades) {
    for (const Member& member : std::span(&chunk_.members[set.first_member], set.member_count)) {
      if (member.option >= 0) {
        options_.push_back(member.option);
      } else {
        trades.push_back(member.trade);
      }
    }
  }

  Valued value_at(const Timeline& timeline, int bucket) {
    SimulatedPaths paths = timeline.paths(states_);
    snapshots_.resize(SimulatedPaths::fields_for(states_.currencies));
    paths.first_bucket = bucket;
    paths.snapshots = snapshots_.data();
    const TakeSnapshots snapshot{.paths = paths,
                                 .days = chunk_.grid.day_bridges(),
                                 .seed = chunk_.inputs.run.simulation.seed,
                                 .first_path = path_,
                                 .count = 1};
    snapshot(0);
    const double time = paths.time(bucket, 0);
    const double growth = std::exp(paths.log_growth(bucket, 0, chunk_.market.loading(0, time), 0));
    Valued valued{.time = time,
                  .deflator = chunk_.market.present_value(0, time) * growth,
                  .value = 0,
                  .error = error(timeline, paths, bucket)};
    for (const PathCashFlow& cash_flow : cash_flows_) {
      valued.value += cash_flow.value(paths, bucket, 0);
    }
    for (const int option : options_) {
      valued.value += chunk_.options[option].value(chunk_.cash_flows.data(), paths, bucket, 0);
    }
    return valued;
  }

  /// Bounds the error of the device's value, in which each term is pre-rounded and each series is cut short. It is the
  /// error of a weight times the sum of the columns' sizes. By Cramer's inequality for the Hermite polynomials, no
  /// column is above exp(x^2 / 4) times its FX factor, where x is the rate over its standard deviation.
  double error(const Timeline& timeline, const SimulatedPaths& paths, int bucket) const {
    double columns = 0;
    for (int currency = 0; currency < states_.currencies; ++currency) {
      const double variance = paths.rate_variance(bucket, currency, 0);
      const double x_squared = variance > 0 ? std::pow(paths.rate(bucket, currency, 0), 2) / variance : 0;
      columns += (timeline.offsets[currency + 1] - timeline.offsets[currency]) *
                 std::exp(x_squared / 4 + std::max(paths.log_growth(bucket, currency, 0, 0), 0.0));
    }
    return columns * (static_cast<double>(flow_count_) * terms_.weights.step() + 4 * series_tolerance * size_);
  }

  const Chunk& chunk_;
  const std::stop_token& stop_;
  int set_;
  std::int64_t path_;
  const NettingSetTerms& terms_;
  double size_ = terms_.gross;
  std::int64_t flow_count_ = 0;
  std::vector<double> storage_, snapshots_;
  States states_;
  std::vector<PathCashFlow> cash_flows_;
  std::vector<int> options_;
};

}  // namespace

std::string name_of_cell(const Chunk& chunk, int set, int bucket) {
  const Trade& first = chunk.inputs.run.trades[chunk.inputs.book.members_of(chunk.sets[set]).front()];
  return fmt::format("netting set {} at {:.4g} years", io::quoted(netting_set_of(first)),
                     chunk.timelines.front().buckets[bucket].last);
}

Revaluation::Revaluation(const Chunk& chunk, const SampleChoice& sample, const std::stop_token& stop) : chunk_(chunk) {
  const int first_set = sample.group * group_size;
  const int sets = std::min(group_size, chunk.set_count - first_set);
  const std::uint64_t seed = sample.random >> 1;
  // Large sets get fewer paths, so that about this many trades are revalued in all.
  constexpr int trades_to_revalue = 2000;
  int largest = 1;
  for (int set = first_set; set < first_set + sets; ++set) {
    largest = std::max(largest, chunk.terms[set - chunk.terms[set].base_distance].member_count);
  }
  expected_.resize(std::clamp(trades_to_revalue / largest, 1, sample.max_paths));
  chunk.inputs.host.parallel_for(std::ssize(expected_), [&](std::int64_t i) {
    const int set = static_cast<int>((seed + i) % sets);
    // The step is odd, so that no scramble is taken twice.
    const auto scramble = static_cast<std::int64_t>((seed / group_size + 5 * i) % scrambles);
    expected_[i] = PathRevaluation(chunk, first_set + set, sample.point * scrambles + scramble, stop)
                       .exposures(math::random_word(seed, i));
  });
}

ExplainedCheck Revaluation::compare(const std::vector<double>& sampled) const {
  const std::int64_t buckets = std::ssize(chunk_.timelines.front().buckets);
  runtime::CheckResult worst{};
  for (const std::vector<Expected>& path : expected_) {
    for (const Expected& expected : path) {
      const double found =
          sampled[(expected.set % group_size * buckets + expected.bucket) * scrambles + expected.scramble];
      worst.merge(runtime::CheckResult::of(std::fabs(expected.exposure - found), expected.bound));
      if (worst.failed()) {
        return {.result = worst,
                .failure = fmt::format(
                    "the discounted exposure of {} is {:.10g} on one path, but {:.10g} when revalued trade by trade",
                    name_of_cell(chunk_, expected.set, expected.bucket), found, expected.exposure)};
      }
    }
  }
  return {.result = worst};
}

PendingRevaluation::PendingRevaluation(const Chunk& chunk, const SampleChoice& sample, bool in_background)
    : host_(chunk.inputs.host),
      future_(std::async(in_background ? std::launch::async | std::launch::deferred : std::launch::deferred,
                         [&chunk, sample, stop = stop_.get_token()] { return Revaluation(chunk, sample, stop); })) {}

Revaluation PendingRevaluation::get() {
  constexpr std::chrono::milliseconds poll_interval(10);
  while (future_.wait_for(poll_interval) == std::future_status::timeout) {
    host_.throw_if_cancelled();
  }
  return future_.get();
}

// The mean over the scrambles is compared with its expectation. The bound has two parts, and needs both.
//
// Where a pair of Sobol dimensions is poorly spread, each scramble misses a product of two states by far more than
// plain Monte Carlo would, and more points barely help. Only the spread of the scrambles shows that. Their misses can
// have just two values, so the part for that spread allows 12 errors, which 32 such scrambles exceed with a probability
// of 2e-8.
//
// A lognormal mean is usually underestimated with too small a spread. So the other part is 8 errors of plain Monte
// Carlo, from the column's exact variance.
MartingaleTest test_martingales(const Chunk& chunk, const std::vector<double>& sums) {
  constexpr double scramble_errors = 12;
  constexpr double monte_carlo_errors = 8;
  constexpr double rounding_allowance = 1e-9;
  constexpr double max_converged_error = 0.05;
  const Timeline& timeline = chunk.timelines.front();
  const BasisExpansion expansion = timeline.expansion();
  const auto points = static_cast<double>(chunk.grid.plan.points);
  const double last_end = last_end_of(chunk.sets);
  MartingaleTest found;
  // `mean` and `variance` are the column's exact moments on one path.
  const auto test = [&](int bucket, int column, double mean, double variance, std::string_view what, int currency) {
    const Figure figure = figure_of(&sums[std::int64_t{column} * scrambles], 1 / points);
    const double bound = scramble_errors * figure.error +
                         monte_carlo_errors * std::sqrt(variance / (points * scrambles)) + rounding_allowance * mean;
    const runtime::CheckResult result =
        runtime::CheckResult::of(std::fabs(figure.value - mean), std::isfinite(bound) ? bound : 0);
    const double time = expansion.bucket_at(bucket).last;
    if (result.failed() && found.check.failure.empty()) {
      found.check.failure = fmt::format(
          "the paths are not martingales: at {:.4g} years the mean of {} in {} is {:.6g}, where it should be {} to "
          "within {:.2g}",
          time, what, chunk.inputs.market.currencies[currency], figure.value, mean, bound);
    }
    found.check.result.merge(result);
    // A currency's bonds no longer matter after its last flow, and the discount factor matters until the last exposure.
    const double last_use = currency == 0 ? last_end : std::min(last_end, chunk.inputs.book.last_flow_times[currency]);
    if (mean > 0 && expansion.bucket_at(bucket).first < last_use &&
        std::max(std::fabs(figure.value - mean), figure.error) > max_converged_error * mean) {
      found.unconverged_time = std::min(found.unconverged_time, time);
    }
  };
  for (int bucket = 1; bucket < expansion.bucket_count; ++bucket) {
    // The first time's loading and the last time's variance bound those of any time in a span.
    const double deviation =
        chunk.market.loading(0, expansion.bucket_at(bucket).first) * timeline.deviations[bucket * expansion.currencies];
    test(bucket, expansion.relative_deflator(bucket), 1, std::expm1(deviation * deviation),
         "the discount factor over today's", 0);
    for (int currency = 0; currency < expansion.currencies; ++currency) {
      const StateMoments moments = timeline.moments[bucket * expansion.currencies + currency];
      const int first = expansion.dense(bucket, expansion.offsets[currency]);
      if (expansion.terms(currency) > 0) {
        test(bucket, first, 1, std::expm1(moments.fx_variance), "a deflated bond over its price today", currency);
      }
      // Every bond is a sum of these columns, so it is a martingale if those after the first have no mean.
      if (expansion.terms(currency) > 2 && moments.rate_variance > 0) {
        // Weighting by the FX factor shifts the standardised rate by q = covariance / deviation. With v the FX
        // variance, the next two columns have the variances exp(v) (1 + q^2) and exp(v) (1 + 2 q^2 + q^4 / 2).
        const double squared_quanto_shift = moments.covariance * moments.covariance / moments.rate_variance;
        test(bucket, first + 1, 0, std::exp(moments.fx_variance) * (1 + squared_quanto_shift),
             "the first Hermite term of the bonds", currency);
        test(bucket, first + 2, 0,
             std::exp(moments.fx_variance) *
                 (1 + 2 * squared_quanto_shift + squared_quanto_shift * squared_quanto_shift / 2),
             "the second Hermite term of the bonds", currency);
      }
    }
  }
  return found;
}

}  // namespace certa::xva
