#include <algorithm>
#include <vector>

#include "core/parallel.hpp"
#include "pricing/backends.hpp"

namespace certa::pricing {
namespace {

constexpr std::int64_t rows_per_task = 2048;

void price_fast(int threads, const Batch& batch, Tally& total) {
  std::vector<Tally> tallies((batch.rows + rows_per_task - 1) / rows_per_task);
  core::parallel_for(threads, std::ssize(tallies), [&](std::int64_t task) {
    const std::int64_t begin = task * rows_per_task;
    tallies[task] = price_fast_on_cpu(batch.slice(begin, std::min(rows_per_task, batch.rows - begin)));
  });
  for (const Tally& tally : tallies) {
    total.add(tally);
  }
}

void price_marked(core::Executor& executor, const Batch& batch, Tally& total) {
  std::vector<std::int64_t> marked;
  for (std::int64_t i = 0; i < batch.rows; ++i) {
    if (batch.fate[i] == Fate::needs_general_method) {
      marked.push_back(i);
    }
  }
  const auto run = [&](std::int64_t begin, std::int64_t count) {
    std::vector<Recorded> results(count);
    core::parallel_for(executor.threads(), count,
                       [&](std::int64_t i) { results[i] = record_general(batch, marked[begin + i]); });
    for (const Recorded& result : results) {
      ++total.finished;
      total.inaccurate += result.fate == Fate::tolerance_not_met ? 1 : 0;
      total.worst = std::max(total.worst, result.ratio);
    }
  };
  executor.for_slices("price by the general method", std::ssize(marked), {8L * executor.threads(), 1 << 16}, run);
}

}  // namespace

Tally price_on_cpu(core::Executor& executor, const Batch& batch) {
  Tally total{};
  executor.for_slices("price", batch.rows, {1 << 18, 1 << 26}, [&](std::int64_t begin, std::int64_t count) {
    price_fast(executor.threads(), batch.slice(begin, count), total);
  });
  if (total.generalised > 0) {
    price_marked(executor, batch, total);
  }
  return total;
}

}  // namespace certa::pricing
