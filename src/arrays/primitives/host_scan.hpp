// The host's loops for scans. They keep the order of scan_tasks.hpp.
#pragma once

#include "arrays/primitives/scan_tasks.hpp"
#include "cpu/vectorised.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

/// Whether each result of a contiguous run equals the step from the one before. That settles its check, in a loop with
/// no branch. Single precision was rounded between the steps.
template <class T>
bool follows_exactly(const ScanLevel<T>& level, std::int64_t index, const typename ScanLevel<T>::Run& run) {
  if constexpr (std::is_same_v<T, float> || is_complex_type<T>) {
    return false;
  } else {
    const T* const x = level.x + run.start;
    const Scanned<T>* const y = level.y + run.start + level.shift;
    std::int64_t misses = 0;
    for (int k = 1; k < run.count; ++k) {
      misses += y[k] == level.combine(y[k - 1], x[k]) ? 0 : 1;
    }
    return misses == 0 && run.count > 0 && y[0] == level.combine(level.carry_at(index), x[0]);
  }
}

/// Runs of contiguous lines. Each branch knows whether it stores, so the one for totals is stripped to the additions.
template <class T>
void scan_along(const ScanLevel<T>& given, Scan operation, std::int64_t begin, std::int64_t end) {
  ScanLevel<T> level = given;
  level.operation = operation;
  level.lines.inner = 1;
  if (level.y == nullptr) {
    for (std::int64_t index = begin; index < end; ++index) {
      level(index);
    }
    return;
  }
  for (std::int64_t index = begin; index < end; ++index) {
    const auto run = level.run_at(index);
    level.walk(
        index, run, [&](int k) { return level.x[run.start + k]; },
        [&](int k, Scanned<T> value) { level.y[run.start + k + level.shift] = value; });
    if (level.checks && !follows_exactly(level, index, run)) {
      level.check_run(index, run);
    }
  }
}

/// Runs of other lines, which lie side by side. Their rows are copied whole, as a walk down rows that are a power of
/// two apart would find none of them in the cache.
template <class T>
void scan_across(const ScanLevel<T>& given, Scan operation, std::int64_t begin, std::int64_t end) {
  constexpr int max_runs = 32;
  ScanLevel<T> level = given;
  level.operation = operation;
  const std::int64_t inner = level.lines.inner;
  T items[run_length][max_runs];
  Scanned<T> results[run_length][max_runs];
  for (std::int64_t first = begin; first < end;) {
    const auto run = level.run_at(first);
    const int runs = static_cast<int>(std::min<std::int64_t>({max_runs, end - first, inner - first % inner}));
    for (int k = 0; k < run.count; ++k) {
      std::copy_n(level.x + run.start + k * inner, runs, items[k]);
    }
    for (int i = 0; i < runs; ++i) {
      level.walk(
          first + i, {run.start + i, run.count, run.is_first}, [&](int k) { return items[k][i]; },
          [&](int k, Scanned<T> value) { results[k][i] = value; });
    }
    for (int k = 0; level.y != nullptr && k < run.count; ++k) {
      Scanned<T>* const row = level.y + run.start + (k + level.shift) * inner;
      std::copy_n(results[k], runs, row);
      for (int i = 0; level.checks && i < runs; ++i) {
        level.check_step(k == 0 ? level.carry_at(first + i) : widen(results[k - 1][i]), items[k][i], row[i]);
      }
    }
    first += runs;
  }
}

template <class T>
void scan_on_host(const runtime::Queue& queue, const ScanLevel<T>& level) {
  queue.for_ranges(level.lines.count() * level.runs, 2 * run_length, [&](std::int64_t begin, std::int64_t end) {
    cpu::vectorised([&] {
      cpu::with_constant<Scan::sum>(level.operation, [&](Scan operation) {
        level.lines.inner == 1 ? scan_along(level, operation, begin, end) : scan_across(level, operation, begin, end);
      });
    });
  });
}

template <class T>
std::uint64_t imbalance_on_host(const runtime::Queue& queue, const CheckScanned<T>& check, std::int64_t size) {
  std::atomic<std::uint64_t> imbalance = 0;
  queue.for_ranges(size, 1, [&](std::int64_t begin, std::int64_t end) {
    cpu::vectorised([&] {
      std::uint64_t sum = 0;
      for (std::int64_t i = begin; i < end; ++i) {
        sum += checksum_of(check.y[i]);
      }
      for (std::int64_t i = begin; i < std::min(end, check.runs); ++i) {
        sum -= check.checksums[i];
      }
      imbalance += sum;
    });
  });
  return imbalance;
}

}  // namespace certa::arrays::primitives
