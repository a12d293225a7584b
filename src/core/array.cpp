#include "certa/array.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "certa/error.hpp"
#include "core/executor.hpp"
#include "cuda/stream.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

struct TypeFacts {
  std::string_view name;
  std::int64_t size;
};

constexpr std::array<TypeFacts, 7> type_facts{
    {{"uint8", 1}, {"int32", 4}, {"int64", 8}, {"float32", 4}, {"float64", 8}, {"complex64", 8}, {"complex128", 16}}};

std::int64_t checked_bytes(DType dtype, const Shape& shape) {
  std::int64_t bytes = item_size(dtype);
  for (const std::int64_t length : shape) {
    if (length < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      throw Error(ErrorCode::invalid_argument, fmt::format("an array cannot have the shape {}", to_string(shape)),
                  "Give lengths that are not negative, and that come to less than 2^63 bytes.");
    }
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : bytes;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

/// Copies the elements from `axis` inwards in row-major order, and returns the end of what it wrote.
char* pack(const Array& array, const char* from, char* to, std::size_t axis) {
  const std::int64_t item = item_size(array.dtype());
  if (axis == array.shape().size()) {
    std::memcpy(to, from, item);
    return to + item;
  }
  for (std::int64_t i = 0; i < array.shape()[axis]; ++i) {
    to = pack(array, from + i * array.strides()[axis] * item, to, axis + 1);
  }
  return to;
}

void require_same_gpu(const Array& array, const Context& context) {
  if (array.device() != context.device()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the array is on {}, but the context is on {}", to_string(array.device()),
                            to_string(context.device())),
                "Bring it to the host with a context on its own device first.");
  }
}

/// Downloads all that lies between the array's extreme elements, and views it with the same strides.
Array download(const Array& array, Context& context) {
  require_same_gpu(array, context);
  if (array.size() == 0) {
    return Array::empty(array.dtype(), array.shape());
  }
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    const std::int64_t reach = (array.shape()[axis] - 1) * array.strides()[axis];
    (reach < 0 ? lowest : highest) += reach;
  }
  const std::int64_t item = item_size(array.dtype());
  const Array span = Array::empty(array.dtype(), {highest - lowest + 1});
  const cuda::Scope scope(context.executor().stream().gpu(), "copying an array to the host");
  context.executor().stream().download(span.data(), static_cast<char*>(array.data()) + lowest * item, span.bytes());
  return Array::borrow(static_cast<char*>(span.data()) - lowest * item, array.dtype(), array.shape(), array.strides(),
                       Device::cpu(), [span] {});
}

}  // namespace

std::string_view name(DType dtype) noexcept { return type_facts[static_cast<int>(dtype)].name; }
std::int64_t item_size(DType dtype) noexcept { return type_facts[static_cast<int>(dtype)].size; }

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Array Array::empty(DType dtype, Shape shape) {
  const std::int64_t bytes = checked_bytes(dtype, shape);
  void* data = std::malloc(std::max<std::int64_t>(bytes, 1));
  if (data == nullptr) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("a host array of shape {} needs {} bytes, and the system refused them; it has {} in all",
                            to_string(shape), bytes, platform::physical_memory()),
                "Work in smaller pieces, or free some memory.");
  }
  return borrow(data, dtype, std::move(shape), {}, Device::cpu(), [data] { std::free(data); });
}

Array Array::empty(Context& context, DType dtype, Shape shape) {
  if (!context.device().is_cuda()) {
    return empty(dtype, std::move(shape));
  }
  cuda::Stream& stream = context.executor().stream();
  const cuda::Scope scope(stream.gpu(), "allocating an array");
  const cuda::Buffer buffer = stream.allocate(checked_bytes(dtype, shape));
  // Other streams may use the array, so the stream-ordered allocation must have happened.
  stream.synchronize();
  return borrow(buffer.get(), dtype, std::move(shape), {}, context.device(), [buffer] {});
}

Array Array::borrow(void* data, DType dtype, Shape shape, Shape strides, Device device, std::function<void()> release) {
  if (checked_bytes(dtype, shape) > 0 && data == nullptr) {
    throw Error(ErrorCode::invalid_argument, fmt::format("an array of shape {} has a null pointer", to_string(shape)),
                "Pass the address of its first element.");
  }
  if (!strides.empty() && strides.size() != shape.size()) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("an array has shape {} but strides {}", to_string(shape), to_string(strides)),
                "Give one stride for each dimension, or none for row-major order.");
  }
  if (device == Device::automatic()) {
    throw Error(ErrorCode::invalid_argument, "borrowed memory cannot be on the device 'auto'", "Say where it is.");
  }
  Array array;
  array.dtype_ = dtype;
  array.strides_ = strides.empty() ? row_major_strides(shape) : std::move(strides);
  array.shape_ = std::move(shape);
  array.device_ = device;
  array.data_ = data;
  if (release) {
    array.owner_ = std::shared_ptr<void>(data, [release = std::move(release)](void*) { release(); });
  }
  return array;
}

std::int64_t Array::size() const { return checked_bytes(DType::uint8, shape_); }

bool Array::is_contiguous() const {
  std::int64_t expected = 1;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (shape_[axis] > 1 && strides_[axis] != expected) {
      return size() == 0;
    }
    expected *= shape_[axis];
  }
  return true;
}

Array Array::to_host(Context& context) const {
  if (device_.is_cuda()) {
    return download(*this, context).to_host(context);
  }
  if (is_contiguous()) {
    return *this;
  }
  Array packed = empty(dtype_, shape_);
  pack(*this, static_cast<const char*>(data_), static_cast<char*>(packed.data_), 0);
  return packed;
}

Array Array::to_device(Context& context) const {
  if (device_ == context.device() && is_contiguous()) {
    return *this;
  }
  Array host = to_host(context);
  if (!context.device().is_cuda()) {
    return host;
  }
  Array copy = empty(context, dtype_, shape_);
  cuda::Stream& stream = context.executor().stream();
  const cuda::Scope scope(stream.gpu(), "copying an array to the device");
  stream.upload(copy.data_, host.data_, bytes());
  stream.synchronize();
  return copy;
}

void Array::require_host_values(DType wanted) const {
  if (dtype_ != wanted) {
    throw Error(ErrorCode::invalid_argument, fmt::format("an array of {} was read as {}", name(dtype_), name(wanted)),
                "Read it as its own type.");
  }
  if (device_.is_cuda() || !is_contiguous()) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the elements of {} array were read in place", device_.is_cuda() ? "a device" : "a strided"),
        "Call to_host first.");
  }
}

}  // namespace certa
