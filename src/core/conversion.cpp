#include "core/any_array.hpp"
#include "core/arrays.hpp"

namespace certa::core {

DType common_floating(DType a, DType b) {
  const bool single = real_type(a) == DType::float32 && real_type(b) == DType::float32;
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
  const AnyArray source{from.data(), from.dtype()};
  const AnyArray target{to.data(), dtype};
  for (std::int64_t i = 0, size = to.size(); i < size; ++i) {
    target.store(i, source.load<math::Complex<double>>(i));
  }
  return to;
}

}  // namespace certa::core
