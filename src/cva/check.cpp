#include "cva/check.hpp"

#include "cva/options.hpp"
#include "cva/product.hpp"
#include "cva/statistics.hpp"

namespace certa::xva {
namespace {

/// NaN becomes infinite.
double share_of(double residual, double bound) { return residual == 0 ? 0 : std::fmin(residual / bound, HUGE_VAL); }

/// One netting set on one path.
class Sample {
 public:
  Sample(const Chunk& chunk, int set, std::int64_t path) : chunk_(chunk), terms_(chunk.terms[set]) {
    states_ = chunk.lattice.path(path, storage_);
    for (int member = terms_.first_member; member < terms_.first_member + terms_.members; ++member) {
      if (const Deal& deal = chunk.setting.book.deals[chunk.members[member].deal]; deal.is_option) {
        choices_.push_back(
            static_cast<int>(std::ranges::lower_bound(chunk.choice_members, member) - chunk.choice_members.begin()));
      } else {
        append_claims(claims_, chunk.market, deal);
      }
    }
    for (Claim& claim : claims_) {
      claim.node = claim.flow.rolls() ? chunk.lattice.find(claim.flow.time) : -1;
      size_ += std::fabs(claim.flow.value);
    }
  }

  std::vector<Revaluation::Expected> exposures(std::int64_t first_place) const {
    const Timeline& dates = chunk_.timelines.front();
    double balance = 0;
    double balance_error = 0;
    std::vector<Revaluation::Expected> expected;
    for (int date = 0; date < std::ssize(dates.moments); ++date) {
      if (const Timeline& calls = chunk_.timelines.back(); &calls != &dates) {
        const Moment& call = calls.moments[date];
        balance =
            balance_after_call(terms_.margin, date, call.stage.time, balance, value(calls, date) / deflator(call));
        balance_error = std::max(balance_error, error(calls, date) / deflator(call));
      }
      const double today = deflator(dates.moments[date]);
      expected.push_back({first_place + date * scrambles, value(dates, date) - balance * today,
                          error(dates, date) + balance_error * today});
    }
    return expected;
  }

 private:
  double deflator(const Moment& moment) const {
    return moment.discount *
           std::exp(states_.log_growth(moment.stage.node, 0, chunk_.market.loading(0, moment.stage.time), 0));
  }

  double value(const Timeline& timeline, int index) const {
    const Stage stage = timeline.moments[index].stage;
    double sum = 0;
    for (const Claim& claim : claims_) {
      sum += claim.value(states_, stage, 0);
    }
    for (const int choice : choices_) {
      sum += chunk_.choices[choice].value(chunk_.claims.data(), states_, stage,
                                          chunk_.variance_left(timeline, index, choice), 0);
    }
    return sum;
  }

  /// Each term is rounded and the series are cut short. No column is above exp(x^2 / 4) times its FX factor (Cramer).
  double error(const Timeline& timeline, int index) const {
    const int node = timeline.moments[index].stage.node;
    double columns = 0;
    for (int currency = 0; currency < states_.currencies; ++currency) {
      const double deviation = timeline.deviations[index * states_.currencies + currency];
      const double x = deviation > 0 ? states_.rate(node, currency, 0) / deviation : 0;
      columns += (timeline.offsets[currency + 1] - timeline.offsets[currency]) *
                 std::exp(x * x / 4 + std::max(states_.log_growth(node, currency, 0, 0), 0.0));
    }
    return columns * (static_cast<double>(claims_.size()) * terms_.weights.step() + 4 * least_term * size_);
  }

  const Chunk& chunk_;
  const SetTerms& terms_;
  double size_ = terms_.gross;
  std::vector<double> storage_;
  States states_{};
  std::vector<Claim> claims_;
  std::vector<int> choices_;
};

}  // namespace

Revaluation::Revaluation(const Chunk& chunk, int group, std::int64_t point, int samples) {
  const int sets = std::min(group_size, chunk.set_count - group * group_size);
  const std::int64_t dates = std::ssize(chunk.timelines.front().moments);
  const std::uint64_t seed = core::fresh_seed() >> 1;
  // A sample of a large set costs as much as many of a small one.
  const SetTerms* const terms = &chunk.terms[group * group_size];
  const int largest = std::ranges::max(std::span(terms, sets), {}, &SetTerms::members).members;
  samples_.resize(std::clamp(2000 / largest, 1, samples));
  core::parallel_for(chunk.setting.threads, std::ssize(samples_), [&](std::int64_t sample) {
    const int set = static_cast<int>((seed + sample) % sets);
    const std::int64_t scramble = static_cast<std::int64_t>((seed / group_size + 5 * sample) % scrambles);
    samples_[sample] = Sample(chunk, group * group_size + set, point * scrambles + scramble)
                           .exposures(set * dates * scrambles + scramble);
  });
}

double Revaluation::residual(const std::vector<double>& watched) const {
  double worst = 0;
  for (const std::vector<Expected>& sample : samples_) {
    for (const Expected& expected : sample) {
      worst = std::max(worst, share_of(std::fabs(expected.exposure - watched[expected.place]), expected.bound));
    }
  }
  return worst;
}

Martingales test_martingales(const Chunk& chunk, const std::vector<double>& sums) {
  const Timeline& dates = chunk.timelines.front();
  const Sheet sheet = dates.sheet();
  const auto points = static_cast<double>(chunk.setting.points);
  Martingales found;
  // The bound is 8 errors of plain Monte Carlo. A median cannot be carried past it by one far path.
  const auto test = [&](int date, int column, double mean, double variance) {
    std::array<double, scrambles> own{};
    std::copy_n(&sums[std::int64_t{column} * scrambles], scrambles, own.begin());
    const Figure figure = figure_of(own.data(), 1 / points);
    if (!std::isfinite(figure.value)) {
      found.residual = HUGE_VAL;
      return;
    }
    std::nth_element(own.begin(), own.begin() + scrambles / 2, own.end());
    const double bound = 8 * std::sqrt(variance / (points * scrambles)) + 1e-9 * mean;
    found.residual = std::max(found.residual, share_of(std::fabs(own[scrambles / 2] / points - mean), bound));
    if (mean > 0 && std::max(std::fabs(figure.value - mean), figure.error) > 0.05 * mean &&
        found.unconverged_date < 0) {
      found.unconverged_date = date;
    }
  };
  for (int date = 1; date < sheet.stages; ++date) {
    const double discount = dates.moments[date].discount;
    const double reach = chunk.market.loading(0, sheet.time(date)) * dates.deviations[date * sheet.currencies];
    test(date, sheet.deflator(date), discount, discount * discount * std::expm1(reach * reach));
    for (int currency = 0; currency < sheet.currencies; ++currency) {
      const Moments moments = chunk.setting.model.moments(dates.covariances[date], currency);
      const int first = sheet.dense(date, sheet.offsets[currency]);
      if (sheet.terms(currency) > 0) {
        test(date, first, 1, std::expm1(moments.fx_variance));
      }
      // Every bond is a sum of these columns, so it is a martingale if those after the first have no mean.
      if (sheet.terms(currency) > 2 && moments.rate_variance > 0) {
        const double tilt = moments.covariance * moments.covariance / moments.rate_variance;
        test(date, first + 1, 0, std::exp(moments.fx_variance) * (1 + tilt));
        test(date, first + 2, 0, std::exp(moments.fx_variance) * (1 + 2 * tilt + tilt * tilt / 2));
      }
    }
  }
  return found;
}

}  // namespace certa::xva
