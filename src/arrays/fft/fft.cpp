// The public transforms. Each validates its request, brings the chosen axes to the end of a row-major array, transforms
// that as a Batch (batch.hpp), and moves the axes back.
#include "certa/fft.hpp"

#include <fmt/format.h>

#include "arrays/fft/cuda/kernel_list.hpp"
#include "arrays/fft/request.hpp"
#include "arrays/fft/transform.hpp"
#include "certa/detail/lazy_routine.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::fft {
namespace {

constexpr Function forward{.name = "fft", .kind = Kind::complex_to_complex, .is_inverse = false};
constexpr Function inverse{.name = "ifft", .kind = Kind::complex_to_complex, .is_inverse = true};
constexpr Function real_forward{.name = "rfft", .kind = Kind::real_to_complex, .is_inverse = false};
constexpr Function real_inverse{.name = "irfft", .kind = Kind::complex_to_real, .is_inverse = true};

/// A view whose axis i is the array's axis order[i].
Array permuted(const Array& array, const std::vector<int>& order) {
  if (std::is_sorted(order.begin(), order.end())) {
    return array;
  }
  Shape shape;
  Shape strides;
  for (const int axis : order) {
    shape.push_back(array.shape()[axis]);
    strides.push_back(array.strides()[axis]);
  }
  return runtime::view_of(array, shape, strides);
}

std::vector<int> inverse_permutation(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (int axis = 0; axis < std::ssize(order); ++axis) {
    inverse[order[axis]] = axis;
  }
  return inverse;
}

/// One call of a public transform.
class Call {
 public:
  Call(Context& context, const Function& function) : context_(context), function_(function) {}

  Result run(const Array& x, const FftOptions& options) {
    const Request request = request_for(function_, x.dtype(), x.shape(), options);
    resident_ = runtime::is_resident(context_, x);
    Array input = runtime::packed(context_, permuted(x, request.axis_order));
    const Batch& batch = request.batch;
    if (batch.kind != Kind::real_to_complex && !runtime::is_complex(input.dtype())) {
      input = made_complex(batch, input, batch.is_single ? DType::complex64 : DType::complex128);
    }
    Array output = new_array(request.result_type, request.ordered_result_shape);
    Report report = transform(context_, function_.name, batch, input, output);

    // The batch used only the sign of b. Frequency k of the transform with |b| > 1 is its frequency |b| k modulo n.
    if (const std::int64_t step = options.parameters ? std::abs(std::int64_t{options.parameters->b}) : 1; step != 1) {
      output = resampled(batch, output, step);
    }
    return {.array = runtime::packed(context_, permuted(output, inverse_permutation(request.axis_order))),
            .report = std::move(report)};
  }

 private:
  Array made_complex(const Batch& batch, const Array& real, DType complex_type) const {
    Array complex = new_array(complex_type, real.shape());
    visit_precision(batch, [&]<class Real>(Real) {
      run_task(MakeComplex<Real>{.from = runtime::elements<Real>(real)}, real, complex);
    });
    return complex;
  }

  Array resampled(Batch batch, const Array& spectrum, std::int64_t step) const {
    Array result = new_array(spectrum.dtype(), spectrum.shape());
    batch.input = spectrum.address();
    visit_precision(
        batch, [&]<class Real>(Real) { run_task(Resample<Real>{.batch = batch, .step = step}, spectrum, result); });
    return result;
  }

  // New arrays, and the tasks that fill them, are on the device that holds the input.

  Array new_array(DType dtype, const Shape& shape) const {
    return runtime::Queue(context_.executor(), resident_ ? context_.device() : Device::cpu(), function_.name)
        .array(dtype, shape);
  }

  template <class Task>
  void run_task(const Task& task, const Array& input, Array& output) const {
    constexpr std::int64_t operations_per_entry = 4;
    const runtime::Queue queue(context_.executor(), input.device(), function_.name);
    runtime::run_checked_step(context_.executor(), function_.name, [&] {
      runtime::fill(queue, output, task, operations_per_entry);
      runtime::verify(queue, input);
      runtime::seal_result(queue, output);
      queue.wait();
    });
  }

  Context& context_;
  const Function& function_;
  /// Whether the input is on the context's GPU.
  bool resident_ = false;
};

LazyArray record(const Function& function, const LazyArray& x, FftOptions options) {
  const Request request = request_for(function, x.dtype(), x.shape(), options);
  Shape shape(x.shape().size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    shape[request.axis_order[i]] = request.ordered_result_shape[i];
  }
  // Counted from the end, the axes stay the same in a batch.
  for (int& axis : options.axes) {
    axis -= axis < 0 ? 0 : static_cast<int>(shape.size());
  }
  std::optional<std::string> batch_options;
  if (!options.parameters) {
    batch_options =
        fmt::format("{} {} {}", fmt::join(options.axes, ","), static_cast<int>(options.norm), options.length);
  }
  const auto points = static_cast<double>(request.batch.size());
  return detail::record_routine(
      {.name = function.name,
       .dtype = request.result_type,
       .shape = std::move(shape),
       .operations = 5 * static_cast<double>(request.batch.members) * points * std::log2(2 * points),
       .batch_options = std::move(batch_options),
       .run = [&function, options = std::move(options)](
                  Context& context,
                  std::span<const Array> operands) { return Call(context, function).run(operands[0], options); }},
      {x});
}

}  // namespace
}  // namespace certa::arrays::fft

namespace certa {

using arrays::fft::Call;

Result fft(Context& context, const Array& x, const FftOptions& options) {
  return Call(context, arrays::fft::forward).run(x, options);
}

Result ifft(Context& context, const Array& x, const FftOptions& options) {
  return Call(context, arrays::fft::inverse).run(x, options);
}

Result rfft(Context& context, const Array& x, const FftOptions& options) {
  return Call(context, arrays::fft::real_forward).run(x, options);
}

Result irfft(Context& context, const Array& x, const FftOptions& options) {
  return Call(context, arrays::fft::real_inverse).run(x, options);
}

LazyArray lazy::fft(const LazyArray& x, const FftOptions& options) {
  return arrays::fft::record(arrays::fft::forward, x, options);
}

LazyArray lazy::ifft(const LazyArray& x, const FftOptions& options) {
  return arrays::fft::record(arrays::fft::inverse, x, options);
}

LazyArray lazy::rfft(const LazyArray& x, const FftOptions& options) {
  return arrays::fft::record(arrays::fft::real_forward, x, options);
}

LazyArray lazy::irfft(const LazyArray& x, const FftOptions& options) {
  return arrays::fft::record(arrays::fft::real_inverse, x, options);
}

}  // namespace certa
