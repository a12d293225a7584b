// The functions of runtime/arrays.hpp that promote types and convert arrays between them.
#include <fmt/core.h>

#include "certa/error.hpp"
#include "math/any_array.hpp"
#include "runtime/queue.hpp"
#include "runtime/seal.hpp"

namespace certa::runtime {

void require_floating(std::string_view operation, DType dtype) {
  if (dtype != DType::float32 && dtype != DType::float64 && !is_complex(dtype)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an operand holds {}, which is not a floating-point type", operation, name(dtype)),
                "Pass float32, float64, complex64 or complex128.");
  }
}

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
  const math::AnyArray source{from.address(), from.dtype()};
  const math::AnyArray target{to.address(), dtype};
  const Queue host(context.executor(), Device::cpu(), "converting an array");
  constexpr std::int64_t cost = 4;
  run_checked_step(context.executor(), host.operation(), [&] {
    write_twice(host, to, [&] {
      host.for_each(to.size(), cost, [&](std::int64_t i) { target.store(i, source.load<math::Complex<double>>(i)); });
    });
    verify(host, from);
  });
  return to;
}

}  // namespace certa::runtime
