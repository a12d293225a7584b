// The check of a map: the host computes a random sample of the results again.
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "arrays/primitives/cuda/kernel_list.hpp"
#include "arrays/primitives/map/tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

/// Compares a sampled result, which was stored as `dtype`, with the host's. A GPU's mathematical library and the host's
/// differ by a few units in the last place, and close to overflow they differ in whether they get there.
template <class Sample, class Number>
CheckResult compare_sample(const Sample& sample, Number expected, DType dtype) {
  if (is_same_value(sample.y, expected)) {
    return {};
  }
  if constexpr (std::is_integral_v<Number>) {
    return CheckResult::exact(false);
  } else {
    constexpr double allowed_roundoffs = 128;
    const Precision precision = visit_floating(dtype, []<class T>(T) { return precision_of<T>(); });
    const auto found = cast<Complex<double>>(sample.y);
    const auto wanted = cast<Complex<double>>(expected);
    if (magnitude(wanted) < precision.largest) {
      const double bound = allowed_roundoffs * precision.unit_roundoff * magnitude(wanted) + precision.smallest_normal;
      return CheckResult::of(magnitude(found - wanted), bound);
    }
    // The host's value is huge, infinite or NaN, so no bound applies. An ordinary result is wrong, and any other is
    // left in doubt.
    if (magnitude(found) < precision.largest / 2) {
      return CheckResult::exact(false);
    }
    const bool has_finite_operands = is_finite(sample.a) && is_finite(sample.b);
    return CheckResult::in_doubt(has_finite_operands ? Doubt::overflow : Doubt::non_finite_input);
  }
}

/// Checks a finished map of `size` elements, of which there must be some.
template <class T>
CheckResult check_by_sample(const runtime::Queue& queue, const Map<T>& map, std::int64_t size) {
  using Sample = typename SampleMap<T>::Sample;
  constexpr int sample_size = 32;
  constexpr std::int64_t sample_bytes = sample_size * sizeof(Sample);
  const std::shared_ptr<void> gathered = queue.allocate(sample_bytes);
  const SampleMap<T> gather{
      .map = map, .size = size, .seed = runtime::fresh_seed(), .samples = static_cast<Sample*>(gathered.get())};
  queue.run(gather, sample_size, /*cost=*/1);
  std::vector<Sample> samples(sample_size);
  queue.download(samples.data(), gathered.get(), sample_bytes);

  CheckResult result{};
  for (const Sample& sample : samples) {
    queue.require_that(sample.seed == gather.seed, "the sample of the results that was read back is stale");
    const auto expected = static_cast<typename Map<T>::Number>(map.apply(sample.a, sample.b));
    result.merge(compare_sample(sample, expected, map.y.dtype));
  }
  return result;
}

}  // namespace certa::arrays::primitives
