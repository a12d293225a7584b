// The bank on one core, against repricing a sample of its trades with QuantLib on each date.
#include <fmt/core.h>
#include <sys/resource.h>

#include <ql/cashflows/simplecashflow.hpp>
#include <ql/indexes/iborindex.hpp>
#include <ql/instruments/vanillaswap.hpp>
#include <ql/pricingengines/swap/discountingswapengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include "base/stopwatch.hpp"
#include "certa/cva.hpp"

namespace {

namespace ql = QuantLib;

ql::Date date_of(const certa::Time& time) {
  return {static_cast<int>(static_cast<unsigned>(time.date->day())),
          static_cast<ql::Month>(static_cast<unsigned>(time.date->month())), static_cast<int>(time.date->year())};
}

/// Only pricing is timed, on one flat curve, which is the cheapest that QuantLib has.
double seconds_per_valuation(const certa::CvaRun& run) {
  constexpr int paths = 40;
  const ql::Date today = date_of(*run.valuation_date);
  ql::Settings::instance().evaluationDate() = today;
  const ql::Actual365Fixed day_count;
  const auto rate = ql::ext::make_shared<ql::SimpleQuote>(0.05);
  const ql::Handle<ql::YieldTermStructure> curve(
      ql::ext::make_shared<ql::FlatForward>(0, ql::NullCalendar(), ql::Handle<ql::Quote>(rate), day_count));
  const auto index = ql::ext::make_shared<ql::IborIndex>("monthly", ql::Period(ql::Monthly), 0, ql::Currency(),
                                                         ql::NullCalendar(), ql::Unadjusted, false, day_count, curve);
  const auto engine = ql::ext::make_shared<ql::DiscountingSwapEngine>(curve);

  std::vector<ql::ext::shared_ptr<ql::Swap>> sample;
  for (std::size_t i = 0; i < run.trades.size(); i += 1000) {
    const certa::Trade& trade = run.trades[i];
    const ql::Date end = date_of(trade.maturity);
    if (trade.type == certa::TradeType::swap) {
      const ql::Schedule schedule = ql::MakeSchedule().from(today).to(end).withFrequency(ql::Monthly);
      sample.push_back(ql::ext::make_shared<ql::VanillaSwap>(
          ql::Swap::Payer, trade.notional, schedule, *trade.fixed_rate, day_count, schedule, index, 0, day_count));
    } else {
      const auto flow = [&](double amount) { return ql::Leg{ql::ext::make_shared<ql::SimpleCashFlow>(amount, end)}; };
      sample.push_back(ql::ext::make_shared<ql::Swap>(flow(trade.notional * trade.strike), flow(trade.notional * 1.4)));
    }
    sample.back()->setPricingEngine(engine);
  }

  double seconds = 0;
  for (const certa::Time& time : run.simulation.times) {
    ql::Settings::instance().evaluationDate() = date_of(time);
    for (int path = 0; path < paths; ++path) {
      rate->setValue(0.03 + 0.001 * path);
      const certa::base::Stopwatch watch;
      for (const auto& trade : sample) {
        trade->NPV();
      }
      seconds += watch.seconds();
    }
  }
  return seconds / static_cast<double>(sample.size() * run.simulation.times.size() * paths);
}

}  // namespace

int main() {
  certa::CvaRun run = certa::benchmark_bank();
  run.simulation.integration = certa::Integration::grid;
  certa::Context context({.device = certa::Device::cpu(), .threads = 1});
  const double own = certa::cva(context, run).report.seconds;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double each = seconds_per_valuation(run);
  const double whole =
      each * static_cast<double>(run.trades.size() * run.simulation.times.size() * run.simulation.paths);
  fmt::print("{}\ncerta {:.2f} s in {} MB\nQuantLib {:.2f} us a valuation, or {:.0f} s\nratio {:.0f}\n",
             context.device_name(), own, usage.ru_maxrss / 1024, 1e6 * each, whole, whole / own);
}
