// The rows of the benchmark table for option pricing and CVA. table.hpp defines a row's baseline and floor.
#include <fmt/core.h>

#include "arrays/dense/backend.hpp"
#include "certa/cva.hpp"
#include "certa/pricing.hpp"
#include "cli/bench/data.hpp"
#include "cli/bench/details.hpp"
#include "cli/bench/kernel_list.hpp"
#include "cli/bench/table.hpp"

namespace certa::cli {
namespace {

/// Six doubles and the one-byte codes of the contract and the type go in. A value and its error bound come out.
constexpr double bytes_per_option = 6 * 8 + 2 + 2 * 8;

/// Prices the book by one of the tasks in baselines.hpp. The book is already on the device, which favours the baseline.
template <class Method>
std::function<void()> by_textbook(Table& table, const OptionBook& on_host) {
  const OptionBook book = on_device(table.context(), on_host);
  const Array values = Array::empty(table.context(), DType::float64, book.spot.shape());
  return table.bare([=](const runtime::Queue& queue) {
    // This is a rough cost, by which the queue divides the work.
    constexpr std::int64_t operations_per_option = 1 << 16;
    const BookColumns columns{.spot = runtime::elements<double>(book.spot),
                              .strike = runtime::elements<double>(book.strike),
                              .expiry = runtime::elements<double>(book.expiry),
                              .rate = runtime::elements<double>(book.rate),
                              .dividend = runtime::elements<double>(book.dividend),
                              .volatility = runtime::elements<double>(book.volatility),
                              .value = runtime::elements<double>(values)};
    queue.run(Method{columns}, values.size(), operations_per_option);
  });
}

void add_option_rows(Table& table, std::uint64_t seed) {
  const std::int64_t rows = table.shrunk(100'000);
  const double bytes = bytes_per_option * static_cast<double>(rows);
  OptionBook book = benchmark_book(rows, seed);
  // certa is timed alone. In turn with a baseline that takes a thousand times as long, it would always start cold.
  const auto add = [&](std::string work, const OptionBook& options, const NamedTime& baseline, NamedTime floor) {
    const std::vector<double> seconds = table.time_with_and_without_checks([&](Context& on) { price(on, options); });
    table.add({.work = std::move(work),
               .seconds = seconds[0],
               .unchecked_seconds = seconds[1],
               .baseline = baseline,
               .floor = std::move(floor)});
  };
  const NamedTime simulation{fmt::format("Monte Carlo, {} paths", SimulateAsian::paths),
                             race({by_textbook<SimulateAsian>(table, book)}, {.rounds = 1, .seconds = 0})[0]};
  add(fmt::format("{} Asians", rows), book, simulation, table.link_floor(bytes));
  if (table.on_gpu()) {
    add(fmt::format("{} Asians on the GPU", rows), on_device(table.context(), book), simulation,
        table.memory_floor(bytes));
  }
  book.contract = Array::scalar(Contract::american);
  book.type = Array::scalar(OptionType::put);
  add(fmt::format("{} American puts", rows), book,
      {fmt::format("binomial tree, {} steps", BinomialPut::steps),
       table.time({by_textbook<BinomialPut>(table, book)})[0]},
      table.link_floor(bytes));
}

/// The baseline does only the exposure GEMM, which multiplies the netting sets' weights by the paths' bond prices a
/// date at a time, and the sums of its result.
void add_cva_row(Table& table, std::uint64_t seed) {
  constexpr int dates = 60;
  // 32 groups of 313 paths make 10,016, which is the next multiple of 32 after the run's 10,000 paths.
  constexpr int points = 313;
  constexpr std::int64_t paths = std::int64_t{points} * SumExposures::groups;
  constexpr std::int64_t bonds_of_date = 20;
  const std::int64_t sets = table.shrunk(10'000);
  Context& context = table.context();
  const Array weights = random_array(DType::float64, {sets, bonds_of_date}).to_device(context);
  const Array bonds = random_array(DType::float64, {bonds_of_date, paths}).to_device(context);
  const Array values = Array::empty(context, DType::float64, {sets, paths});
  const Array sums = Array::empty(context, DType::float64, {sets, SumExposures::groups, 2});
  const auto by_blas = table.bare([&](const runtime::Queue& queue) {
    for (int date = 0; date < dates; ++date) {
      arrays::dense::call_vendor(queue, {.routine = arrays::dense::Routine::gemm,
                                         .dtype = DType::float64,
                                         .m = paths,
                                         .n = sets,
                                         .k = bonds_of_date,
                                         .alpha = {1, 0},
                                         .a = {bonds.address(), paths},
                                         .b = {weights.address(), bonds_of_date},
                                         .c = {values.address(), paths}});
      queue.run(SumExposures{runtime::elements<double>(values), runtime::elements<double>(sums), points},
                sets * SumExposures::groups, points);
    }
  });
  CvaRun run = benchmark_bank({.netting_sets = static_cast<int>(sets), .seed = seed});
  // The baseline values the sets on the 60 dates alone.
  run.simulation.integration = Integration::grid;
  table.compare(
      fmt::format("Grid CVA of {} netting sets", sets), [&](Context& on) { cva(on, run); },
      table.on_gpu() ? "cuBLAS, the product alone" : "OpenBLAS, the product alone", by_blas,
      table.arithmetic_floor(static_cast<double>(sets * paths * bonds_of_date * dates * 2)));
}

}  // namespace

void add_finance_rows(Table& table, std::uint64_t seed) {
  add_option_rows(table, seed);
  add_cva_row(table, seed);
}

}  // namespace certa::cli
