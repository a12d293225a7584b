// The host's loops for minima and maxima, in forms that the compiler vectorises.
#pragma once

#include <utility>

#include "arrays/primitives/folds.hpp"
#include "cpu/vectorised.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

/// For each of `width` columns, its extreme and the first of the rows that has it.
template <class T>
void lead_columns(const Extreme<T> fold, std::int64_t element, std::int64_t stride, int rows, int width,
                  T* __restrict leaders, Bits<T>* __restrict leading_rows) {
  std::copy_n(fold.x + element, width, leaders);
  std::fill_n(leading_rows, width, 0);
  cpu::with_constant<true>(fold.is_least, [&](bool is_least) {
    for (int row = 1; row < rows; ++row) {
      const T* const x = fold.x + element + row * stride;
      for (int column = 0; column < width; ++column) {
        const T leader = leaders[column];
        const bool stays = is_nan(leader) | (is_least ? x[column] >= leader : x[column] <= leader);
        // A select that may keep the old value would become a masked store, which is slow.
        const Bits<T> kept = stays ? ~Bits<T>{0} : 0;
        leading_rows[column] = (leading_rows[column] & kept) | (row & ~kept);
        leaders[column] = same_bits<T>((same_bits<Bits<T>>(leader) & kept) | (same_bits<Bits<T>>(x[column]) & ~kept));
      }
    }
  });
}

/// Whether plain comparisons show that the check holds, as they do unless there is a NaN. `best_of(i)` is the answer
/// for `x[i]`, and `ahead_of(i)` the answer's position less its own.
template <class T, class Best, class Ahead>
bool all_settled(bool is_least, const T* x, std::int64_t count, const Best& best_of, const Ahead& ahead_of) {
  Bits<T> settled = 0;
  cpu::with_constant<true>(is_least, [&](bool constant) {
    for (std::int64_t i = 0; i < count; ++i) {
      const T best = best_of(i);
      const auto ahead = ahead_of(i);
      const bool loses = constant ? x[i] > best : x[i] < best;
      settled += (loses & (ahead != 0)) | ((x[i] == best) & (ahead <= 0)) ? 1 : 0;
    }
  });
  return std::cmp_equal(settled, count);
}

/// Compares the elements from `element` to `end`, or to the end of their row if that comes first. Returns where it
/// stopped.
template <class T>
std::int64_t compare_row(const CheckExtreme<T>& check, std::int64_t element, std::int64_t end, bool& settled) {
  const Lines& lines = check.lines;
  const std::int64_t row = element / lines.inner;
  const std::int64_t line = row / lines.length * lines.inner + element % lines.inner;
  const std::int64_t position = row % lines.length;
  const T* const x = check.done.x + element;
  const T* const values = check.values + line;
  const std::int64_t* const positions = check.done.positions + line;
  if (lines.inner > 1) {
    const std::int64_t count = std::min(end - element, lines.inner - element % lines.inner);
    settled = all_settled(
        check.done.is_least, x, count, [=](std::int64_t i) { return values[i]; },
        [=](std::int64_t i) { return positions[i] - position; });
    return element + count;
  }
  // Along a line, only the side of the answer that an element is on matters.
  const std::int64_t count = std::min(end - element, lines.length - position);
  const std::int64_t before = std::clamp<std::int64_t>(*positions, position, position + count) - position;
  const std::int64_t after = before + (*positions == position + before && before < count ? 1 : 0);
  const auto settles = [&, best = *values](std::int64_t from, std::int64_t to, int ahead) {
    return all_settled(
        check.done.is_least, x + from, to - from, [=](std::int64_t) { return best; },
        [=](std::int64_t) { return ahead; });
  };
  settled = settles(0, before, 1) && settles(before, after, 0) && settles(after, count, -1);
  return element + count;
}

template <class T>
Judgement check_on_host(const runtime::Queue& queue, const CheckExtreme<T>& check) {
  std::atomic<bool> fails = false;
  queue.for_ranges(check.lines.size(), 1, [&](std::int64_t element, std::int64_t end) {
    cpu::vectorised([&] {
      while (element < end) {
        bool settled = false;
        const std::int64_t next = compare_row(check, element, end, settled);
        for (; !settled && element < next; ++element) {
          if (check(element).worst != 0) {
            fails = true;
          }
        }
        element = next;
      }
    });
  });
  return Judgement::exact(!fails);
}

}  // namespace certa::arrays::primitives
