#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/bench/details.hpp"
#include "cli/bench/table.hpp"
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

Json describe(const Context& context) {
  fmt::print("{} ({}), {} threads\n", to_string(context.device()), context.device_name(), context.threads());
  return {
      {"device", to_string(context.device())}, {"device_name", context.device_name()}, {"threads", context.threads()}};
}

void run_table(const Arguments& arguments, std::uint64_t seed, Json& result) {
  constexpr std::array shrinks{1, 16, 4096};
  const int size = arguments.choice("--size", {"full", "small", "tiny"});
  ContextOptions options = arguments.context_options();
  {
    const Context chosen(options);
    result = describe(chosen);
    options.device = chosen.device();
  }
  Table table(options, shrinks[arguments.has("--size") || options.device.is_cuda() ? size : 1]);
  add_finance_rows(table, seed);
  add_array_rows(table);
  add_mersenne_row(table);
  result.update(table.result());
}

enum class Workload { all, asians, contracts, cva };

void run_bench(const Arguments& arguments, Json& result) {
  const std::int64_t rows = arguments.count("--rows", 100'000, 1, 100'000'000);
  const std::int64_t seed = arguments.count("--seed", 1, 0, 1L << 53);
  const auto workload = static_cast<Workload>(arguments.choice("--workload", {"all", "asians", "contracts", "cva"}));
  if (arguments.has("--write-book")) {
    write_book(benchmark_book(rows, seed), arguments.text("--write-book"));
    result = {{"book", arguments.text("--write-book")}, {"rows", rows}};
    return;
  }
  const auto only_for = [&](const std::string& name, bool applies, std::string_view workloads) {
    if (arguments.has(name) && !applies) {
      throw Error(ErrorCode::invalid_argument, fmt::format("{} does not apply to this workload", name),
                  fmt::format("Use it with --workload {}.", workloads));
    }
  };
  only_for("--size", workload == Workload::all, "all");
  only_for("--rows", workload == Workload::asians || workload == Workload::contracts, "asians or contracts");
  only_for("--netting-sets", workload == Workload::cva, "cva");
  only_for("--paths", workload == Workload::cva, "cva");
  if (workload == Workload::all) {
    run_table(arguments, seed, result);
    return;
  }
  Context context(arguments.context_options());
  result = describe(context);
  result["benchmarks"] = workload == Workload::cva ? time_banks(arguments, seed)
                         : workload == Workload::contracts
                             ? time_contracts(context, benchmark_book(rows, seed))
                             : time_asians(context, benchmark_book(rows, seed), !arguments.has("--rows"), seed);
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Time each headline workload beside a baseline and the hardware's floor",
          "certa bench --device cuda",
          {{"--workload", "NAME", "all (default), or in more detail asians, contracts or cva"},
           {"--size", "NAME", "Of the table's work: full (default on a GPU), small (on the CPU) or tiny"},
           {"--netting-sets", "N", "Of the bank (default: 10000)"},
           {"--paths", "N", "Of the bank (default: 10000)"},
           {"--rows", "N", "Options in the book (default: 100000)"},
           {"--seed", "N", "Seed of the book (default: 1)"},
           {"--write-book", "FILE", "Write the book as CSV, and time nothing"}},
          run_bench};
}

}  // namespace certa::cli
