// The members of certa::Array, and the functions of runtime/arrays.hpp that validate and copy arrays. To "pack" an
// array is to copy its elements into contiguous row-major order.
#include "certa/array.hpp"

#include <fmt/format.h>

#include "certa/error.hpp"
#include "cpu/host_memory.hpp"
#include "math/any_array.hpp"
#include "runtime/arrays.hpp"
#include "runtime/executor.hpp"
#include "runtime/kernel_list.hpp"
#include "runtime/queue.hpp"
#include "runtime/seal.hpp"
#include "runtime/strided_copy_on_host.hpp"

namespace certa {
namespace {

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

/// Whether a step along some axis is too short to clear the axes with shorter steps. If none is, no two elements share
/// memory. That holds for every slice or transpose of a contiguous array.
bool has_interleaved_axes(const Array& array) {
  std::vector<std::pair<std::int64_t, std::int64_t>> steps_and_lengths;
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    if (array.shape()[axis] > 1) {
      steps_and_lengths.emplace_back(std::abs(array.strides()[axis]), array.shape()[axis]);
    }
  }
  std::ranges::sort(steps_and_lengths);
  std::int64_t span = 1;
  for (const auto& [step, length] : steps_and_lengths) {
    if (step < span) {
      return true;
    }
    span += step * (length - 1);
  }
  return false;
}

/// Gathers an array's elements into row-major order at `packed`, which is on the same device, or scatters them from
/// there. A gather takes the checksum of the elements that it read away from `balance`.
void repack(const runtime::Queue& queue, const Array& array, void* packed, bool scatters,
            math::SharedSum balance = {}) {
  if (!array.device().is_cuda()) {
    return runtime::repack_on_host(queue, array, packed, scatters, balance);
  }
  // The kernel moves words of at most 8 bytes, so the words of one element form an extra, innermost axis.
  const std::int64_t words = std::max<std::int64_t>(item_size(array.dtype()) / 8, 1);
  runtime::StridedCopy copy{.word_bytes = static_cast<int>(item_size(array.dtype()) / words),
                            .strided = array.address(),
                            .packed = packed,
                            .scatters = scatters,
                            .balance = balance};
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    copy.shape[copy.dimensions] = array.shape()[axis];
    copy.strides[copy.dimensions++] = array.strides()[axis] * words;
  }
  copy.shape[copy.dimensions] = words;
  copy.strides[copy.dimensions++] = 1;
  queue.run(copy, array.size() * words, 2 * copy.dimensions);
}

/// Adds the checksum of `added` to the balance of the reads, and takes that of the array `subtracted` away. They have
/// one shape and are on one device, and `added` is row-major.
void require_equal(const runtime::Queue& queue, const Array& added, const Array& subtracted) {
  runtime::ChecksumPass pass(queue);
  pass.add_to_balance(added.address(), added.bytes());
  if (subtracted.is_contiguous()) {
    pass.subtract_from_balance(subtracted.address(), subtracted.bytes());
  } else {
    repack(queue, subtracted, queue.allocate(subtracted.bytes()).get(), /*scatters=*/false, queue.read_balance());
  }
  pass.run();
}

}  // namespace

std::int64_t runtime::bytes_of(DType dtype, const Shape& shape) {
  std::int64_t bytes = item_size(dtype);
  for (const std::int64_t length : shape) {
    if (length < 0 || shape.size() > runtime::StridedCopy::max_dimensions ||
        __builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      throw Error(ErrorCode::invalid_argument, fmt::format("an array cannot have the shape {}", to_string(shape)),
                  "Give at most 32 lengths, none negative, that come to less than 2^63 bytes.");
    }
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : bytes;
}

bool runtime::is_resident(const Context& context, const Array& array) {
  if (array.device().is_cuda() && array.device() != context.device()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("an array is on {}, but the context is on {}", to_string(array.device()),
                            to_string(context.device())),
                "Bring it to the host with a context on its own device first.");
  }
  if (array.device().is_cuda() && reinterpret_cast<std::uintptr_t>(array.address()) % item_size(array.dtype()) != 0) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a device array of {} starts at {}", name(array.dtype()), array.address()),
                "Align it to the size of its elements: the GPU faults otherwise.");
  }
  return array.device().is_cuda();
}

Array runtime::packed(Context& context, const Array& array) {
  is_resident(context, array);  // Called only for the errors that it throws.
  if (array.is_contiguous()) {
    return array;
  }
  constexpr std::string_view operation = "packing an array";
  const Queue queue(context.executor(), array.device(), operation);
  Array copy = queue.array(array.dtype(), array.shape());
  run_checked_step(context.executor(), operation, [&] {
    repack(queue, array, copy.address(), /*scatters=*/false, queue.checks() ? queue.read_balance() : math::SharedSum{});
    seal_result(queue, copy);
    ChecksumPass pass(queue);
    pass.verify(array);
    pass.add_to_balance(copy.address(), copy.bytes());
    pass.run();
    queue.wait();
  });
  return copy;
}

void runtime::require_writable(const Context& context, std::string_view operation, const Array& array) {
  is_resident(context, array);  // Called only for the errors that it throws.
  if (array.size() > 0 && has_interleaved_axes(array)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: the output has shape {} and strides {}, so its elements may share memory", operation,
                            to_string(array.shape()), to_string(array.strides())),
                "Pass an output with memory for every element, such as a contiguous array or a slice of one.");
  }
}

void runtime::assign(Context& context, const Array& to, const Array& from) {
  if (to.size() == 0) {
    return;
  }
  if (from.device() != to.device() && !to.is_contiguous()) {
    return assign(context, to, from.to_device(context));
  }
  constexpr std::string_view operation = "copying an array";
  const Queue queue(context.executor(), to.device(), operation, Cancellation::ignored);
  run_checked_step(context.executor(), operation, [&] {
    ChecksumPass after_sealing(queue);
    write_sealed(queue, {&to, 1}, [&] {
      if (from.device() != to.device()) {
        after_sealing.verify_upload(to.address(), to.bytes(), queue.upload(to.address(), from.address(), to.bytes()));
      } else if (to.is_contiguous()) {
        queue.copy(to.address(), from.address(), to.bytes());
      } else {
        repack(queue, to, from.address(), /*scatters=*/true);
      }
    });
    after_sealing.run();
    verify(queue, from);
    if (from.device() == to.device() && queue.checks()) {
      require_equal(queue, from, to);
    }
    queue.wait();
  });
}

std::int64_t item_size(DType dtype) noexcept {
  return math::visit_any(dtype, [](auto element) { return std::int64_t{sizeof(element)}; });
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Array Array::empty(DType dtype, Shape shape) {
  std::shared_ptr<void> memory = cpu::allocate_on_host(runtime::bytes_of(dtype, shape));
  Array array = borrow(memory.get(), dtype, std::move(shape));
  array.owner_ = std::move(memory);
  return array;
}

Array Array::empty(Context& context, DType dtype, Shape shape) {
  if (!context.device().is_cuda()) {
    return empty(dtype, std::move(shape));
  }
  const runtime::Queue queue(context.executor(), context.device(), "allocating an array");
  Array array = queue.array(dtype, std::move(shape));
  // Other streams may use the array, so the stream-ordered allocation must have happened.
  queue.wait();
  array.seal_ = std::make_shared<runtime::Seal>(queue, array.data_, array.bytes());
  return array;
}

Array Array::borrow(void* data, DType dtype, Shape shape, Shape strides, Device device, std::function<void()> release) {
  if (runtime::bytes_of(dtype, shape) > 0 && data == nullptr) {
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

void* Array::data() const {
  if (seal_) {
    seal_->hand_over();
  }
  return data_;
}

std::int64_t Array::size() const { return runtime::bytes_of(DType::uint8, shape_); }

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
  Array source = runtime::packed(context, *this);
  if (!device_.is_cuda()) {
    return source;
  }
  Array copy = empty(dtype_, shape_);
  constexpr std::string_view operation = "copying an array to the host";
  runtime::run_checked_step(context.executor(), operation, [&] {
    const runtime::Queue queue(context.executor(), device_, operation);
    if (source.seal() && source.seal()->is_all_of(source)) {
      return runtime::download_sealed(queue, copy.data_, *source.seal());
    }
    queue.download(copy.data_, source.data_, bytes());
    runtime::verify(queue, source);
  });
  return copy;
}

Array Array::to_device(Context& context) const {
  Array source = runtime::packed(context, *this);
  if (device_ == context.device()) {
    return source;
  }
  constexpr std::string_view operation = "copying an array to the device";
  const runtime::Queue queue(context.executor(), context.device(), operation);
  Array copy = queue.array(dtype_, shape_);
  runtime::run_checked_step(context.executor(), operation, [&] {
    const std::uint64_t checksum = queue.upload(copy.data_, source.data_, bytes());
    runtime::verify(queue, source);
    runtime::seal_result(queue, copy);
    runtime::ChecksumPass pass(queue);
    pass.verify_upload(copy.data_, bytes(), checksum);
    pass.run();
    queue.wait();
  });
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
