// certa against QuantLib's engines on one core: time and error on the same options, as CSV for error_time.gnuplot.
#include "certa/pricing.hpp"

#include <fmt/core.h>

#include <ql/exercise.hpp>
#include <ql/experimental/exoticoptions/continuousarithmeticasianlevyengine.hpp>
#include <ql/experimental/exoticoptions/continuousarithmeticasianvecerengine.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/pricingengines/vanilla/analyticeuropeanengine.hpp>
#include <ql/pricingengines/vanilla/binomialengine.hpp>
#include <ql/pricingengines/vanilla/bjerksundstenslandengine.hpp>
#include <ql/pricingengines/vanilla/fdblackscholesvanillaengine.hpp>
#include <ql/pricingengines/vanilla/qdfpamericanengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include "cli/bench/timing.hpp"

namespace certa {
namespace {

namespace ql = QuantLib;
using ql::ext::make_shared;
using Process = ql::ext::shared_ptr<ql::GeneralizedBlackScholesProcess>;
using MakeEngine = std::function<ql::ext::shared_ptr<ql::PricingEngine>(const Process&)>;

const ql::Date today(4, ql::January, 2027);

/// The benchmark's book with expiries of whole days. Americans are puts.
std::vector<Option> options_of(Contract contract, std::int64_t count) {
  const OptionBook book = benchmark_book(count);
  std::vector<Option> options(count);
  for (std::int64_t row = 0; row < count; ++row) {
    const auto at = [row](const Array& column) { return column.values<double>()[row]; };
    options[row] = {contract,
                    contract == Contract::american ? OptionType::put : OptionType::call,
                    at(book.spot),
                    at(book.strike),
                    std::round(365 * at(book.expiry)) / 365,
                    at(book.rate),
                    at(book.dividend),
                    at(book.volatility)};
  }
  return options;
}

ql::ext::shared_ptr<ql::Instrument> instrument_of(const Option& option, const MakeEngine& make_engine) {
  const ql::Actual365Fixed days;
  const auto curve = [&](double rate) {
    return ql::Handle<ql::YieldTermStructure>(make_shared<ql::FlatForward>(today, rate, days));
  };
  const auto payoff = make_shared<ql::PlainVanillaPayoff>(
      option.type == OptionType::put ? ql::Option::Put : ql::Option::Call, option.strike);
  const ql::Date end = today + static_cast<int>(std::lround(365 * option.expiry));
  ql::ext::shared_ptr<ql::Instrument> instrument;
  if (option.contract == Contract::asian_arithmetic) {
    instrument = make_shared<ql::ContinuousAveragingAsianOption>(ql::Average::Arithmetic, payoff,
                                                                 make_shared<ql::EuropeanExercise>(end));
  } else if (option.contract == Contract::american) {
    instrument = make_shared<ql::VanillaOption>(payoff, make_shared<ql::AmericanExercise>(today, end));
  } else {
    instrument = make_shared<ql::VanillaOption>(payoff, make_shared<ql::EuropeanExercise>(end));
  }
  instrument->setPricingEngine(make_engine(make_shared<ql::BlackScholesMertonProcess>(
      ql::Handle<ql::Quote>(make_shared<ql::SimpleQuote>(option.spot)), curve(option.dividend), curve(option.rate),
      ql::Handle<ql::BlackVolTermStructure>(
          make_shared<ql::BlackConstantVol>(today, ql::NullCalendar(), option.volatility, days)))));
  return instrument;
}

/// Errors are against certa at a tolerance of 1e-11. QuantLib's finest engine shows that this is fair.
class Comparison {
 public:
  Comparison(Contract contract, std::int64_t count)
      : options_(options_of(contract, count)),
        book_(book_of(options_)),
        exact_(price(context_, book_, {.tolerance = 1e-11}).value) {}

  void add_certa(double tolerance) {
    Array found;
    const double seconds =
        cli::race({[&] { found = price(context_, book_, {.tolerance = tolerance}).value; }}, {.rounds = 5})[0];
    print("certa", fmt::format("{:.0e}", tolerance), found.values<double>(), seconds);
  }

  /// The instruments are built beforehand and are few enough to stay in cache: only pricing is timed.
  void add_quantlib(const std::string& label, std::size_t count, const MakeEngine& make_engine) {
    std::vector<ql::ext::shared_ptr<ql::Instrument>> instruments(count);
    std::transform(options_.begin(), options_.begin() + std::ssize(instruments), instruments.begin(),
                   [&](const Option& option) { return instrument_of(option, make_engine); });
    std::vector<double> found(count);
    const auto reprice = [&] {
      for (std::size_t i = 0; i < count; ++i) {
        instruments[i]->recalculate();
        found[i] = instruments[i]->NPV();
      }
    };
    const double seconds = cli::race({reprice}, {.rounds = 1})[0];
    print("QuantLib", label, found, seconds);
  }

 private:
  void print(std::string_view library, std::string_view label, std::span<const double> found, double seconds) const {
    double squares = 0;
    double largest = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const double error = std::fabs(found[i] - exact_.values<double>()[i]);
      squares += error * error;
      largest = std::max(largest, error);
    }
    const auto count = static_cast<double>(found.size());
    fmt::print("{},{},{},{},{:.4g},{:.2g},{:.2g}\n", name(options_[0].contract), library, label, count,
               1e6 * seconds / count, std::sqrt(squares / count), largest);
    std::fflush(stdout);
  }

  Context context_{{.device = Device::cpu(), .threads = 1}};
  std::vector<Option> options_;
  OptionBook book_;
  Array exact_;
};

void compare_americans() {
  Comparison americans(Contract::american, 1000);
  for (const double tolerance : {1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8}) {
    americans.add_certa(tolerance);
  }
  using Qd = ql::QdFpAmericanEngine;
  americans.add_quantlib("Bjerksund-Stensland", 200,
                         [](const Process& p) { return make_shared<ql::BjerksundStenslandApproximationEngine>(p); });
  americans.add_quantlib("QdFp fast", 1000, [](const Process& p) { return make_shared<Qd>(p, Qd::fastScheme()); });
  americans.add_quantlib("QdFp accurate", 1000,
                         [](const Process& p) { return make_shared<Qd>(p, Qd::accurateScheme()); });
  americans.add_quantlib("QdFp high precision", 200,
                         [](const Process& p) { return make_shared<Qd>(p, Qd::highPrecisionScheme()); });
  americans.add_quantlib("differences 400x400", 100,
                         [](const Process& p) { return make_shared<ql::FdBlackScholesVanillaEngine>(p, 400, 400); });
  americans.add_quantlib("Leisen-Reimer 1001", 100, [](const Process& p) {
    return make_shared<ql::BinomialVanillaEngine<ql::LeisenReimer>>(p, 1001);
  });
}

void compare_asians() {
  Comparison asians(Contract::asian_arithmetic, 5000);
  asians.add_certa(1e-8);
  asians.add_certa(1e-10);
  asians.add_quantlib("Levy", 200, [](const Process& p) {
    return make_shared<ql::ContinuousArithmeticAsianLevyEngine>(p, p->stateVariable(), today);
  });
  for (const auto& [times, points, reach] : {std::tuple(100, 100, 1.0), {200, 400, 3.0}, {1000, 2000, 5.0}}) {
    asians.add_quantlib(fmt::format("Vecer {}x{}", times, points), times < 1000 ? 100 : 28,
                        [t = times, n = points, z = reach](const Process& p) {
                          return make_shared<ql::ContinuousArithmeticAsianVecerEngine>(p, p->stateVariable(), today, t,
                                                                                       n, -z, z);
                        });
  }
}

}  // namespace
}  // namespace certa

int main() {
  using namespace certa;
  ql::Settings::instance().evaluationDate() = today;
  fmt::print("contract,library,method,options,microseconds,rms_error,largest_error\n");
  Comparison europeans(Contract::european, 100'000);
  europeans.add_certa(1e-8);
  europeans.add_quantlib("analytic", 200, [](const Process& p) { return make_shared<ql::AnalyticEuropeanEngine>(p); });
  compare_americans();
  compare_asians();
}
