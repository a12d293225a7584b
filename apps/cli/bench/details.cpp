// The detailed timings of `certa bench --workload asians`, `contracts` and `cva`. A book is a table of options, and a
// bank is the synthetic CVA run that `benchmark_bank` makes.
#include "cli/bench/details.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "certa/cva.hpp"
#include "cli/bench/timing.hpp"
#include "runtime/executor.hpp"

namespace certa::cli {
namespace {

struct Times {
  double checked, unchecked;

  std::string text() const { return fmt::format("{:>9.3f} ms, unchecked {:>9.3f} ms", 1e3 * checked, 1e3 * unchecked); }
};

/// The median seconds of a call in the context, and in turn with it those in a like context that has no checks.
Times time_call(Context& context, const std::function<void(Context&)>& call, std::size_t rounds = 5) {
  ContextOptions options = context.executor().options();
  options.device = context.device();
  options.check = Check::off;
  Context unchecked(options);
  const std::vector<double> seconds =
      race({[&] { call(context); }, [&] { call(unchecked); }}, {.rounds = rounds, .seconds = 0.3});
  return {.checked = seconds[0], .unchecked = seconds[1]};
}

Json time_price(Context& context, const OptionBook& book, std::string_view label) {
  const Prices prices = price(context, book);
  const Times times = time_call(context, [&](Context& on) { price(on, book); });
  const double rate = static_cast<double>(book.spot.size()) / times.checked;
  const Array bounds = prices.error_bound.to_host(context);
  const double worst = *std::max_element(bounds.values<double>().begin(), bounds.values<double>().end());
  fmt::print("{:<18} {:>9} Asians  {}  {:.3g} a second  largest error bound {:.2g}\n", label, book.spot.size(),
             times.text(), rate, worst);
  return {{"name", label},
          {"rows", book.spot.size()},
          {"seconds", times.checked},
          {"unchecked_seconds", times.unchecked},
          {"options_per_second", rate},
          {"largest_error_bound", worst},
          {"report", to_json(prices.report)}};
}

/// It makes a context of its own, so that the peak memory is this run's.
Json time_cva(const Arguments& arguments, CvaRun run, std::string_view label) {
  run.simulation.paths = arguments.count("--paths", run.simulation.paths, 1, 1LL << 40);
  Context context(arguments.context_options());
  const CvaResults results = cva(context, run);
  const double first = results.report.seconds;
  const Times times = time_call(context, [&](Context& on) { cva(on, run); }, /*rounds=*/first > 2 ? 1 : 5);
  fmt::print("{:<22} {}, first call {:>9.1f} ms  {:>5} MB on the device  CVA {:.0f} with error {:.0f}\n", label,
             times.text(), 1e3 * first, context.peak_memory() / 1'000'000, results.total.cva.value,
             results.total.cva.error);
  std::fflush(stdout);
  return {{"name", label},
          {"seconds", times.checked},
          {"unchecked_seconds", times.unchecked},
          {"first_seconds", first},
          {"peak_memory", context.peak_memory()},
          {"cva", results.total.cva.value},
          {"report", to_json(results.report)}};
}

}  // namespace

OptionBook on_device(Context& context, OptionBook book) {
  for (Array* column : {&book.contract, &book.type, &book.spot, &book.strike, &book.expiry, &book.rate, &book.dividend,
                        &book.volatility}) {
    *column = column->to_device(context);
  }
  return book;
}

Json time_asians(Context& context, const OptionBook& book, bool with_ten_million, std::uint64_t seed) {
  Json timings = Json::array({time_price(context, book, "host to host")});
  if (context.device().is_cuda()) {
    timings.push_back(time_price(context, on_device(context, book), "on the device"));
    if (with_ten_million) {
      timings.push_back(time_price(context, on_device(context, benchmark_book(10'000'000, seed)), "on the device"));
    }
  }
  return timings;
}

Json time_contracts(Context& context, const OptionBook& asians) {
  Json timings;
  const auto time = [&](std::string_view label, const std::function<void(Context&)>& call) {
    const Times times = time_call(context, call);
    fmt::print("{:<38} {}\n", label, times.text());
    timings.push_back({{"name", label},
                       {"rows", asians.spot.size()},
                       {"seconds", times.checked},
                       {"unchecked_seconds", times.unchecked}});
  };

  OptionBook book = asians;
  book.contract = Array::scalar(Contract::european);
  time("Europeans with five Greeks", [&](Context& on) { price(on, book, {.greeks = GreekSet::five}); });
  const Array quotes = price(context, book).value;
  time("Europeans' implied volatility", [&](Context& on) { implied_volatility(on, book, quotes); });

  constexpr std::array closed_forms{Contract::european,         Contract::asian_geometric,   Contract::barrier_down_in,
                                    Contract::barrier_down_out, Contract::barrier_up_in,     Contract::barrier_up_out,
                                    Contract::lookback_fixed,   Contract::lookback_floating, Contract::digital_cash,
                                    Contract::digital_asset};
  std::vector<Option> mixed(asians.spot.size());
  for (std::size_t row = 0; row < mixed.size(); ++row) {
    const auto at = [row](const Array& column) { return column.values<double>()[row]; };
    const Contract contract = closed_forms[row % closed_forms.size()];
    const bool barrier_is_below = contract == Contract::barrier_down_in || contract == Contract::barrier_down_out;
    const double barrier = barrier_is_below ? 20 : 45;
    mixed[row] = {contract,
                  row % 3 == 0 ? OptionType::put : OptionType::call,
                  at(book.spot),
                  contract == Contract::lookback_floating ? blank : at(book.strike),
                  at(book.expiry),
                  at(book.rate),
                  at(book.dividend),
                  at(book.volatility),
                  name(contract).starts_with("barrier") ? barrier : blank};
  }
  time("ten closed forms with five Greeks",
       [&, all = book_of(mixed)](Context& on) { price(on, all, {.greeks = GreekSet::five}); });

  for (const double fixings : {12, 252}) {
    book = asians;
    book.fixings = Array::scalar(fixings);
    time(fmt::format("Asians with {} fixings", fixings), [&](Context& on) { price(on, book); });
  }
  book = asians;
  book.contract = Array::scalar(Contract::american);
  book.type = Array::scalar(OptionType::put);
  time("American puts", [&](Context& on) { price(on, book); });
  book.contract = Array::scalar(Contract::heston);
  book.correlation = Array::scalar(-0.7);
  book.mean_reversion = Array::scalar(2.0);
  book.long_run_volatility = Array::scalar(0.25);
  book.volatility_of_variance = Array::scalar(0.6);
  time("Heston puts", [&](Context& on) { price(on, book); });
  return timings;
}

Json time_banks(const Arguments& arguments, std::uint64_t seed) {
  const int sets = static_cast<int>(arguments.count("--netting-sets", 10'000, 1, 200'000));
  Json rows = Json::array();
  const auto add = [&](std::string_view label, BenchmarkBank bank, const std::function<void(CvaRun&)>& change) {
    bank.seed = seed;
    CvaRun run = benchmark_bank(bank);
    change(run);
    rows.push_back(time_cva(arguments, std::move(run), label));
  };
  add("monthly", {sets}, [](CvaRun&) {});
  add("monthly, on the grid", {sets}, [](CvaRun& run) { run.simulation.integration = Integration::grid; });
  add("starting on any day", {.netting_sets = sets, .starts_on_any_day = true}, [](CvaRun&) {});
  add("collateral and PFE", {.netting_sets = sets, .collateral = true},
      [](CvaRun& run) { run.outputs.pfe_quantile = 0.95; });
  add("sensitivities", {sets}, [](CvaRun& run) { run.outputs.sensitivities = true; });
  // One netting set of `sets` trades, first alone and then with one more in a hundred as proposed trades. The bank has
  // 35 trades for each of its own sets, so sets / 34 + 1 of those supply them, and all then go to one counterparty.
  for (const int proposals : {0, sets / 100 + (sets < 100 ? 1 : 0)}) {
    add(proposals == 0 ? "one large set" : "with proposals", {.netting_sets = sets / 34 + 1, .starts_on_any_day = true},
        [&](CvaRun& run) {
          run.trades.resize(sets + proposals);
          for (int i = 0; i < sets + proposals; ++i) {
            run.trades[i].counterparty = run.counterparties[0].id;
            run.trades[i].proposed = i >= sets;
          }
        });
  }
  return rows;
}

}  // namespace certa::cli
