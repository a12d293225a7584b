// One level of a scan (a running sum, product, minimum or maximum), with its checks. It scans every line, which is the
// elements along the chosen axis (math/axis_layout.hpp).
//
// A line is cut into runs of 32 elements, and each run is scanned from its carry: the total of all that comes before
// it. The runs' totals form the lines of the level above, which is scanned in the same way. A run's carry is that
// level's result for the run before, or that level's own carry where one of its runs begins. This order depends on the
// array's shape alone, so floating-point results have the same bits on every device and on any number of threads.
//
// In general a level takes two passes, one for the totals and one for the results. For contiguous lines a GPU does all
// the levels in one (cuda/scan_in_one_pass.cuh).
//
// There are three checks. Each stored result must follow from the one before it (`check_step`). Each run must end at
// its carry combined with its total, which is where the level above took it to end (`check_end`). And the second
// pass takes the checksums of what it loads and stores (runtime/seal.hpp).
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "arrays/primitives/common/numbers.hpp"
#include "certa/primitives.hpp"
#include "math/axis_layout.hpp"
#include "math/checksum_from.hpp"

namespace certa::arrays::primitives {

inline constexpr int log2_run_length = 5;
inline constexpr int run_length = 1 << log2_run_length;

CERTA_INLINE std::int64_t runs_to_cover(std::int64_t items) { return (items + run_length - 1) / run_length; }

/// A minimum or a maximum only selects elements, so it neither rounds nor overflows.
CERTA_INLINE bool only_selects(Scan operation) { return operation == Scan::min || operation == Scan::max; }

/// What all the levels of a scan record, in memory of the device that starts as zeros.
struct ScanStatus {
  /// The flags, and any doubts of the checks.
  FlaggedCheck found;
  /// The steps and the ends of runs that failed their checks.
  Violations mismatches;
  /// The last run of each level adds one, which shows that the work reached the end of the array.
  std::uint64_t levels_completed;
  /// It is 1 if a warp waited in vain for the total of an earlier one.
  std::uint64_t has_given_up;
};

/// Up to `run_length` successive elements of a line.
struct Run {
  /// The index of its first element in the array.
  std::int64_t start;
  int count;
  /// Its place in the shape (outer, runs_per_line, inner), on the first two axes.
  std::int64_t outer;
  std::int64_t place;
};

/// The checksums of the elements and the results of some runs.
struct RunChecksums {
  std::uint64_t loaded = 0;
  std::uint64_t stored = 0;
};

/// One pass of one level. As a task, it scans the run whose number it is given. Runs are numbered in the row-major
/// order of (outer, runs_per_line, inner), which is the layout of the level above.
template <class T>
struct ScanLevel {
  /// The running value is an int64, a double or a complex double, whatever the size of T.
  using Number = Wide<T>;
  using Output = TotalType<T>;

  Scan operation;
  Number identity;
  AxisLayout layout;
  /// 1 for an exclusive scan, which is an inclusive one that is stored a place later, and otherwise 0.
  int shift;
  std::int64_t runs_per_line = 0;
  const T* x;
  /// Null in the first pass, which stores only the totals.
  Output* y;
  /// Each run's total, followed by the level above's results, and then the same two arrays for that level and those
  /// above it. It is null if a line is a single run.
  Number* totals = nullptr;
  bool checks;
  /// False on the upper levels, where integer totals may wrap round although no result does.
  bool reports_integer_overflow;
  ScanStatus* status = nullptr;
  /// Where the second pass adds its checksums, if they are wanted.
  math::SharedSum loaded{};
  math::SharedSum stored{};

  /// Sets `runs_per_line`. An exclusive scan never reads a line's last element, and a line has at least one run.
  void cut_into_runs() { runs_per_line = (layout.length - shift - 1) / run_length + 1; }

  CERTA_INLINE std::int64_t runs() const { return layout.lines() * runs_per_line; }

  CERTA_INLINE Run run_at(std::int64_t number) const {
    // The most common layouts are spared the slow 64-bit divisions.
    const std::int64_t outer_and_run = layout.inner == 1 ? number : number / layout.inner;
    const std::int64_t outer = layout.outer == 1 ? 0 : outer_and_run / runs_per_line;
    const std::int64_t position = (outer_and_run - outer * runs_per_line) * run_length;
    const std::int64_t elements_left = layout.length - shift - position;
    return {.start = (outer * layout.length + position) * layout.inner + number - outer_and_run * layout.inner,
            .count = static_cast<int>(elements_left < run_length ? elements_left : run_length),
            .outer = outer,
            .place = position / run_length};
  }

  /// The value that a run's results start from.
  CERTA_INLINE Number carry_at(std::int64_t number, const Run& run) const {
    if (run.place == 0) {
      return identity;
    }
    const std::int64_t inner_place = number - (run.outer * runs_per_line + run.place) * layout.inner;
    const Number* upper = totals;
    std::int64_t length = runs_per_line;
    std::int64_t place = run.place;
    for (; place % run_length == 0; place /= run_length) {
      upper += 2 * layout.lines() * length;
      length = runs_to_cover(length);
    }
    return upper[layout.lines() * length + (run.outer * length + place - 1) * layout.inner + inner_place];
  }

  /// Integers wrap round, and NaN beats every number.
  CERTA_INLINE Number combine(Number a, Number b) const {
    if constexpr (!is_complex_type<T>) {
      if (only_selects(operation)) {
        const bool takes_b = is_nan(b) || (operation == Scan::min ? b < a : b > a);
        return takes_b ? b : a;
      }
    }
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, Number>;
    return static_cast<Number>(operation == Scan::sum ? Wrapping(a) + Wrapping(b) : Wrapping(a) * Wrapping(b));
  }

  /// Whether the integer `result` of `combine(a, b)` has wrapped round.
  CERTA_INLINE bool has_wrapped(Number a, Number b, Number result) const {
    if (operation == Scan::sum) {
      // A sum has wrapped if its sign is that of neither term.
      return ((a ^ result) & (b ^ result)) < 0;
    }
    return operation == Scan::product && __int128{a} * b != result;
  }

  /// The reach of a floating-point item bounds how far it can move a running result. For a sum it is the item's
  /// magnitude, and for a product a number of binades (powers of two), about |log2 |item||. Added up over items, it
  /// bounds every partial result, however the items are grouped.
  CERTA_INLINE double reach_of(Number item) const {
    constexpr int fraction_bits = 52;
    constexpr double exponent_bias = 1023;
    // One binade is for the fraction, and one because the magnitude of a complex number is not its modulus.
    constexpr double spare_binades = 2;
    const double size = magnitude(item);
    if (operation == Scan::sum || size == 0) {
      return size;
    }
    const int biased_exponent = static_cast<int>(same_bits<std::uint64_t>(size) >> fraction_bits);
    return fabs(biased_exponent - exponent_bias) + spare_binades;
  }

  /// Items with less reach than this, all together, stay within the range of normal doubles.
  CERTA_INLINE double max_reach() const {
    // Normal doubles extend 1022 binades below 1 and 1024 above it, so this leaves a margin.
    constexpr double safe_binades = 960;
    return operation == Scan::sum ? precision_of<double>().largest : safe_binades;
  }

  /// Asks for extended exponents if a run that starts from `carry` may have left the range of doubles. `reach` is the
  /// sum of `reach_of` over its items. `peak`, its largest result, shows what that cannot: an overflow of single
  /// precision, or of a sum before a NaN.
  CERTA_INLINE void watch_range(Number carry, double reach, double peak) const {
    constexpr double max_safe_peak = precision_of<T>().largest / 4;
    if (!only_selects(operation) && (peak > max_safe_peak || reach + reach_of(carry) >= max_reach())) {
      status->found.raise_atomically(Flag::needs_wider_range);
    }
  }

  CERTA_INLINE void record_failure() const { math::atomic_increment(status->mismatches.count); }

  /// Judges two floating-point values that are not equal, by a `bound` on their rounding errors that holds only if the
  /// values were in range. Otherwise it records a doubt. scan.cpp discards the doubts if it repeats the scan with
  /// extended exponents, so those that remain have two causes: NaN in a sum, and a product that fades to zero.
  CERTA_INLINE void judge_difference(Number found, Number expected, double bound, bool is_in_range) const {
    if (!only_selects(operation) && !is_in_range) {
      status->found.check.record(operation == Scan::sum ? Doubt::non_finite_input : Doubt::underflow);
      return;
    }
    if (!only_selects(operation) && magnitude(found - expected) <= bound) {
      return;
    }
    record_failure();
  }

  /// A stored result must follow from the one before it: exactly, unless both were rounded to single precision.
  CERTA_INLINE void check_step(Number before, T item, Output stored) const {
    const Number expected = combine(before, widen(item));
    if (is_same_value(widen(stored), expected)) {
      return;
    }
    if constexpr (sizeof(Output) < sizeof(Number)) {
      constexpr Precision precision = precision_of<T>();
      constexpr double allowed_roundoffs = 8;
      const bool is_sum = operation == Scan::sum;
      const double size = magnitude(expected) + (is_sum ? magnitude(before) : 0);
      // Either result may have underflowed when it was rounded, and a product multiplies the first error by the item.
      const double bound = allowed_roundoffs * precision.unit_roundoff * size +
                           precision.smallest_normal * (1 + (is_sum ? 0 : magnitude(widen(item))));
      judge_difference(widen(stored), expected, bound, size < precision.largest);
    } else {
      record_failure();
    }
  }

  /// `end` is the run's last running value. It and `carry` combined with `total` group the same items differently, so
  /// they must agree within the rounding errors of one run. `reach` is the sum of `reach_of` over the run's items.
  CERTA_INLINE void check_end(Number carry, Number total, Number end, double reach) const {
    const Number expected = combine(carry, total);
    if (is_same_value(end, expected)) {
      return;
    }
    if constexpr (std::is_integral_v<T>) {
      record_failure();
    } else {
      constexpr double relative_bound = 8 * run_length * epsilon;
      reach += reach_of(carry);
      const double bound = relative_bound * (operation == Scan::sum ? reach : magnitude(end));
      judge_difference(end, expected, bound, reach < max_reach());
    }
  }

  /// `read(k)` returns the run's kth element, so that each device can stage them as it likes.
  template <class Read>
  CERTA_INLINE Number total_of(const Run& run, const Read& read) const {
    Number total = identity;
    for (int k = 0; k < run.count; ++k) {
      total = combine(total, widen(read(k)));
    }
    return total;
  }

  /// Scans one run from its carry, and does all the checks but `check_step`. `write(k, result)` stores its kth result.
  /// The caller passes `sums` to `deposit` afterwards.
  template <class Read, class Write>
  CERTA_INLINE void scan_run(const Run& run, Number carry, Number total, const Read& read, const Write& write,
                             RunChecksums& sums) const {
    Number state = carry;
    double reach = 0;
    double peak = 0;
    bool overflows = false;
    math::ChecksumFrom<T> of_elements(run.start, sums.loaded);
    math::ChecksumFrom<Output> of_results(run.start + shift * layout.inner, sums.stored);
    CERTA_UNROLL_ON_GPU(16)
    for (int k = 0; k < run.count; ++k) {
      const T element = read(k);
      const Number item = widen(element);
      const Number next = combine(state, item);
      if constexpr (std::is_integral_v<T>) {
        overflows = overflows || has_wrapped(state, item, next);
      } else if (!only_selects(operation)) {
        reach += reach_of(item);
        if (operation == Scan::sum || !is_double_precision<T>) {
          // Written as a conditional expression, this becomes a mispredicted branch with GCC 15.
          peak = std::max(peak, magnitude(next));
        }
      }
      state = next;
      const Output result = canonical(cast<Output>(state));
      write(k, result);
      of_elements.add(element, k * layout.inner);
      of_results.add(result, k * layout.inner);
    }
    sums = {.loaded = of_elements.sum(), .stored = of_results.sum()};

    if (run.place == 0 && shift == 1) {
      y[run.start] = cast<Output>(identity);
      sums.stored += math::checksum_term(cast<Output>(identity), run.start);
    }
    if (overflows && reports_integer_overflow) {
      status->found.raise_atomically(Flag::integer_overflow);
    }
    if constexpr (!std::is_integral_v<T>) {
      watch_range(carry, reach, peak);
    }
    if (checks && runs_per_line > 1) {
      check_end(carry, total, state, reach);
    }
    if (run.start + (run.count + shift - 1) * layout.inner + 1 == layout.size()) {
      math::atomic_increment(status->levels_completed);
    }
  }

  /// One run's share of either of the level's two passes.
  template <class Read, class Write>
  CERTA_INLINE void run_pass(std::int64_t number, const Run& run, const Read& read, const Write& write,
                             RunChecksums& sums) const {
    if (y == nullptr) {
      totals[number] = total_of(run, read);
    } else {
      scan_run(run, carry_at(number, run), totals != nullptr ? totals[number] : identity, read, write, sums);
    }
  }

  CERTA_INLINE void deposit(const RunChecksums& sums) const {
    loaded.add(sums.loaded);
    stored.add(sums.stored);
  }

  /// Reads a run's results back, and checks each step.
  CERTA_INLINE void check_steps(std::int64_t number, const Run& run) const {
    Number before = carry_at(number, run);
    for (int k = 0; k < run.count; ++k) {
      const Output stored = y[run.start + (k + shift) * layout.inner];
      check_step(before, x[run.start + k * layout.inner], stored);
      before = widen(stored);
    }
  }

  CERTA_INLINE void operator()(std::int64_t number) const {
    const Run run = run_at(number);
    const auto read = [&](int k) { return x[run.start + k * layout.inner]; };
    const auto write = [&](int k, Output result) { y[run.start + (k + shift) * layout.inner] = result; };
    RunChecksums sums;
    run_pass(number, run, read, write, sums);
    deposit(sums);
    if (checks && y != nullptr) {
      check_steps(number, run);
    }
  }
};

}  // namespace certa::arrays::primitives
