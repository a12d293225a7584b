// Standard errors from the independent scrambles of the Sobol sequence (model/path_pack.hpp), and totals that do not
// depend on the order of their terms.
#pragma once

#include <atomic>

#include "certa/cva.hpp"
#include "xva/model/path_pack.hpp"

namespace certa::xva {

/// The mean of one estimate from each scramble and its standard error, both times `scale`. The sums are taken about the
/// first estimate, so that the variance does not cancel.
CERTA_INLINE Figure figure_of(const double* samples, double scale = 1) {
  double sum = 0;
  double squares = 0;
  for (int scramble = 1; scramble < scrambles; ++scramble) {
    const double offset = samples[scramble] - samples[0];
    sum += offset;
    squares += offset * offset;
  }
  const double variance = math::fmax(squares - sum * sum / scrambles, 0.0) / (scrambles - 1);
  return {.value = (samples[0] + sum / scrambles) * scale, .error = math::sqrt(variance / scrambles) * scale};
}

/// A fixed-point sum. `whole` counts units of currency, and `fraction` counts 2^-40 of one, about 1e-12. Both are
/// signed numbers in two's complement. Nothing is carried between them, so the 63 bits of `fraction` hold up to 2^23
/// terms.
struct ExactSum {
  std::uint64_t whole, fraction;

  CERTA_INLINE void add(double x) {
    // NaN and infinity count as 0 here, because they fail a check before any total is reported.
    const double safe = math::fabs(x) < 0x1p62 ? x : 0;
    const auto units = static_cast<std::int64_t>(safe);
    whole += static_cast<std::uint64_t>(units);
    fraction += static_cast<std::uint64_t>(static_cast<std::int64_t>((safe - static_cast<double>(units)) * 0x1p40));
  }

  /// Other threads may add to `total` meanwhile.
  CERTA_INLINE void add_to(ExactSum& total) const {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long*>(&total.whole), whole);
    atomicAdd(reinterpret_cast<unsigned long long*>(&total.fraction), fraction);
#else
    std::atomic_ref(total.whole).fetch_add(whole, std::memory_order_relaxed);
    std::atomic_ref(total.fraction).fetch_add(fraction, std::memory_order_relaxed);
#endif
  }

  CERTA_INLINE double value() const {
    return static_cast<double>(static_cast<std::int64_t>(whole)) +
           static_cast<double>(static_cast<std::int64_t>(fraction)) * 0x1p-40;
  }
};

}  // namespace certa::xva
