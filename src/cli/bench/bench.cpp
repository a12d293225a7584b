#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "certa/cva.hpp"
#include "certa/pricing.hpp"
#include "cli/command.hpp"
#include "core/stopwatch.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "platform/system.hpp"
#include "pricing/fields.hpp"

namespace certa::cli {
namespace {

void write_book(const OptionBook& book, const std::string& path) {
  platform::catch_interrupts();
  io::AtomicFile file(path);
  std::string text = "id,contract,type,spot,strike,expiry,rate,dividend,volatility\n";
  const std::array columns{book.spot.values<double>(),     book.strike.values<double>(),
                           book.expiry.values<double>(),   book.rate.values<double>(),
                           book.dividend.values<double>(), book.volatility.values<double>()};
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    text += fmt::format("{},asian_arithmetic,call,", row + 1);
    for (const auto& column : columns) {
      io::append_cell(text, column[row]);
    }
    io::end_row(text);
    if (text.size() > 1 << 20) {
      file.write(text);
      text.clear();
    }
    if (platform::interrupted()) {
      throw Error(ErrorCode::cancelled, "writing the book was interrupted", "Run it again.");
    }
  }
  file.write(text);
  file.commit();
}

/// Of at least `calls` calls, and at least a fifth of a second of them.
double median_seconds(std::size_t calls, const std::function<void()>& call) {
  std::vector<double> times;
  for (const core::Stopwatch total; times.size() < calls || total.seconds() < 0.2;) {
    const core::Stopwatch watch;
    call();
    times.push_back(watch.seconds());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

Json time_price(Context& context, const OptionBook& book, std::string_view label) {
  const Prices prices = price(context, book);
  const double seconds = median_seconds(5, [&] { price(context, book); });
  const double rate = static_cast<double>(book.spot.size()) / seconds;
  const Array bounds = prices.error_bound.to_host(context);
  const double worst = *std::max_element(bounds.values<double>().begin(), bounds.values<double>().end());
  fmt::print("{:<18} {:>9} Asians  {:>9.3f} ms  {:.3g} a second  largest error bound {:.2g}\n", label, book.spot.size(),
             1e3 * seconds, rate, worst);
  return {{"name", label},
          {"rows", book.spot.size()},
          {"seconds", seconds},
          {"options_per_second", rate},
          {"largest_error_bound", worst},
          {"report", to_json(prices.report)}};
}

/// The same rows as other contracts, from host to host.
void time_contracts(Context& context, const OptionBook& asians, Json& timings) {
  const auto time = [&](std::string_view label, const std::function<void()>& call) {
    call();
    const double seconds = median_seconds(3, call);
    fmt::print("{:<38} {:>9.3f} ms\n", label, 1e3 * seconds);
    timings.push_back({{"name", label}, {"rows", asians.spot.size()}, {"seconds", seconds}});
  };
  OptionBook book = asians;
  book.contract = Array::scalar(Contract::european);
  time("Europeans with five Greeks", [&] { price(context, book, {.greeks = GreekSet::five}); });
  const Array quotes = price(context, book).value;
  time("Europeans' implied volatility", [&] { implied_volatility(context, book, quotes); });

  constexpr std::array closed_forms{Contract::european,         Contract::asian_geometric,   Contract::barrier_down_in,
                                    Contract::barrier_down_out, Contract::barrier_up_in,     Contract::barrier_up_out,
                                    Contract::lookback_fixed,   Contract::lookback_floating, Contract::digital_cash,
                                    Contract::digital_asset};
  std::vector<Option> mixed(asians.spot.size());
  for (std::size_t row = 0; row < mixed.size(); ++row) {
    const auto at = [row](const Array& column) { return column.values<double>()[row]; };
    const Contract contract = closed_forms[row % closed_forms.size()];
    const double barrier = contract <= Contract::barrier_down_out ? 20 : 45;
    mixed[row] = {contract,
                  row % 3 == 0 ? OptionType::put : OptionType::call,
                  at(book.spot),
                  contract == Contract::lookback_floating ? blank : at(book.strike),
                  at(book.expiry),
                  at(book.rate),
                  at(book.dividend),
                  at(book.volatility),
                  pricing::is_barrier(contract) ? barrier : blank};
  }
  time("ten closed forms with five Greeks",
       [&, all = book_of(mixed)] { price(context, all, {.greeks = GreekSet::five}); });

  for (const double fixings : {12, 252}) {
    book = asians;
    book.fixings = Array::scalar(fixings);
    time(fmt::format("Asians with {} fixings", fixings), [&] { price(context, book); });
  }
  book = asians;
  book.contract = Array::scalar(Contract::american);
  book.type = Array::scalar(OptionType::put);
  time("American puts", [&] { price(context, book); });
  book.contract = Array::scalar(Contract::heston);
  book.correlation = Array::scalar(-0.7);
  book.mean_reversion = Array::scalar(2.0);
  book.long_run_volatility = Array::scalar(0.25);
  book.volatility_of_variance = Array::scalar(0.6);
  time("Heston puts", [&] { price(context, book); });
}

OptionBook on_device(Context& context, OptionBook book) {
  for (Array* column : {&book.contract, &book.type, &book.spot, &book.strike, &book.expiry, &book.rate, &book.dividend,
                        &book.volatility}) {
    *column = column->to_device(context);
  }
  return book;
}

Json describe(const Context& context) {
  fmt::print("{} ({}), {} threads\n", to_string(context.device()), context.device_name(), context.threads());
  return {
      {"device", to_string(context.device())}, {"device_name", context.device_name()}, {"threads", context.threads()}};
}

/// With a context of its own, so that the peak memory is this run's.
Json time_cva(const Arguments& arguments, BenchmarkBank bank, const CvaOutputs& outputs, std::string_view label) {
  CvaRun run = benchmark_bank(bank);
  run.outputs = outputs;
  run.simulation.paths = arguments.count("--paths", run.simulation.paths, 1, 1L << 40);
  Context context(arguments.context_options());
  CvaResults results = cva(context, run);
  const double first = results.report.seconds;
  const double seconds = first > 2 ? first : median_seconds(5, [&] {
    results = {};
    results = cva(context, run);
  });
  fmt::print("{:<22} {:>9.1f} ms, first call {:>9.1f} ms  {:>5} MB on the device  CVA {:.0f} with error {:.0f}\n",
             label, 1e3 * seconds, 1e3 * first, context.peak_memory() / 1'000'000, results.total.cva.value,
             results.total.cva.error);
  std::fflush(stdout);
  return {{"name", label},
          {"seconds", seconds},
          {"first_seconds", first},
          {"peak_memory", context.peak_memory()},
          {"cva", results.total.cva.value},
          {"report", to_json(results.report)}};
}

void run_cva_bench(const Arguments& arguments, Json& result, std::uint64_t seed) {
  const int sets = static_cast<int>(arguments.count("--netting-sets", 10'000, 1, 200'000));
  result = describe(Context(arguments.context_options()));
  result["benchmarks"] = {time_cva(arguments, {sets, false, false, seed}, {}, "monthly"),
                          time_cva(arguments, {sets, true, false, seed}, {}, "starting on any day"),
                          time_cva(arguments, {sets, false, true, seed}, {.pfe_quantile = 0.95}, "collateral and PFE"),
                          time_cva(arguments, {sets, false, false, seed}, {.sensitivities = true}, "sensitivities")};
}

void run_bench(const Arguments& arguments, Json& result) {
  const std::int64_t rows = arguments.count("--rows", 100'000, 1, 100'000'000);
  const std::int64_t seed = arguments.count("--seed", 1, 0, 1L << 53);
  const int workload = arguments.choice("--workload", {"asians", "cva", "contracts"});
  if (workload == 1) {
    run_cva_bench(arguments, result, seed);
    return;
  }
  const OptionBook book = benchmark_book(rows, seed);
  if (arguments.has("--write-book")) {
    write_book(book, arguments.text("--write-book"));
    result = {{"book", arguments.text("--write-book")}, {"rows", rows}};
    return;
  }
  Context context(arguments.context_options());
  result = describe(context);
  Json& timings = result["benchmarks"];
  if (workload == 2) {
    time_contracts(context, book, timings);
    return;
  }
  timings.push_back(time_price(context, book, "host to host"));
  if (context.device().is_cuda()) {
    timings.push_back(time_price(context, on_device(context, book), "on the device"));
    if (!arguments.has("--rows")) {
      timings.push_back(time_price(context, on_device(context, benchmark_book(10'000'000, seed)), "on the device"));
    }
  }
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Time a generated book of options, or a generated bank's CVA",
          "certa bench --device cuda",
          {{"--workload", "NAME", "asians (default), contracts or cva"},
           {"--netting-sets", "N", "Of the bank (default: 10000)"},
           {"--paths", "N", "Of the bank (default: 10000)"},
           {"--rows", "N", "Options in the book (default: 100000)"},
           {"--seed", "N", "Seed of the book (default: 1)"},
           {"--write-book", "FILE", "Write the book as CSV, and time nothing"}},
          run_bench};
}

}  // namespace certa::cli
