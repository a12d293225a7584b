// The one type in which every check gives its result, on the host and in kernels.
#pragma once

#include "math/atomics.hpp"

namespace certa::runtime {

/// Why a check could neither accept nor reject a result. Each has a warning of its own in checked_run.cpp.
enum class Doubt : std::uint8_t {
  /// An input holds NaN or infinity.
  non_finite_input = 1,
  /// A result or an intermediate value is at the limit of its floating-point type's range.
  overflow = 2,
  /// Values became subnormal or zero, so their relative errors have no bound.
  underflow = 4,
  /// The bound on the rounding error is too wide to tell a wrong result from a right one.
  wide_error_bound = 8,
};

/// What a check found over any number of items. All zeros means that nothing is wrong, so it starts from zeroed memory
/// and can be the value of a reduction.
struct CheckResult {
  /// The largest ratio of a residual to its bound. Above 1, the check has failed.
  double worst_ratio;
  /// A set of `Doubt` bits.
  std::uint64_t doubts;

  /// The result for one item, which fails if its residual is NaN.
  CERTA_INLINE static CheckResult of(double residual, double bound) {
    if (residual <= bound) {
      return {.worst_ratio = residual > 0 ? residual / bound : 0, .doubts = 0};
    }
    // fmin turns NaN into a large number, and fmax keeps a narrow miss from rounding to 1.
    return {.worst_ratio = math::fmax(math::fmin(residual / bound, 1e300), 1.01), .doubts = 0};
  }
  /// The result of a check that allows no error at all.
  CERTA_INLINE static CheckResult exact(bool holds) { return {.worst_ratio = holds ? 0 : HUGE_VAL, .doubts = 0}; }
  CERTA_INLINE static CheckResult in_doubt(Doubt doubt) {
    return {.worst_ratio = 0, .doubts = static_cast<std::uint64_t>(doubt)};
  }

  CERTA_INLINE bool failed() const { return worst_ratio > 1; }
  CERTA_INLINE bool is_inconclusive() const { return doubts != 0; }
  CERTA_INLINE bool has(Doubt doubt) const { return (doubts & static_cast<std::uint64_t>(doubt)) != 0; }

  CERTA_INLINE void merge(const CheckResult& other) {
    // On the CPU fmax is a call, which is a noticeable cost when items are cheap.
    worst_ratio = other.worst_ratio > worst_ratio ? other.worst_ratio : worst_ratio;
    doubts |= other.doubts;
  }

  /// These three may be called by many threads at once.
  CERTA_INLINE void merge_atomically(const CheckResult& other) {
    math::atomic_max(worst_ratio, other.worst_ratio);
    if (other.doubts != 0) {
      math::atomic_or(doubts, other.doubts);
    }
  }
  CERTA_INLINE void record(double residual, double bound) {
    math::atomic_max(worst_ratio, of(residual, bound).worst_ratio);
  }
  CERTA_INLINE void record(Doubt doubt) { math::atomic_or(doubts, static_cast<std::uint64_t>(doubt)); }
};

}  // namespace certa::runtime
