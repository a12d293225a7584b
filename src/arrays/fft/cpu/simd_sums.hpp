// The sums of the FFT's check (check/weights.hpp) over a run of complex entries, in SIMD lanes.
#pragma once

#include <vector>

#include "arrays/fft/check/weights.hpp"

namespace certa::arrays::fft {

/// The weights of a run. Each part is held twice, as in re = {re0, re0, re1, re1, ...}, so that it lines up with both
/// parts of an interleaved complex entry.
struct DoubledWeights {
  std::vector<double> re;
  std::vector<double> im;

  explicit DoubledWeights(std::int64_t count) : re(2 * count), im(2 * count) {}
  CERTA_INLINE void set(std::int64_t i, Complex128 weight) {
    re[2 * i] = re[2 * i + 1] = weight.re;
    im[2 * i] = im[2 * i + 1] = weight.im;
  }
  Complex128 operator[](std::int64_t i) const { return {re[2 * i], im[2 * i]}; }
};

/// The doubles in the widest SIMD vector.
inline constexpr int simd_sums_multiple = 8;

/// The sums over `count` complex entries of the input and of the output. `count` is a multiple of simd_sums_multiple.
CheckSums simd_sums(bool is_single, const void* input, const void* output, std::int64_t count,
                    const DoubledWeights& input_weights, const DoubledWeights& output_weights);

}  // namespace certa::arrays::fft
