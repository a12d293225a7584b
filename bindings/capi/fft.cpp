// The functions of certa.h for Fourier transforms. session.hpp has the wrappers `guarded` and `making`.
#include "certa/fft.hpp"

#include <numeric>

#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

auto transform_of(std::int32_t kind) {
  place_in(fft_kinds, kind, "kind");  // This refuses any other value.
  switch (kind) {
    case CERTA_IFFT: return &ifft;
    case CERTA_RFFT: return &rfft;
    case CERTA_IRFFT: return &irfft;
    default: return &fft;
  }
}

std::vector<int> last_axes(std::int64_t count) {
  require_range(count, 1, 3, "the number of axes");
  std::vector<int> axes(count);
  std::iota(axes.begin(), axes.end(), -count);
  return axes;
}

}  // namespace

int32_t certa_fft_f64(uint64_t context, int32_t kind, int32_t norm, int64_t batch, int64_t n, const double* x,
                      int64_t x_length, double* y, int64_t y_length) {
  return guarded(context, [&](Session& session) {
    const auto transform = transform_of(kind);
    // A real transform has real numbers on one side, and only the first n / 2 + 1 frequencies on the other.
    const DType input_type = kind == CERTA_RFFT ? DType::float64 : DType::complex128;
    const DType output_type = kind == CERTA_IRFFT ? DType::float64 : DType::complex128;
    const std::int64_t input_length = kind == CERTA_IRFFT ? n / 2 + 1 : n;
    const std::int64_t output_length = kind == CERTA_RFFT ? n / 2 + 1 : n;
    const Array input = Buffer(x, x_length, "x").whole(input_type, {batch, input_length});
    const Array output = Buffer(y, y_length, "y").room(output_type, {batch, output_length});
    Result result =
        transform(session.context(), input, {.norm = choice<FftNorm>(fft_norms, norm, "norm"), .length = n});
    deliver(session.context(), result.array, output);
    session.report = std::move(result.report);
  });
}

int32_t certa_fft(uint64_t context, int32_t kind, int32_t norm, int32_t axes, int64_t real_length, uint64_t x,
                  uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return transform_of(kind)(
        session.context(), session.array(x),
        {.axes = last_axes(axes), .norm = choice<FftNorm>(fft_norms, norm, "norm"), .length = real_length});
  });
}

// `a` and `b` are Mathematica's FourierParameters, and every axis is transformed.
int32_t certa_fourier(uint64_t context, int32_t inverse, double a, int32_t b, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    const Array& input = session.array(x);
    const auto transform = flag(inverse, "inverse") ? ifft : fft;
    return transform(session.context(), input,
                     {.axes = last_axes(std::ssize(input.shape())), .parameters = FourierParameters{.a = a, .b = b}});
  });
}
