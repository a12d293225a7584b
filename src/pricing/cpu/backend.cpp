// Prices a batch on the CPU's threads, in the two passes of batch.hpp: the fast pass, and then the rows that it
// deferred, family by family.
#include "pricing/backend.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/checksum.hpp"
#include "pricing/cpu/solvers.hpp"

namespace certa::pricing {
namespace {

/// A task is what one thread takes at a time. These sizes make it tens of microseconds long, which hides the cost of
/// handing it out. A row that has no closed form takes that long by itself.
constexpr std::int64_t fast_rows_per_task = 2048;
constexpr std::int64_t closed_forms_per_task = 256;

class CpuPricer {
 public:
  CpuPricer(const runtime::Queue& queue, const Batch& batch) : queue_(queue), batch_(batch) {}

  BatchSummary run() {
    if (batch_.request.wants_only_prices()) {
      run_fast_pass();
    }
    if (!summary_.covers(batch_)) {
      const RowLists lists = list_deferred_rows();
      for (int family = 0; family < family_count; ++family) {
        solve_family(static_cast<Family>(family), lists[family]);
      }
    }
    verify_results(queue_, batch_);
    return summary_;
  }

 private:
  using RowLists = std::array<std::vector<std::int64_t>, family_count>;

  /// Runs `task(begin, count)` over all items below `total`, and gathers the summaries that it returns. Progress is
  /// reported after each slice (Queue::for_slices), in finished rows of the whole book.
  void run_tasks(std::int64_t total, std::int64_t items_per_task, runtime::Slicing slicing,
                 const std::function<BatchSummary(std::int64_t, std::int64_t)>& task) {
    slicing.reports_progress = false;
    queue_.for_slices(total, slicing, [&](std::int64_t first, std::int64_t count) {
      std::vector<BatchSummary> summaries((count + items_per_task - 1) / items_per_task);
      queue_.parallel_for(std::ssize(summaries), [&](std::int64_t i) {
        const std::int64_t offset = i * items_per_task;
        summaries[i] = task(first + offset, std::min(items_per_task, count - offset));
      });
      for (const BatchSummary& summary : summaries) {
        summary_.merge(summary);
      }
      queue_.executor().report_progress(queue_.operation(), static_cast<std::int64_t>(summary_.finished_rows),
                                        batch_.rows);
    });
  }

  /// That of some rows' results. It is taken while they are still in the cache.
  std::uint64_t checksum_in_memory(std::int64_t begin, std::int64_t count) const {
    std::uint64_t sum = 0;
    batch_.for_each_result([&](const void* data, std::int64_t item_bytes) {
      sum += cpu::checksum(data, begin * item_bytes, (begin + count) * item_bytes);
    });
    return sum;
  }

  void run_fast_pass() {
    run_tasks(batch_.rows, fast_rows_per_task, {.first = 1 << 18, .largest = 1 << 26},
              [&](std::int64_t begin, std::int64_t count) {
                BatchSummary summary{};
                summary.finished_rows = run_fast_pass_on_cpu(batch_.slice(begin, count));
                if (batch_.request.checks) {
                  const std::uint64_t checksum = checksum_in_memory(begin, count);
                  run_fast_pass_on_cpu(batch_.slice(begin, count));
                  summary.check = runtime::CheckResult::exact(checksum_in_memory(begin, count) == checksum);
                  batch_.balance.add(checksum);
                }
                return summary;
              });
  }

  RowLists list_deferred_rows() const {
    constexpr std::int64_t rows_between_polls = 1 << 16;
    const bool had_fast_pass = batch_.request.wants_only_prices();
    RowLists lists;
    for (std::int64_t row = 0; row < batch_.rows; ++row) {
      if (row % rows_between_polls == 0) {
        queue_.throw_if_cancelled();
      }
      if (!had_fast_pass || batch_.status[row] == deferred_status) {
        lists[index_of(batch_.family(row))].push_back(row);
      }
    }
    return lists;
  }

  void solve_family(Family family, std::span<const std::int64_t> rows) {
    constexpr std::int64_t first_tasks_per_thread = 4;
    const std::int64_t rows_per_task = has_closed_forms(family) ? closed_forms_per_task : 1;
    summary_.deferred_rows[index_of(family)] = rows.size();
    run_tasks(std::ssize(rows), rows_per_task,
              {.first = first_tasks_per_thread * rows_per_task * queue_.threads(), .largest = 1 << 16},
              [&](std::int64_t begin, std::int64_t count) { return solve_rows(rows.subspan(begin, count)); });
  }

  BatchSummary solve_rows(std::span<const std::int64_t> rows) const {
    BatchSummary summary{};
    // The fast pass has counted whatever it left in a deferred row.
    const bool replaces = batch_.request.checks && batch_.request.wants_only_prices();
    std::uint64_t checksum = 0;
    for (const std::int64_t row : rows) {
      const Solution solution = solve_on_cpu(batch_.option(row), batch_.request);
      checksum += batch_.checksum_of(row, solution) - (replaces ? checksum_in_memory(row, 1) : 0);
      batch_.store(row, solution);
      ++summary.finished_rows;
      if (solution.status != PriceStatus::ok) {
        ++summary.rows_by_status[static_cast<int>(solution.status)];
        ++summary.rows_not_ok;
      }
      summary.check.merge(solution.check);
    }
    batch_.balance.add(checksum);
    return summary;
  }

  const runtime::Queue& queue_;
  const Batch& batch_;
  BatchSummary summary_{};
};

BatchSummary solve_batch_on_cpu(const runtime::Queue& queue, const Batch& batch, runtime::Inputs /*location*/) {
  return CpuPricer(queue, batch).run();
}

}  // namespace

const Backend cpu_backend{.solve = solve_batch_on_cpu, .check_name = "every row solved twice, and no-arbitrage limits"};

}  // namespace certa::pricing
