#include "xva/check.hpp"

#include <fmt/core.h>

#include "cpu/thread_pool.hpp"
#include "io/text.hpp"
#include "xva/exposure.hpp"
#include "xva/options.hpp"
#include "xva/statistics.hpp"

namespace certa::xva {
namespace {

/// NaN becomes infinite.
double share_of(double residual, double bound) { return residual == 0 ? 0 : std::fmin(residual / bound, HUGE_VAL); }

/// The flows of some trades, where those that differ only in their amounts are added up.
struct NetFlows {
  KeyNumbers numbers;
  /// Today's, by the number of their key.
  std::vector<double> values;
  /// How many flows there were, and the sum of their sizes.
  std::int64_t count = 0;
  double size = 0;

  void add(const ClaimKey& key, double value) {
    const int number = numbers.number_of(key);
    values.resize(numbers.keys().size());
    values[number] += value;
  }
};

NetFlows net_flows_of(const std::vector<int>& deals, const Chunk& chunk) {
  std::vector<NetFlows> parts(std::min<std::size_t>(chunk.setting.threads, deals.size() / 256 + 1));
  cpu::parallel_for(chunk.setting.threads, std::ssize(parts), [&](std::int64_t part) {
    NetFlows own;
    for (std::size_t i = part; i < deals.size(); i += parts.size()) {
      const Deal& deal = chunk.setting.book.deals[deals[i]];
      for (const Leg& leg : std::span(deal.legs, deal.leg_count)) {
        for_each_flow(chunk.market, leg, [&](const Flow& flow) {
          own.add(flow.rolls() ? ClaimKey::as_rolled(flow, leg) : ClaimKey::as_bond(flow), flow.value);
          ++own.count;
          own.size += std::fabs(flow.value);
        });
      }
    }
    parts[part] = std::move(own);
  });
  NetFlows all = std::move(parts.front());
  for (const NetFlows& own : std::span(parts).subspan(1)) {
    for (std::size_t i = 0; i < own.values.size(); ++i) {
      all.add(own.numbers.keys()[i], own.values[i]);
    }
    all.count += own.count;
    all.size += own.size;
  }
  return all;
}

/// One netting set on one path.
class Sample {
 public:
  Sample(const Chunk& chunk, int set, std::int64_t path)
      : chunk_(chunk), set_(set), path_(path), terms_(chunk.terms[set]), states_(chunk.lattice.path(path, storage_)) {
    std::vector<int> deals;
    add_members_of(terms_, deals);
    if (terms_.base_distance > 0) {
      add_members_of(chunk.terms[set - terms_.base_distance], deals);
    }
    const NetFlows flows = net_flows_of(deals, chunk);
    flow_count_ = flows.count;
    size_ += flows.size;
    for (std::size_t i = 0; i < flows.values.size(); ++i) {
      const ClaimKey& key = flows.numbers.keys()[i];
      Claim& claim = claims_.emplace_back(claim_of(chunk.market, key.flow(), key.rolled_currency));
      claim.flow.value = flows.values[i];
      claim.node = claim.flow.rolls() ? std::max(chunk.lattice.find(claim.flow.time), 0) : 0;
    }
  }

  /// A long timeline is sampled at a random few of its stages. A minimum transfer makes each balance depend on the one
  /// before, so then only its first stages are.
  std::vector<Revaluation::Expected> exposures(std::uint64_t random) {
    const Timeline& dates = chunk_.timelines.front();
    const Timeline& calls = chunk_.timelines.back();
    const int stages = static_cast<int>(dates.stages.size());
    const int max_stages = chunk_.grid.has_spans() ? 32 : 128;
    const bool has_memory = terms_.margin.minimum_transfer > 0;
    const int step = has_memory ? 1 : (stages + max_stages - 1) / max_stages;
    const int end = has_memory ? std::min(stages, 4 * max_stages) : stages;
    double balance = 0;
    double balance_error = 0;
    std::vector<Revaluation::Expected> expected;
    for (int stage = 0; stage < end; stage += stage == 0 ? 1 + static_cast<int>(random % step) : step) {
      if (&calls != &dates) {
        const Valued call = value_at(calls, stage);
        balance = balance_after_call(terms_.margin, stage, call.time, balance, call.value / call.deflator);
        balance_error = std::max(balance_error, call.error / call.deflator);
      }
      const Valued now = value_at(dates, stage);
      expected.push_back({set_, stage, static_cast<int>(path_ % scrambles), now.value - balance * now.deflator,
                          now.error + balance_error * now.deflator});
    }
    return expected;
  }

 private:
  struct Valued {
    double time, deflator, value, error;
  };

  void add_members_of(const SetTerms& set, std::vector<int>& deals) {
    for (const Member& member : std::span(&chunk_.members[set.first_member], set.members)) {
      if (member.choice >= 0) {
        choices_.push_back(member.choice);
      } else {
        deals.push_back(member.deal);
      }
    }
  }

  Valued value_at(const Timeline& timeline, int stage) {
    Paths paths = timeline.paths(states_);
    snapshots_.resize(Paths::fields_for(states_.currencies));
    paths.first_stage = stage;
    paths.snapshots = snapshots_.data();
    TakeSnapshots{paths, chunk_.grid.day_bridges(), chunk_.setting.run.simulation.seed, path_, 1}(0);
    const double time = paths.time(stage, 0);
    const double growth = std::exp(paths.log_growth(stage, 0, chunk_.market.loading(0, time), 0));
    Valued valued{time, chunk_.market.present_value(0, time) * growth, 0, error(timeline, paths, stage)};
    for (const Claim& claim : claims_) {
      valued.value += claim.value(paths, stage, 0);
    }
    for (const int choice : choices_) {
      valued.value += chunk_.choices[choice].value(chunk_.claims.data(), paths, stage, 0);
    }
    return valued;
  }

  /// Each term is rounded and the series are cut short. No column is above exp(x^2 / 4) times its FX factor (Cramer).
  double error(const Timeline& timeline, const Paths& paths, int stage) const {
    double columns = 0;
    for (int currency = 0; currency < states_.currencies; ++currency) {
      const double variance = paths.rate_variance(stage, currency, 0);
      const double x_squared = variance > 0 ? std::pow(paths.rate(stage, currency, 0), 2) / variance : 0;
      columns += (timeline.offsets[currency + 1] - timeline.offsets[currency]) *
                 std::exp(x_squared / 4 + std::max(paths.log_growth(stage, currency, 0, 0), 0.0));
    }
    return columns * (static_cast<double>(flow_count_) * terms_.weights.step() + 4 * least_term * size_);
  }

  const Chunk& chunk_;
  int set_;
  std::int64_t path_;
  const SetTerms& terms_;
  double size_ = terms_.gross;
  std::int64_t flow_count_ = 0;
  std::vector<double> storage_, snapshots_;
  States states_;
  std::vector<Claim> claims_;
  std::vector<int> choices_;
};

}  // namespace

std::string name_of_cell(const Chunk& chunk, int set, int stage) {
  const Trade& first = chunk.setting.run.trades[chunk.setting.book.members_of(chunk.sets[set]).front()];
  return fmt::format("netting set {} at {:.4g} years", io::quoted(netting_set_of(first)),
                     chunk.timelines.front().stages[stage].last);
}

Revaluation::Revaluation(const Chunk& chunk, int group, std::int64_t point, int samples, std::uint64_t random)
    : chunk_(chunk) {
  const int first_set = group * group_size;
  const int sets = std::min(group_size, chunk.set_count - first_set);
  const std::uint64_t seed = random >> 1;
  // A sample of a large set costs as much as many of a small one.
  int largest = 1;
  for (int set = first_set; set < first_set + sets; ++set) {
    largest = std::max(largest, chunk.terms[set - chunk.terms[set].base_distance].members);
  }
  samples_.resize(std::clamp(2000 / largest, 1, samples));
  cpu::parallel_for(chunk.setting.threads, std::ssize(samples_), [&](std::int64_t sample) {
    const int set = static_cast<int>((seed + sample) % sets);
    const auto scramble = static_cast<std::int64_t>((seed / group_size + 5 * sample) % scrambles);
    samples_[sample] =
        Sample(chunk, first_set + set, point * scrambles + scramble).exposures(math::random_word(seed, sample));
  });
}

Finding Revaluation::compare(const std::vector<double>& watched) const {
  const std::int64_t stages = std::ssize(chunk_.timelines.front().stages);
  Finding worst;
  for (const std::vector<Expected>& sample : samples_) {
    for (const Expected& expected : sample) {
      const double found =
          watched[(expected.set % group_size * stages + expected.stage) * scrambles + expected.scramble];
      const double residual = share_of(std::fabs(expected.exposure - found), expected.bound);
      if (residual > 1) {
        return {residual,
                fmt::format(
                    "the discounted exposure of {} is {:.10g} on one path, but {:.10g} when revalued trade by trade",
                    name_of_cell(chunk_, expected.set, expected.stage), found, expected.exposure)};
      }
      worst.residual = std::max(worst.residual, residual);
    }
  }
  return worst;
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
Martingales test_martingales(const Chunk& chunk, const std::vector<double>& sums) {
  const Timeline& timeline = chunk.timelines.front();
  const Sheet sheet = timeline.sheet();
  const auto points = static_cast<double>(chunk.grid.plan.points);
  const double last_end = last_end_of(chunk.sets);
  Martingales found;
  const auto test = [&](int stage, int column, double mean, double variance, std::string_view what, int currency) {
    const Figure figure = figure_of(&sums[std::int64_t{column} * scrambles], 1 / points);
    const double bound = 12 * figure.error + 8 * std::sqrt(variance / (points * scrambles)) + 1e-9 * mean;
    const double residual = share_of(std::fabs(figure.value - mean), std::isfinite(bound) ? bound : 0);
    const double time = sheet.stage_at(stage).last;
    if (residual > 1 && found.worst.text.empty()) {
      found.worst.text = fmt::format(
          "the paths are not martingales: at {:.4g} years the mean of {} in {} is {:.6g}, where it should be {} to "
          "within {:.2g}",
          time, what, chunk.setting.market.currencies[currency], figure.value, mean, bound);
    }
    found.worst.residual = std::max(found.worst.residual, residual);
    // A currency's bonds no longer matter after its last flow, and the discount factor matters until the last exposure.
    const double last_use = currency == 0 ? last_end : std::min(last_end, chunk.setting.book.latest[currency]);
    if (mean > 0 && sheet.stage_at(stage).first < last_use &&
        std::max(std::fabs(figure.value - mean), figure.error) > 0.05 * mean) {
      found.unconverged_time = std::min(found.unconverged_time, time);
    }
  };
  for (int stage = 1; stage < sheet.stages; ++stage) {
    // The first time's loading and the last time's variance bound those of any time in a span.
    const double reach =
        chunk.market.loading(0, sheet.stage_at(stage).first) * timeline.deviations[stage * sheet.currencies];
    test(stage, sheet.relative_deflator(stage), 1, std::expm1(reach * reach), "the discount factor over today's", 0);
    for (int currency = 0; currency < sheet.currencies; ++currency) {
      const Moments moments = timeline.moments[stage * sheet.currencies + currency];
      const int first = sheet.dense(stage, sheet.offsets[currency]);
      if (sheet.terms(currency) > 0) {
        test(stage, first, 1, std::expm1(moments.fx_variance), "a deflated bond over its price today", currency);
      }
      // Every bond is a sum of these columns, so it is a martingale if those after the first have no mean.
      if (sheet.terms(currency) > 2 && moments.rate_variance > 0) {
        const double tilt = moments.covariance * moments.covariance / moments.rate_variance;
        test(stage, first + 1, 0, std::exp(moments.fx_variance) * (1 + tilt), "the first Hermite term of the bonds",
             currency);
        test(stage, first + 2, 0, std::exp(moments.fx_variance) * (1 + 2 * tilt + tilt * tilt / 2),
             "the second Hermite term of the bonds", currency);
      }
    }
  }
  return found;
}

}  // namespace certa::xva
