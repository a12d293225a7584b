// The four transforms, on which certa/fft.py builds SciPy's interface.
#include "certa/fft.hpp"

#include <nanobind/stl/vector.h>

#include "arrays/fft/names.hpp"
#include "enumeration.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

void bind_fourier_transform(nb::module_& module, const char* name, decltype(&fft) transform) {
  module.def(name, [transform](Session& session, const Array& x, const std::vector<int>& axes, FftNorm norm,
                               std::int64_t length) {
    return session.checked(
        [&](Context& context) { return transform(context, x, {.axes = axes, .norm = norm, .length = length}); });
  });
}

}  // namespace

void bind_fft(nb::module_& module) {
  bind_enumeration<FftNorm>(module, "FftNorm");
  bind_fourier_transform(module, "fft", fft);
  bind_fourier_transform(module, "ifft", ifft);
  bind_fourier_transform(module, "rfft", rfft);
  bind_fourier_transform(module, "irfft", irfft);
}

}  // namespace certa::python
