#include "core/worker.hpp"

namespace certa::core {

DType common_floating(DType a, DType b) {
  const auto is_single = [](DType dtype) { return dtype == DType::float32 || dtype == DType::complex64; };
  const bool single = is_single(a) && is_single(b);
  if (is_complex(a) || is_complex(b)) {
    return single ? DType::complex64 : DType::complex128;
  }
  return single ? DType::float32 : DType::float64;
}

Array converted(Context& context, const Array& array, DType dtype) {
  if (dtype == array.dtype()) {
    return array;
  }
  const Array from = array.to_host(context);
  Array to = Array::empty(dtype, array.shape());
  visit_floating(from.dtype(), [&]<class From>(From) {
    visit_floating(dtype, [&]<class To>(To) {
      std::transform(elements<From>(from), elements<From>(from) + from.size(), elements<To>(to), [](From x) {
        return math::narrow<To>(math::from_complex<math::Wide<To>>(math::to_complex(math::widen(x))));
      });
    });
  });
  return to;
}

}  // namespace certa::core
