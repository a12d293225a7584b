// certa against QuantLib's Levy approximation, on one core and the same book.
#include "certa/pricing.hpp"

#include <benchmark/benchmark.h>

#include <ql/exercise.hpp>
#include <ql/experimental/exoticoptions/continuousarithmeticasianlevyengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

namespace {

void asians_by_certa(benchmark::State& state) {
  certa::Context context({.device = certa::Device::cpu(), .threads = 1});
  const certa::OptionBook book = certa::benchmark_book();
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(certa::price(context, book));
  }
  state.SetItemsProcessed(state.iterations() * book.spot.size());
}

/// The instruments are built beforehand and are few enough to stay in cache: only pricing is timed.
void asians_by_quantlib_levy(benchmark::State& state) {
  using namespace QuantLib;
  const certa::OptionBook book = certa::benchmark_book(200);
  const Date today(4, January, 2027);
  Settings::instance().evaluationDate() = today;
  const Actual365Fixed days;
  std::vector<ext::shared_ptr<ContinuousAveragingAsianOption>> options;
  for (std::int64_t row = 0; row < book.spot.size(); ++row) {
    const auto at = [row](const certa::Array& column) { return column.values<double>()[row]; };
    const auto curve = [&](double rate) {
      return Handle<YieldTermStructure>(ext::make_shared<FlatForward>(today, rate, days));
    };
    const Handle<Quote> spot(ext::make_shared<SimpleQuote>(at(book.spot)));
    const auto process =
        ext::make_shared<BlackScholesMertonProcess>(spot, curve(at(book.dividend)), curve(at(book.rate)),
                                                    Handle<BlackVolTermStructure>(ext::make_shared<BlackConstantVol>(
                                                        today, NullCalendar(), at(book.volatility), days)));
    options.push_back(ext::make_shared<ContinuousAveragingAsianOption>(
        Average::Arithmetic, ext::make_shared<PlainVanillaPayoff>(Option::Call, at(book.strike)),
        ext::make_shared<EuropeanExercise>(today + static_cast<int>(365 * at(book.expiry)))));
    options.back()->setPricingEngine(ext::make_shared<ContinuousArithmeticAsianLevyEngine>(process, spot, today));
  }
  while (state.KeepRunning()) {
    for (const auto& option : options) {
      option->recalculate();
      benchmark::DoNotOptimize(option->NPV());
    }
  }
  state.SetItemsProcessed(state.iterations() * book.spot.size());
}

BENCHMARK(asians_by_certa)->Unit(benchmark::kMillisecond);
BENCHMARK(asians_by_quantlib_levy)->Unit(benchmark::kMillisecond);

}  // namespace
