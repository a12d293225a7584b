// The order of a scan, which depends on the shape alone. A line is cut into runs. The runs' totals are scanned as the
// next level's line, and each run then goes on in turn from its carry.
#pragma once

#include "arrays/primitives/numbers.hpp"
#include "certa/primitives.hpp"

namespace certa::arrays::primitives {

inline constexpr int run_length = 32;

template <class T>
using Scanned = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;

struct ScanFindings {
  std::uint64_t failures;
  std::uint64_t inconclusive;
  std::uint64_t overflows;
  /// Runs in which a floating-point sum or product may have overflowed or underflowed.
  std::uint64_t near_range_limit;
  /// Each level's last run counts one.
  std::uint64_t finished;
};

template <class T>
struct ScanLevel {
  using Number = Wide<T>;
  using Out = Scanned<T>;
  Scan operation;
  Number identity;
  Lines lines;
  /// 1 for an exclusive scan, which is an inclusive one stored a place later.
  int shift;
  std::int64_t runs;
  const T* x;
  /// Null while the totals are being made.
  Out* y;
  /// Both null if a line is one run.
  Number* totals;
  const Number* carries;
  bool checks;
  /// Totals may wrap although no result does.
  bool minds_overflow;
  ScanFindings* findings;
  /// One for each run's results, if they are checked.
  std::uint64_t* checksums = nullptr;

  struct Run {
    std::int64_t start;
    int count;
    bool is_first;
  };

  CERTA_INLINE Run run_at(std::int64_t index) const {
    const std::int64_t across = lines.inner == 1 ? index : index / lines.inner;
    const std::int64_t outer = lines.outer == 1 ? 0 : across / runs;
    const std::int64_t first = (across - outer * runs) * run_length;
    const std::int64_t left = lines.length - shift - first;
    return {(outer * lines.length + first) * lines.inner + index - across * lines.inner,
            static_cast<int>(left < run_length ? left : run_length), first == 0};
  }

  CERTA_INLINE Number carry_at(std::int64_t index) const {
    return y != nullptr && carries != nullptr ? carries[index] : identity;
  }

  /// Integers wrap.
  CERTA_INLINE Number combine(Number a, Number b) const {
    if constexpr (!is_complex_type<T>) {
      if (operation >= Scan::min) {
        return is_nan(b) || (operation == Scan::min ? b < a : b > a) ? b : a;
      }
    }
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, Number>;
    return static_cast<Number>(operation == Scan::sum ? Wrapping(a) + Wrapping(b) : Wrapping(a) * Wrapping(b));
  }

  /// What rounding errors grow with in a sum, and in a product how far from 1 it can get, in binades.
  CERTA_INLINE double reach_of(Number item) const {
    const double size = magnitude(item);
    if (operation == Scan::sum || size == 0) {
      return size;
    }
    return fabs(static_cast<int>(same_bits<std::uint64_t>(size) >> 52) - 1023.0) + 2;
  }

  /// Items with less reach in all stay well within the range of doubles, however they are grouped.
  CERTA_INLINE double reach_limit() const { return operation == Scan::sum ? 0x1p1023 : 960; }

  /// A difference of `found` from `expected`, unless `is_in_range` is false and overflow or underflow may explain it.
  CERTA_INLINE void judge(Number found, Number expected, double bound, bool is_in_range) const {
    if constexpr (!std::is_integral_v<T>) {
      if (operation < Scan::min && !is_in_range) {
        math::atomic_increment(findings->inconclusive);
        return;
      }
      if (operation < Scan::min && magnitude(found - expected) <= bound) {
        return;
      }
    }
    math::atomic_increment(findings->failures);
  }

  /// A stored result follows from the one before it: exactly, unless both were rounded to single precision.
  CERTA_INLINE void check_step(Number before, T item, Out stored) const {
    if (const Number expected = combine(before, widen(item)); !is_same(widen(stored), expected)) {
      if constexpr (sizeof(Out) < sizeof(Number)) {
        constexpr Precision precision = precision_of<T>();
        const double size = magnitude(expected) + (operation == Scan::sum ? magnitude(before) : 0);
        judge(widen(stored), expected,
              8 * precision.unit_roundoff * size +
                  precision.smallest_normal * (1 + (operation == Scan::sum ? 0 : magnitude(widen(item)))),
              size < precision.largest);
      } else {
        math::atomic_increment(findings->failures);
      }
    }
  }

  /// `read(k)` and `write(k, value)` reach the run's elements.
  template <class Read, class Write>
  CERTA_INLINE void walk(std::int64_t index, const Run& run, const Read& read, const Write& write) const {
    const Number carry = carry_at(index);
    Number state = carry;
    double reach = 0;
    // The largest result. It shows what `reach` cannot: an overflow of single precision, or of a sum before a NaN.
    double peak = 0;
    bool overflows = false;
    std::uint64_t checksum = 0;
    for (int k = 0; k < run.count; ++k) {
      const Number item = widen(read(k));
      const Number next = combine(state, item);
      if constexpr (std::is_integral_v<T>) {
        overflows =
            overflows || (operation == Scan::sum ? ((state ^ next) & (item ^ next)) < 0
                                                 : operation == Scan::product && __int128{state} * item != next);
      } else if (operation < Scan::min) {
        reach += reach_of(item);
        if (operation == Scan::sum || !is_double_precision<T>) {
          peak = magnitude(next) > peak ? magnitude(next) : peak;
        }
      }
      state = next;
      if (y != nullptr) {
        const Out result = canonical(cast<Out>(state));
        write(k, result);
        checksum += checksum_of(result);
      }
    }
    if (y == nullptr) {
      totals[index] = state;
      return;
    }
    if (run.is_first && shift == 1) {
      y[run.start] = cast<Out>(identity);
      checksum += checksum_of(cast<Out>(identity));
    }
    if (checks) {
      checksums[index] = checksum;
    }
    if (overflows && minds_overflow) {
      math::atomic_increment(findings->overflows);
    }
    if constexpr (!std::is_integral_v<T>) {
      if (operation < Scan::min && (peak > precision_of<T>().largest / 4 || reach + reach_of(carry) >= reach_limit())) {
        math::atomic_increment(findings->near_range_limit);
      }
    }
    if (checks && totals != nullptr) {
      check_end(carry, totals[index], state, reach);
    }
    if (index + 1 == lines.count() * runs) {
      math::atomic_increment(findings->finished);
    }
  }

  /// The run ends where the level above, which is checked likewise, took it to end.
  CERTA_INLINE void check_end(Number carry, Number total, Number end, double reach) const {
    if (const Number expected = combine(carry, total); !is_same(end, expected)) {
      if constexpr (!std::is_integral_v<T>) {
        reach += reach_of(carry);
        judge(end, expected, 8 * run_length * epsilon * (operation == Scan::sum ? reach : magnitude(end)),
              reach < reach_limit());
      } else {
        math::atomic_increment(findings->failures);
      }
    }
  }

  CERTA_INLINE void check_run(std::int64_t index, const Run& run) const {
    Number before = carry_at(index);
    for (int k = 0; k < run.count; ++k) {
      const Out stored = y[run.start + (k + shift) * lines.inner];
      check_step(before, x[run.start + k * lines.inner], stored);
      before = widen(stored);
    }
  }

  CERTA_INLINE void operator()(std::int64_t index) const {
    const Run run = run_at(index);
    walk(
        index, run, [&](int k) { return x[run.start + k * lines.inner]; },
        [&](int k, Out value) { y[run.start + (k + shift) * lines.inner] = value; });
    if (checks && y != nullptr) {
      check_run(index, run);
    }
  }
};

/// A later pass, so that it sees what is in memory and not what a cache holds.
template <class T>
struct CheckScanned {
  struct Value {
    std::uint64_t imbalance;

    CERTA_INLINE void merge(const Value& other) { imbalance += other.imbalance; }
  };
  const Scanned<T>* y;
  const std::uint64_t* checksums;
  std::int64_t runs;

  CERTA_INLINE Value operator()(std::int64_t i) const { return {checksum_of(y[i]) - (i < runs ? checksums[i] : 0)}; }
};

inline constexpr int staged_scan_threads = 64;

}  // namespace certa::arrays::primitives
