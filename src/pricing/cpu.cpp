#include <algorithm>
#include <vector>

#include "cpu/thread_pool.hpp"
#include "math/one_thread.hpp"
#include "pricing/backends.hpp"
#include "pricing/solve.hpp"
#include "runtime/queue.hpp"

namespace certa::pricing {
namespace {

/// Calls `work(begin, count, tally)` on runs of `length` items.
void in_runs(int threads, std::int64_t count, std::int64_t length, Tally& total,
             const std::function<void(std::int64_t, std::int64_t, Tally&)>& work) {
  std::vector<Tally> tallies((count + length - 1) / length);
  cpu::parallel_for(threads, std::ssize(tallies), [&](std::int64_t task) {
    Tally tally{};
    work(task * length, std::min(length, count - task * length), tally);
    tallies[task] = tally;
  });
  for (const Tally& tally : tallies) {
    total.add(tally);
  }
}

void solve_pending(runtime::Executor& executor, const Batch& batch, Tally& total) {
  std::array<std::vector<std::int64_t>, families> lists;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    if (batch.status[row] == pending) {
      lists[family_of(static_cast<Contract>(batch.contract[row]), batch.input(field::fixings, row))].push_back(row);
    }
  }
  for (int family = 0; family < families; ++family) {
    const std::int64_t length = has_closed_forms(family) ? 256 : 1;
    const auto solve_slice = [&](std::int64_t first, std::int64_t count) {
      in_runs(executor.threads(), count, length, total, [&](std::int64_t begin, std::int64_t rows, Tally& tally) {
        for (const std::int64_t row : std::span(lists[family]).subspan(first + begin, rows)) {
          const Solution solution = solve_on_cpu(batch.option(row), batch.request);
          batch.record(row, solution);
          ++tally.finished;
          ++tally.statuses[static_cast<int>(solution.status)];
          tally.worst = std::max(tally.worst, solution.excess);
        }
      });
      executor.report_progress("price", static_cast<std::int64_t>(total.finished), batch.rows);
    };
    total.left[family] = lists[family].size();
    runtime::Queue(executor, Device::cpu(), "price")
        .for_slices(std::ssize(lists[family]), {4 * length * executor.threads(), 1 << 16, false}, solve_slice);
  }
}

}  // namespace

Solution solve_on_cpu(const Option& option, const Request& request) {
  switch (family_of(option.contract, option.fixings)) {
    case continuous_family: return solve(ByTableOrInversion{host_table()}, option, request);
    case fixings_family: {
      RecursionScratch scratch;
      return solve(ByTableOrRecursion<math::OneThread>{host_table(), &scratch}, option, request);
    }
    case american_family: return solve(ByBoundaryOnCpu{}, option, request);
    case heston_family: return solve(ByFourier{}, option, request);
    default: return solve(ByFormula{}, option, request);
  }
}

Tally price_on_cpu(runtime::Executor& executor, const Batch& batch) {
  Tally total{};
  if (batch.request.is_plain()) {
    runtime::Queue(executor, Device::cpu(), "price")
        .for_slices(batch.rows, {1 << 18, 1 << 26, false}, [&](std::int64_t first, std::int64_t count) {
          in_runs(executor.threads(), count, 2048, total, [&](std::int64_t begin, std::int64_t rows, Tally& tally) {
            tally = price_fast_on_cpu(batch.slice(first + begin, rows));
          });
          executor.report_progress("price", static_cast<std::int64_t>(total.finished), batch.rows);
        });
  } else {
    std::fill_n(batch.status, batch.rows, pending);
  }
  if (static_cast<std::int64_t>(total.finished) < batch.rows) {
    solve_pending(executor, batch, total);
  }
  return total;
}

}  // namespace certa::pricing
