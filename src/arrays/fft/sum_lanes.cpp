#include "arrays/fft/sum_lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/fft/sum_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using arrays::fft::LaneWeights;
using arrays::fft::Number;

/// Of one array: its sums under the real and the imaginary parts of the weights, which need no shuffles.
struct Weighted {
  Number by_re;
  Number by_im;
  double energy;
  double size;
};

/// Two vectors side by side hold whole entries on any instruction set.
inline Number entries_total(const Lanes (&pair)[2]) {
  double parts[2 * Lanes::count];
  pair[0].store(parts);
  pair[1].store(parts + Lanes::count);
  Number total{};
  for (int i = 0; i < Lanes::count; ++i) {
    total = total + Number{parts[2 * i], parts[2 * i + 1]};
  }
  return total;
}

template <class Real>
HWY_FLATTEN Weighted weigh(const void* data, std::int64_t count, const LaneWeights& weights) {
  const auto* const parts = static_cast<const Real*>(data);
  Lanes by_re[2] = {0.0, 0.0};
  Lanes by_im[2] = {0.0, 0.0};
  Lanes energy[2] = {0.0, 0.0};
  Lanes size[2] = {0.0, 0.0};
  for (std::int64_t i = 0; i < count; i += Lanes::count) {
    CERTA_UNROLL
    for (int half = 0; half < 2; ++half) {
      const std::int64_t at = 2 * i + half * Lanes::count;
      const Lanes part = load_widened(parts + at);
      by_re[half] = fma(part, Lanes::load(weights.re.data() + at), by_re[half]);
      by_im[half] = fma(part, Lanes::load(weights.im.data() + at), by_im[half]);
      energy[half] = fma(part, part, energy[half]);
      size[half] = size[half] + fabs(part);
    }
  }
  return {entries_total(by_re), entries_total(by_im), math::magnitude(entries_total(energy)),
          math::magnitude(entries_total(size))};
}

arrays::fft::Sums sum_entries(bool is_single, const void* input, const void* output, std::int64_t count,
                              const LaneWeights& weights) {
  const auto weigh_any = is_single ? weigh<float> : weigh<double>;
  const Weighted x = weigh_any(input, count, weights);
  const Weighted y = weigh_any(output, count, weights);
  return {x.by_re + Number{x.by_im.im, -x.by_im.re}, y.by_re + Number{-y.by_im.im, y.by_im.re}, x.energy, y.energy,
          x.size};
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(sum_entries);

arrays::fft::Sums arrays::fft::sum_in_lanes(bool is_single, const void* input, const void* output, std::int64_t count,
                                            const LaneWeights& weights) {
  return HWY_DYNAMIC_DISPATCH(sum_entries)(is_single, input, output, count, weights);
}

}  // namespace certa
#endif
