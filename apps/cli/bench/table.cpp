#include "cli/bench/table.hpp"

#include <fmt/core.h>

namespace certa::cli {
namespace {

constexpr const char* layout = "{:<34} {:>8} {:>9} {:>9}  {:<28} {:>8}  {}\n";

ContextOptions without_checks(ContextOptions options) {
  options.check = Check::off;
  return options;
}

std::string milliseconds(double seconds) {
  return fmt::format(fmt::runtime(seconds < 0.1 ? "{:#.3g}" : "{:.0f}"), 1e3 * seconds);
}

}  // namespace

Table::Table(const ContextOptions& options, std::int64_t shrink)
    : checked_(options), unchecked_(without_checks(options)), shrink_(shrink) {
  rates_ = measure_rates(*this);
  fmt::print(
      "Floors: memory {:.0f} GB/s, link {:.0f} GB/s, FP64 {:.0f} GFLOP/s. Times are medians in milliseconds.\n\n",
      1e-9 * rates_.memory_bytes, 1e-9 * rates_.link_bytes, 1e-9 * rates_.fp64_operations);
  fmt::print(layout, "Work", "certa", "Unchecked", "Baseline", "", "Floor", "");
}

std::function<void()> Table::bare(Work work) {
  return [this, work = std::move(work)] {
    const runtime::Queue queue(unchecked_.executor(), unchecked_.device(), "bench");
    work(queue);
    queue.wait();
  };
}

std::vector<double> Table::time(const std::vector<std::function<void()>>& contenders) const {
  return race(contenders, {.rounds = 5, .seconds = std::min(16 / static_cast<double>(shrink_), 1.0)});
}

void Table::compare(std::string work, const std::function<void(Context&)>& call, std::string baseline_name,
                    const std::function<void()>& baseline, NamedTime floor) {
  const std::vector<double> times = time({[&] { call(checked_); }, [&] { call(unchecked_); }, baseline});
  add({std::move(work), times[0], times[1], {std::move(baseline_name), times[2]}, std::move(floor)});
}

void Table::add(const TableRow& row) {
  fmt::print(layout, row.work, milliseconds(row.seconds),
             row.unchecked_seconds ? milliseconds(*row.unchecked_seconds) : "", milliseconds(row.baseline.seconds),
             row.baseline.name, milliseconds(row.floor.seconds), row.floor.name);
  std::fflush(stdout);
  rows_.push_back({{"name", row.work},
                   {"seconds", row.seconds},
                   {"unchecked_seconds", row.unchecked_seconds ? Json(*row.unchecked_seconds) : Json()},
                   {"baseline", row.baseline.name},
                   {"baseline_seconds", row.baseline.seconds},
                   {"floor", row.floor.name},
                   {"floor_seconds", row.floor.seconds}});
}

Json Table::result() const {
  return {{"memory_bytes_per_second", rates_.memory_bytes},
          {"link_bytes_per_second", rates_.link_bytes},
          {"fp64_operations_per_second", rates_.fp64_operations},
          {"benchmarks", rows_}};
}

}  // namespace certa::cli
