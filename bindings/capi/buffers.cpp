// Checks the pointers and lengths that a C caller passes, and copies results into its buffers. See buffers.hpp.
#include "capi/buffers.hpp"

#include <fmt/core.h>

#include <cstring>

#include "capi/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::capi {

void require_pointer(const void* pointer, std::string_view name) {
  if (pointer == nullptr) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} is a null pointer", name),
                "Pass the address of memory for it.");
  }
}

void require_range(std::int64_t value, std::int64_t min, std::int64_t max, std::string_view name) {
  if (value < min || value > max) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} is {}, which is out of range", name, value),
                fmt::format("Give a value from {} to {}, with the width that certa.h declares.", min, max));
  }
}

Array Buffer::room(DType dtype, const Shape& shape) const {
  const std::int64_t needed = runtime::bytes_of(dtype, shape) / element_size;
  if (length < needed) {
    const std::string contents =
        dtype == DType::uint8 ? "the contents" : fmt::format("{} of shape {}", certa::name(dtype), to_string(shape));
    const std::string_view unit = element_size == 1            ? ", in bytes"
                                  : runtime::is_complex(dtype) ? ", in which a complex number counts as two"
                                                               : "";
    throw Error(ErrorCode::buffer_too_small,
                fmt::format("{} has length {}, and it takes {} to hold {}", name, length, needed, contents),
                fmt::format("Pass a buffer of that length{}.", unit));
  }
  if (needed > 0) {
    require_pointer(data, name);
  }
  return Array::borrow(const_cast<void*>(data), dtype, shape);
}

Array Buffer::whole(DType dtype, const Shape& shape) const {
  Array array = room(dtype, shape);
  if (length != array.bytes() / element_size) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{} has length {}, and {} of shape {} has {}", name, length, certa::name(dtype),
                            to_string(shape), array.bytes() / element_size),
                "Pass the sizes of what the buffer holds.");
  }
  return array;
}

void deliver(Context& context, const Array& result, const Array& room) {
  runtime::assign(context, room, result.to_host(context));
}

void deliver(std::string_view value, char* buffer, std::int64_t length, std::int64_t* needed) {
  write_text(value, buffer, length, needed);
  Buffer(buffer, length, "text").room(DType::uint8, {std::ssize(value) + 1});
}

}  // namespace certa::capi
