// pocketfft caches its own plans.
#define POCKETFFT_NO_MULTITHREADING
#include <gemmi/third_party/pocketfft_hdronly.h>

#include "fft/transform.hpp"

namespace certa::fourier {
namespace {

/// Row-major strides, in bytes.
pocketfft::stride_t strides_of(const pocketfft::shape_t& shape, std::size_t last_length, std::size_t item) {
  pocketfft::stride_t strides(shape.size(), static_cast<std::ptrdiff_t>(item));
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] =
        strides[axis] * static_cast<std::ptrdiff_t>(axis + 1 == shape.size() ? last_length : shape[axis]);
  }
  return strides;
}

template <class Real>
void transform_members(const Batch& batch, std::int64_t first, std::int64_t count) {
  using Value = std::complex<Real>;
  pocketfft::shape_t shape{static_cast<std::size_t>(count)};
  pocketfft::shape_t axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (batch.lengths[axis] > 1 || axis == 2) {
      axes.push_back(shape.size());
      shape.push_back(batch.lengths[axis]);
    }
  }
  const pocketfft::stride_t reals = strides_of(shape, shape.back(), sizeof(Real));
  const pocketfft::stride_t values =
      strides_of(shape, batch.kind == Kind::complex ? shape.back() : batch.half_length(), sizeof(Value));
  const Real* input = static_cast<const Real*>(batch.input) + first * batch.reals(false);
  Real* output = static_cast<Real*>(batch.output) + first * batch.reals(true);
  const auto scale = static_cast<Real>(batch.scale);
  if (batch.kind == Kind::complex) {
    pocketfft::c2c(shape, values, values, axes, batch.sign < 0, reinterpret_cast<const Value*>(input),
                   reinterpret_cast<Value*>(output), scale);
  } else if (batch.kind == Kind::real_to_half) {
    pocketfft::r2c(shape, reals, values, axes, true, input, reinterpret_cast<Value*>(output), scale);
  } else {
    pocketfft::c2r(shape, values, reals, axes, false, reinterpret_cast<const Value*>(input), output, scale);
  }
}

}  // namespace

void call_pocketfft(const core::Worker& worker, const Batch& batch) {
  const std::int64_t share =
      std::max<std::int64_t>((1 << 15) / batch.size(), batch.members >= 8L * worker.executor().threads() ? 8 : 1);
  core::parallel_for(worker.executor().threads(), (batch.members + share - 1) / share, [&](std::int64_t piece) {
    visit_precision(batch, [&]<class Real>(Real) {
      transform_members<Real>(batch, piece * share, std::min(share, batch.members - piece * share));
    });
  });
}

}  // namespace certa::fourier
