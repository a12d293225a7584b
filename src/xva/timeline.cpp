#include "xva/timeline.hpp"

#include <fmt/core.h>

#include "xva/inputs.hpp"
#include "xva/product.hpp"

namespace certa::xva {
namespace {

/// Enough for the martingale check.
constexpr int fewest_terms = 3;

int terms_for(double reach) {
  int terms = 0;
  for (double share = 1; share >= 0.999 * least_term && terms <= max_terms;) {
    share *= reach / std::sqrt(++terms);
  }
  return std::max(terms, fewest_terms);
}

}  // namespace

Timeline::Timeline(const Setting& setting, const TimeGrid& own_grid, const MarketView& market,
                   std::vector<Stage> own_stages, double maturity)
    : grid(own_grid), stages(std::move(own_stages)), offsets{0} {
  const int currencies = grid.model.currencies();
  if (!grid.has_spans()) {
    const std::int64_t size = std::int64_t{grid.model.factors()} * grid.model.factors();
    date_covariances.resize(stages.size() * size);
    for_blocks(setting.threads, std::ssize(stages), 64, [&](std::int64_t stage) {
      std::ranges::copy(grid.model.covariance(0, stages[stage].last), &date_covariances[stage * size]);
    });
  }
  const Paths table = paths({nullptr, 0, nullptr, currencies});
  std::vector<double> reaches(currencies);
  for (int index = 0; index < std::ssize(stages); ++index) {
    Stage& stage = stages[index];
    stage.discount = market.present_value(0, (stage.first + stage.last) / 2);
    const double position = grid.has_spans() ? stage.last * days_per_year : index;
    for (int currency = 0; currency < currencies; ++currency) {
      moments.push_back(table.moments(position, currency));
      deviations.push_back(std::sqrt(moments.back().rate_variance));
      const double latest = std::max(std::min(setting.book.latest[currency], maturity), stage.last);
      for (const double paid : {stage.last, latest}) {
        reaches[currency] = std::max(reaches[currency], std::fabs(market.loading(currency, paid)) * deviations.back());
      }
    }
  }
  for (int currency = 0; currency < currencies; ++currency) {
    const std::string& code = setting.market.currencies[currency];
    const double fx_variance = moments[moments.size() - currencies + currency].fx_variance;
    // The run's own currency discounts every exposure, whether or not it has flows.
    const bool is_used = currency == 0 || setting.book.latest[currency] > 0;
    if (is_used && (terms_for(reaches[currency]) > max_terms || !(fx_variance < 50))) {
      Source::of_key(setting.run, fmt::format("rates.{}.volatility", code))
          .refuse(
              fmt::format(
                  "{} is too volatile for times this long: the logarithm of a bond has a standard deviation of {:.3g}",
                  code, std::max(reaches[currency], std::sqrt(fx_variance))),
              "No number of paths would converge. Check the volatilities and the mean reversion.",
              ErrorCode::unsupported);
    }
    offsets.push_back(offsets.back() + (setting.book.latest[currency] > 0 ? terms_for(reaches[currency]) : 0));
  }
}

Sheet Timeline::sheet() const {
  Sheet sheet{};
  sheet.stages = static_cast<int>(stages.size());
  sheet.currencies = static_cast<int>(offsets.size()) - 1;
  sheet.used_width = offsets.back();
  std::ranges::copy(offsets, sheet.offsets);
  sheet.offsets[sheet.currencies] = sheet.width =
      (sheet.used_width + adjoint_columns - 1) / adjoint_columns * adjoint_columns;
  sheet.clock = grid.clock(stages.data());
  return sheet;
}

StageRange Timeline::range(int first, int count) const {
  const int end = std::min(first + count, static_cast<int>(stages.size()));
  return {first, end - first, first_columns[first], first_columns[end] - first_columns[first]};
}

std::int64_t Timeline::max_columns(int count) const {
  int sparse_columns = 0;
  for (int first = 0; first < std::ssize(stages); first += count) {
    sparse_columns = std::max(sparse_columns, range(first, count).sparse_count);
  }
  return sheet().dense(count, 0) + sparse_columns;
}

Paths Timeline::paths(const States& states) const {
  return {grid.clock(stages.data()), states, nullptr, covariances().data()};
}

}  // namespace certa::xva
