// The weighted sums and the norms of the FFT's check (check/weights.hpp), in SIMD lanes.
//
// For weights w = p + i q, the sums of p z and of q z need no shuffles of the interleaved entries z. They combine into
// sum w z = sum p z + i sum q z.
#include "arrays/fft/cpu/simd_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/fft/cpu/simd_sums.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::fft::HWY_NAMESPACE {

using certa::HWY_NAMESPACE::Lanes;
using certa::HWY_NAMESPACE::load_widened;

/// The sums over one array: of p z, of q z, of |z|^2, and of |re z| + |im z|.
struct ArraySums {
  Complex128 by_real_parts;
  Complex128 by_imaginary_parts;
  double energy;
  double one_norm;
};

/// Adds up the complex numbers in two vectors, which together hold whole entries even if each has only one lane.
inline Complex128 complex_total(const Lanes (&pair)[2]) {
  double parts[2 * Lanes::count];
  pair[0].store(parts);
  pair[1].store(parts + Lanes::count);
  Complex128 total{};
  for (int i = 0; i < Lanes::count; ++i) {
    total = total + Complex128{parts[2 * i], parts[2 * i + 1]};
  }
  return total;
}

template <class Real>
HWY_FLATTEN ArraySums sum_array(const void* data, std::int64_t count, const DoubledWeights& weights) {
  const auto* const parts = static_cast<const Real*>(data);
  Lanes by_real_parts[2] = {0.0, 0.0};
  Lanes by_imaginary_parts[2] = {0.0, 0.0};
  Lanes energy[2] = {0.0, 0.0};
  Lanes one_norm[2] = {0.0, 0.0};
  for (std::int64_t i = 0; i < count; i += Lanes::count) {
    CERTA_UNROLL
    for (int half = 0; half < 2; ++half) {
      const std::int64_t at = 2 * i + half * Lanes::count;
      const Lanes part = load_widened(parts + at);
      by_real_parts[half] = fma(part, Lanes::load(weights.re.data() + at), by_real_parts[half]);
      by_imaginary_parts[half] = fma(part, Lanes::load(weights.im.data() + at), by_imaginary_parts[half]);
      energy[half] = fma(part, part, energy[half]);
      one_norm[half] = one_norm[half] + fabs(part);
    }
  }
  // `magnitude` is |re| + |im|. No part of the last two totals is negative, so it simply adds their two parts.
  return {.by_real_parts = complex_total(by_real_parts),
          .by_imaginary_parts = complex_total(by_imaginary_parts),
          .energy = magnitude(complex_total(energy)),
          .one_norm = magnitude(complex_total(one_norm))};
}

CheckSums simd_sums_on_target(bool is_single, const void* input, const void* output, std::int64_t count,
                              const DoubledWeights& input_weights, const DoubledWeights& output_weights) {
  const auto sum = is_single ? sum_array<float> : sum_array<double>;
  const ArraySums x = sum(input, count, input_weights);
  const ArraySums y = sum(output, count, output_weights);
  return {.input = x.by_real_parts + Complex128{-x.by_imaginary_parts.im, x.by_imaginary_parts.re},
          .output = y.by_real_parts + Complex128{-y.by_imaginary_parts.im, y.by_imaginary_parts.re},
          .input_energy = x.energy,
          .output_energy = y.energy,
          .input_one_norm = x.one_norm};
}

}  // namespace certa::arrays::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::fft {

HWY_EXPORT(simd_sums_on_target);

CheckSums simd_sums(bool is_single, const void* input, const void* output, std::int64_t count,
                    const DoubledWeights& input_weights, const DoubledWeights& output_weights) {
  return HWY_DYNAMIC_DISPATCH(simd_sums_on_target)(is_single, input, output, count, input_weights, output_weights);
}

}  // namespace certa::arrays::fft
#endif
