// The inner steps of the CPU's FFT, whose formulas are in simd_steps.hpp. They are plain loops, which the compiler
// vectorises for each of Highway's targets. HWY_DYNAMIC_DISPATCH picks the copy that suits the processor.
#include "arrays/fft/cpu/simd_steps.hpp"

#include <span>

#include "cpu/without_avx512.hpp"
#include "math/any_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/fft/cpu/simd_steps.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::fft::HWY_NAMESPACE {

void run_pocketfft_on_target(const Batch& batch, PocketfftCall call) {
#if HWY_TARGET == HWY_AVX2
  avx2::run_pocketfft(batch, std::move(call));
#else
  baseline::run_pocketfft(batch, std::move(call));
#endif
}

template <class Entry>
HWY_FLATTEN void apply_twiddles_as(const MatrixBlock block, const Twiddles& twiddles) {
  // The factors of row 0 are all 1.
  for (std::int64_t r = std::max<std::int64_t>(block.first_row, 1); r < block.first_row + block.rows; ++r) {
    Entry* const row = static_cast<Entry*>(block.data) + r * block.row_stride + block.first_column;
    twiddles.for_each(r * block.first_column, r, block.columns, [row](std::int64_t c, Complex128 twiddle) {
      row[c] = math::narrow<Entry>(widen(row[c]) * twiddle);
    });
  }
}

void apply_twiddles_on_target(const MatrixBlock& block, const Twiddles& twiddles) {
  if (block.is_single) {
    apply_twiddles_as<StoredComplex<float>>(block, twiddles);
  } else {
    apply_twiddles_as<StoredComplex<double>>(block, twiddles);
  }
}

template <class Entry>
HWY_FLATTEN void real_butterflies_as(const PackedSpectrum spectrum, const Twiddles& twiddles, std::int64_t begin,
                                     std::int64_t end) {
  Entry* const entries = static_cast<Entry*>(spectrum.data);
  const double factor = spectrum.sign < 0 ? 0.5 : 1;
  twiddles.for_each(begin, 1, end - begin, [&](std::int64_t i, Complex128 twiddle) {
    const std::int64_t k = begin + i;
    const Complex128 a = widen(entries[k]) * factor;
    const Complex128 b = conj(widen(entries[spectrum.n - k])) * factor;
    // This is sign i t (A - B), in the terms of PackedSpectrum's formula.
    const Complex128 odd_part = (a - b) * Complex128{-spectrum.sign * twiddle.im, spectrum.sign * twiddle.re};
    entries[k] = math::narrow<Entry>(a + b + odd_part);
    entries[spectrum.n - k] = math::narrow<Entry>(conj(a + b - odd_part));
  });
}

void real_butterflies_on_target(const PackedSpectrum& spectrum, const Twiddles& twiddles, std::int64_t begin,
                                std::int64_t end) {
  if (spectrum.is_single) {
    real_butterflies_as<StoredComplex<float>>(spectrum, twiddles, begin, end);
  } else {
    real_butterflies_as<StoredComplex<double>>(spectrum, twiddles, begin, end);
  }
}

}  // namespace certa::arrays::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::fft {

HWY_EXPORT(run_pocketfft_on_target);
HWY_EXPORT(apply_twiddles_on_target);
HWY_EXPORT(real_butterflies_on_target);

void run_pocketfft(const Batch& batch, PocketfftCall call) {
  HWY_DYNAMIC_DISPATCH(run_pocketfft_on_target)(batch, std::move(call));
}

void apply_twiddles(const MatrixBlock& block, const Twiddles& twiddles) {
  HWY_DYNAMIC_DISPATCH(apply_twiddles_on_target)(block, twiddles);
}

void real_butterflies(const PackedSpectrum& spectrum, const Twiddles& twiddles, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(real_butterflies_on_target)(spectrum, twiddles, begin, end);
}

}  // namespace certa::arrays::fft
#endif
