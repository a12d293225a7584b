// The command `certa bench`. It prints the table of headline workloads (table.hpp), times one capability in detail
// (details.hpp), or writes the benchmark's book of options to a file.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/bench/details.hpp"
#include "cli/bench/table.hpp"
#include "io/files/atomic_file.hpp"
#include "io/tables/csv_writer.hpp"

namespace certa::cli {
namespace {

constexpr auto size_names = std::to_array<base::Named<TableSize>>(
    {{TableSize::full, "full"}, {TableSize::small, "small"}, {TableSize::tiny, "tiny"}});

enum class Workload { all, arrays, sweep, asians, contracts, cva };

constexpr auto workload_names = std::to_array<base::Named<Workload>>({{Workload::all, "all"},
                                                                      {Workload::arrays, "arrays"},
                                                                      {Workload::sweep, "sweep"},
                                                                      {Workload::asians, "asians"},
                                                                      {Workload::contracts, "contracts"},
                                                                      {Workload::cva, "cva"}});

void write_book(const OptionBook& book, const std::string& path) {
  constexpr std::size_t buffer_bytes = 1 << 20;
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
    if (text.size() > buffer_bytes) {
      file.write(text);
      text.clear();
    }
  }
  file.write(text);
  file.commit();
}

/// Prints the device, and returns the same facts as JSON.
Json announce_device(const Context& context) {
  fmt::print("{} ({}), {} threads\n", to_string(context.device()), context.device_name(), context.threads());
  return {
      {"device", to_string(context.device())}, {"device_name", context.device_name()}, {"threads", context.threads()}};
}

void run_table(const Arguments& arguments, Workload workload, std::uint64_t seed, Json& result) {
  TableSize size = arguments.look_up("--size", size_names);
  ContextOptions options = arguments.context_options();
  {
    // The device is chosen here, so that the table's checked and unchecked contexts get the same one.
    const Context chosen(options);
    result = announce_device(chosen);
    options.device = chosen.device();
  }
  if (!arguments.has("--size") && !options.device.is_cuda()) {
    size = TableSize::small;
  }
  std::vector<std::string> only;
  std::istringstream texts(arguments.has("--only") ? arguments.text("--only") : "");
  for (std::string text; std::getline(texts, text, '|');) {
    only.push_back(text);
  }
  Table table(options, {.size = size, .only = only, .seconds_per_row = workload == Workload::all ? 1 : 0.1});
  if (workload == Workload::all) {
    add_finance_rows(table, seed);
    add_array_rows(table);
    add_mersenne_row(table);
  } else if (workload == Workload::arrays) {
    add_array_rows(table);
  } else {
    add_sweep_rows(table);
  }
  result.update(table.result());
}

void run_bench(const Arguments& arguments, Json& result) {
  const std::int64_t rows = arguments.count("--rows", 100'000, 1, 100'000'000);
  const std::int64_t seed = arguments.count("--seed", 1, 0, 1LL << 53);
  const Workload workload = arguments.look_up("--workload", workload_names);
  if (arguments.has("--write-book")) {
    write_book(benchmark_book(rows, seed), arguments.text("--write-book"));
    result = {{"book", arguments.text("--write-book")}, {"rows", rows}};
    return;
  }
  const auto require_workload = [&](const std::string& name, bool applies, std::string_view workloads) {
    if (arguments.has(name) && !applies) {
      throw Error(ErrorCode::invalid_argument, fmt::format("{} does not apply to this workload", name),
                  fmt::format("Use it with --workload {}.", workloads));
    }
  };
  const bool is_of_arrays = workload == Workload::arrays || workload == Workload::sweep;
  require_workload("--size", workload == Workload::all || is_of_arrays, "all, arrays or sweep");
  require_workload("--only", is_of_arrays, "arrays or sweep");
  require_workload("--rows", workload == Workload::asians || workload == Workload::contracts, "asians or contracts");
  require_workload("--netting-sets", workload == Workload::cva, "cva");
  require_workload("--paths", workload == Workload::cva, "cva");
  if (workload == Workload::all || is_of_arrays) {
    run_table(arguments, workload, seed, result);
    return;
  }
  Context context(arguments.context_options());
  result = announce_device(context);
  if (workload == Workload::cva) {
    result["benchmarks"] = time_banks(arguments, seed);
  } else if (workload == Workload::contracts) {
    result["benchmarks"] = time_contracts(context, benchmark_book(rows, seed));
  } else {
    result["benchmarks"] = time_asians(context, benchmark_book(rows, seed), !arguments.has("--rows"), seed);
  }
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .summary = "Time each headline workload beside a baseline and the hardware's floor",
          .example = "certa bench --device cuda",
          .parameters = {{"--workload", "NAME",
                          "all (default), its rows of arrays, a sweep of those over sizes, or in more detail asians, "
                          "contracts or cva",
                          base::names_in(workload_names)},
                         {"--size", "NAME",
                          "The size of the table's work: full (default on a GPU), small (on the CPU) or tiny",
                          base::names_in(size_names)},
                         {"--only", "TEXT",
                          "Time only the rows of arrays whose names contain TEXT, or any part of it between | signs"},
                         {"--netting-sets", "N", "Netting sets in the CVA workload (default: 10000)"},
                         {"--paths", "N", "Monte Carlo paths in the CVA workload (default: 10000)"},
                         {"--rows", "N", "Options in the book (default: 100000)"},
                         {"--seed", "N", "Seed of the book (default: 1)"},
                         {"--write-book", "FILE", "Write the book as CSV, and time nothing"}},
          .run = run_bench};
}

}  // namespace certa::cli
