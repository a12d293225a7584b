// The benchmark table: each headline workload beside a baseline and a floor.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "cli/bench/timing.hpp"
#include "cli/command.hpp"
#include "runtime/queue.hpp"

namespace certa::cli {

struct NamedTime {
  std::string name;
  double seconds;
};

struct TableRow {
  std::string work;
  double seconds;
  std::optional<double> unchecked_seconds;
  NamedTime baseline;
  NamedTime floor;
};

/// What a device could do at best, a second.
struct Rates {
  double memory_bytes;
  /// Between the host and a GPU. On the CPU it is the memory's.
  double link_bytes;
  double fp64_operations;
};

class Table {
 public:
  /// Each workload does 1 / `shrink` of its full work.
  Table(const ContextOptions& options, std::int64_t shrink);

  Context& context() { return checked_; }
  bool on_gpu() const { return checked_.device().is_cuda(); }
  std::int64_t shrink() const { return shrink_; }
  std::int64_t shrunk(std::int64_t full) const { return std::max<std::int64_t>(full / shrink_, 1); }

  NamedTime memory_floor(double bytes) const { return {"memory", bytes / rates_.memory_bytes}; }
  NamedTime link_floor(double bytes) const { return {on_gpu() ? "link" : "memory", bytes / rates_.link_bytes}; }
  NamedTime arithmetic_floor(double operations) const { return {"FP64", operations / rates_.fp64_operations}; }

  using Work = std::function<void(const runtime::Queue&)>;
  /// A call that does `work` on the device and waits for it.
  std::function<void()> bare(Work work);
  /// `race`, for as long as this size deserves.
  std::vector<double> time(const std::vector<std::function<void()>>& contenders) const;
  /// Times `call` with and without checks, in turn with the baseline.
  void compare(std::string work, const std::function<void(Context&)>& call, std::string baseline_name,
               const std::function<void()>& baseline, NamedTime floor);
  void add(const TableRow& row);

  Json result() const;

 private:
  Context checked_;
  Context unchecked_;
  std::int64_t shrink_;
  Rates rates_{};
  Json rows_ = Json::array();
};

Rates measure_rates(Table& table);
/// The vendor's product of two square matrices, into memory that it already has.
std::function<void()> bare_product(Table& table, const Array& a, const Array& b);

void add_finance_rows(Table& table, std::uint64_t seed);
void add_array_rows(Table& table);
void add_mersenne_row(Table& table);

}  // namespace certa::cli
