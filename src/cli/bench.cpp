#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "certa/pricing.hpp"
#include "cli/command.hpp"
#include "core/stopwatch.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "platform/system.hpp"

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

/// The median of a fifth of a second of whole calls, after one to warm up.
Json time_price(Context& context, const OptionBook& book, std::string_view label) {
  const Prices prices = price(context, book);
  std::vector<double> times;
  for (const core::Stopwatch total; times.size() < 5 || total.seconds() < 0.2;) {
    const core::Stopwatch watch;
    price(context, book);
    times.push_back(watch.seconds());
  }
  std::sort(times.begin(), times.end());
  const double seconds = times[times.size() / 2];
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

OptionBook on_device(Context& context, OptionBook book) {
  for (Array* column : {&book.contract, &book.type, &book.spot, &book.strike, &book.expiry, &book.rate, &book.dividend,
                        &book.volatility}) {
    *column = column->to_device(context);
  }
  return book;
}

void run_bench(const Arguments& arguments, Json& result) {
  const std::int64_t rows = arguments.count("--rows", 100'000, 1, 100'000'000);
  const std::int64_t seed = arguments.count("--seed", 1, 0, 1L << 53);
  const OptionBook book = benchmark_book(rows, seed);
  if (arguments.has("--write-book")) {
    write_book(book, arguments.text("--write-book"));
    result = {{"book", arguments.text("--write-book")}, {"rows", rows}};
    return;
  }
  Context context(arguments.context_options());
  fmt::print("{} ({}), {} threads\n", to_string(context.device()), context.device_name(), context.threads());
  result = {
      {"device", to_string(context.device())}, {"device_name", context.device_name()}, {"threads", context.threads()}};
  Json& timings = result["benchmarks"];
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
          "Time the pricing of a generated book of Asian options",
          "certa bench --device cuda",
          {{"--rows", "N", "Options in the book (default: 100000)"},
           {"--seed", "N", "Seed of the book (default: 1)"},
           {"--write-book", "FILE", "Write the book as CSV, and time nothing"}},
          run_bench};
}

}  // namespace certa::cli
