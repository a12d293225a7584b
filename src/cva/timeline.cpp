#include "cva/timeline.hpp"

#include <fmt/core.h>

#include "cva/inputs.hpp"
#include "cva/product.hpp"

namespace certa::xva {
namespace {

/// Enough for the martingale check.
constexpr int fewest_terms = 3;

int terms_for(double reach) {
  int terms = 0;
  for (double share = 1; share >= 0.999 * least_term && terms <= most_terms;) {
    share *= reach / std::sqrt(++terms);
  }
  return std::max(terms, fewest_terms);
}

}  // namespace

Timeline::Timeline(const Setting& setting, const MarketView& market, const std::vector<Stage>& stages) : offsets{0} {
  const int currencies = setting.model.currencies();
  std::vector<double> reaches(currencies);
  for (const Stage stage : stages) {
    moments.push_back({stage, market.present_value(0, stage.time)});
    covariances.push_back(setting.model.covariance(0, stage.time));
    for (int currency = 0; currency < currencies; ++currency) {
      deviations.push_back(std::sqrt(setting.model.moments(covariances.back(), currency).rate_variance));
      const double latest = std::max(setting.book.latest[currency], stage.time);
      for (const double maturity : {stage.time, latest}) {
        reaches[currency] =
            std::max(reaches[currency], std::fabs(market.loading(currency, maturity)) * deviations.back());
      }
    }
  }
  for (int currency = 0; currency < currencies; ++currency) {
    const std::string& code = setting.market.currencies[currency];
    const double fx_variance = setting.model.moments(covariances.back(), currency).fx_variance;
    if (terms_for(reaches[currency]) > most_terms || !(fx_variance < 50)) {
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
  sheet.stages = static_cast<int>(moments.size());
  sheet.currencies = static_cast<int>(offsets.size()) - 1;
  sheet.used_width = offsets.back();
  std::ranges::copy(offsets, sheet.offsets);
  sheet.offsets[sheet.currencies] = sheet.width =
      (sheet.used_width + adjoint_columns - 1) / adjoint_columns * adjoint_columns;
  sheet.moments = moments.data();
  return sheet;
}

std::vector<Stage> stages_of_dates(const Market& market) {
  std::vector<Stage> stages(market.times.size());
  for (int date = 0; date < std::ssize(stages); ++date) {
    stages[date] = {market.times[date], date};
  }
  return stages;
}

}  // namespace certa::xva
