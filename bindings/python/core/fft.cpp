#include "certa/fft.hpp"

#include <nanobind/stl/vector.h>

#include "session.hpp"

namespace certa::python {

void bind_fft(nb::module_& module) {
  nb::enum_<FftNorm>(module, "FftNorm")
      .value("backward", FftNorm::backward)
      .value("ortho", FftNorm::ortho)
      .value("forward", FftNorm::forward);
  for (const auto& [name, transform] : {std::make_pair("fft", &fft), std::make_pair("ifft", &ifft),
                                        std::make_pair("rfft", &rfft), std::make_pair("irfft", &irfft)}) {
    module.def(name, [call = transform](Session& session, const Array& x, const std::vector<int>& axes, FftNorm norm,
                                        std::int64_t length) {
      return session.checked(
          [&](Context& context) { return call(context, x, {.axes = axes, .norm = norm, .length = length}); });
    });
  }
}

}  // namespace certa::python
