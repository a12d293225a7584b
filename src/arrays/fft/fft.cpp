// The public transforms. Each validates its request, brings the chosen axes to the end of a row-major array, transforms
// that as a Batch (batch.hpp), and moves the axes back.
//
// Every sign and normalisation is expressed as Mathematica's FourierParameters {a, b}:
//
//   y[k] = n^((a - 1) / 2) sum over j of x[j] exp(2 pi i b j k / n).
#include "certa/fft.hpp"

#include <fmt/format.h>

#include <numeric>

#include "arrays/fft/cuda/kernel_list.hpp"
#include "arrays/fft/transform.hpp"

namespace certa::arrays::fft {
namespace {

enum class Direction { forward, inverse };

/// Up to this length, the check's integer phases j (j + c) fit in 64 bits (see check/chirp.hpp).
constexpr std::int64_t max_length = (std::int64_t{1} << 31) - 1;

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

/// NumPy's convention in Mathematica's terms.
FourierParameters parameters_of(FftNorm norm) {
  switch (norm) {
    case FftNorm::ortho: return {.a = 0, .b = -1};
    case FftNorm::forward: return {.a = -1, .b = -1};
    case FftNorm::backward: break;
  }
  return {.a = 1, .b = -1};
}

/// One call of a public transform.
class Request {
 public:
  Request(Context& context, std::string_view operation, Kind kind, Direction direction, const FftOptions& options)
      : context_(context),
        operation_(operation),
        kind_(kind),
        is_inverse_(direction == Direction::inverse),
        options_(options) {}

  Result run(const Array& x) {
    require_suitable_type(x.dtype());
    resident_ = runtime::is_resident(context_, x);
    const std::vector<int> order = axis_order(x.shape());
    Array input = runtime::packed(context_, permuted(x, order));
    Batch batch = describe(input);

    const DType complex_type = batch.is_single ? DType::complex64 : DType::complex128;
    if (kind_ != Kind::real_to_complex && input.dtype() != complex_type) {
      input = made_complex(batch, input, complex_type);
    }
    Shape shape = input.shape();
    shape.back() = batch.is_half_spectrum(Role::output) ? batch.half_length() : batch.lengths[2];
    Array output = new_array(kind_ == Kind::complex_to_real ? runtime::real_type(complex_type) : complex_type, shape);
    batch.input = input.data();
    batch.output = output.data();
    Report report = transform(context_.executor(), operation_, batch, resident_);

    // The batch used only the sign of b. Frequency k of the transform with |b| > 1 is its frequency |b| k modulo n.
    if (const std::int64_t step = options_.parameters ? std::abs(std::int64_t{options_.parameters->b}) : 1; step != 1) {
      output = resampled(batch, output, step);
    }
    return {.array = runtime::packed(context_, permuted(output, inverse_permutation(order))),
            .report = std::move(report)};
  }

 private:
  [[noreturn]] void refuse(ErrorCode code, std::string_view cause, std::string remedy) const {
    throw Error(code, fmt::format("{}: {}", operation_, cause), std::move(remedy));
  }

  void require_suitable_type(DType dtype) const {
    runtime::require_floating(operation_, dtype);
    if (kind_ == Kind::real_to_complex && runtime::is_complex(dtype)) {
      refuse(ErrorCode::invalid_argument, fmt::format("the input must be real, but it holds {}", name(dtype)),
             "Use fft for complex numbers.");
    }
    if (kind_ != Kind::complex_to_complex && options_.parameters) {
      refuse(ErrorCode::invalid_argument, "FourierParameters apply only to complex transforms",
             "Use fft or ifft, or leave the parameters out.");
    }
  }

  /// The batch's axes in their own order, and then the transform's in the order in which they were named.
  std::vector<int> axis_order(const Shape& shape) const {
    const auto refuse_axes = [&] {
      refuse(ErrorCode::shape_mismatch,
             fmt::format("an array of shape {} cannot be transformed along axes [{}]", to_string(shape),
                         fmt::join(options_.axes, ", ")),
             "Name one to three of its axes, each at most once.");
    };
    if (options_.axes.empty() || std::ssize(options_.axes) > max_axes) {
      refuse_axes();
    }
    const int rank = static_cast<int>(shape.size());
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    auto batch_end = order.end();
    for (const int axis : options_.axes) {
      const auto found = std::find(order.begin(), batch_end, axis < 0 ? axis + rank : axis);
      if (found == batch_end) {
        refuse_axes();
      }
      std::rotate(found, found + 1, order.end());
      --batch_end;
    }
    return order;
  }

  /// The batch, so far without its arrays, for an input whose last axes are the transform's.
  Batch describe(const Array& input) const {
    const Shape& shape = input.shape();
    const auto axes = std::ssize(options_.axes);
    Batch batch{.kind = kind_,
                .is_single = runtime::real_type(input.dtype()) == DType::float32,
                .sign = 0,
                .lengths = {1, 1, 1},
                .members = std::accumulate(shape.begin(), shape.end() - axes, std::int64_t{1}, std::multiplies()),
                .scale = 0,
                .input = nullptr,
                .output = nullptr};
    std::copy(shape.end() - axes, shape.end(), std::end(batch.lengths) - axes);
    if (kind_ == Kind::complex_to_real) {
      batch.lengths[2] = real_length(shape.back());
    }
    for (const std::int64_t length : batch.lengths) {
      if (length < 1 || length > max_length) {
        refuse(ErrorCode::shape_mismatch, fmt::format("a transform would have length {}", length),
               "Give each transformed axis a length from 1 to 2^31 - 1.");
      }
    }
    set_sign_and_scale(batch);
    return batch;
  }

  /// The length n of the real array whose half spectrum has n / 2 + 1 = `frequencies` entries. By default it is even.
  std::int64_t real_length(std::int64_t frequencies) const {
    const std::int64_t even_length = 2 * (frequencies - 1);
    const std::int64_t length = options_.length != 0 ? options_.length : even_length;
    if (length > 0 && length / 2 + 1 != frequencies) {
      refuse(ErrorCode::shape_mismatch,
             fmt::format("a real array of length {} has {} frequencies, but the input has {}", length, length / 2 + 1,
                         frequencies),
             fmt::format("Give a length of {} or {}.", even_length, even_length + 1));
    }
    return length;
  }

  void set_sign_and_scale(Batch& batch) const {
    const auto [a, b] = options_.parameters.value_or(parameters_of(options_.norm));
    if (b == 0 || !(std::abs(a) <= 3)) {
      refuse(ErrorCode::invalid_argument, fmt::format("the FourierParameters {{{}, {}}} are out of range", a, b),
             "Give an a from -3 to 3, and a b that is not 0.");
    }
    if (is_inverse_ && std::gcd(std::int64_t{b}, batch.size()) != 1) {
      refuse(
          ErrorCode::invalid_argument,
          fmt::format("the Fourier parameter b = {} shares a factor with a length, so the transform has no inverse", b),
          "Give a b that is coprime to every length.");
    }
    // The inverse is the transform with the parameters {-a, -b}.
    const int forward_sign = b < 0 ? -1 : 1;
    batch.sign = is_inverse_ ? -forward_sign : forward_sign;
    batch.scale = std::pow(static_cast<double>(batch.size()), ((is_inverse_ ? -a : a) - 1) / 2);
  }

  Array made_complex(const Batch& batch, const Array& real, DType complex_type) const {
    Array complex = new_array(complex_type, real.shape());
    visit_precision(batch, [&]<class Real>(Real) {
      run_task(MakeComplex<Real>{.from = runtime::elements<Real>(real),
                                 .to = runtime::elements<StoredComplex<Real>>(complex)},
               real.size());
    });
    return complex;
  }

  Array resampled(Batch batch, const Array& spectrum, std::int64_t step) const {
    Array result = new_array(spectrum.dtype(), spectrum.shape());
    batch.input = spectrum.data();
    batch.output = result.data();
    visit_precision(batch,
                    [&]<class Real>(Real) { run_task(Resample<Real>{.batch = batch, .step = step}, result.size()); });
    return result;
  }

  // New arrays, and the tasks that fill them, are on the device that holds the input.

  Array new_array(DType dtype, const Shape& shape) const {
    return resident_ ? Array::empty(context_, dtype, shape) : Array::empty(dtype, shape);
  }

  template <class Task>
  void run_task(const Task& task, std::int64_t count) const {
    constexpr std::int64_t operations_per_entry = 4;
    const runtime::Queue queue(context_.executor(), resident_ ? context_.device() : Device::cpu(), operation_);
    queue.run(task, count, operations_per_entry);
    queue.wait();
  }

  Context& context_;
  std::string_view operation_;
  Kind kind_;
  bool is_inverse_;
  const FftOptions& options_;
  /// Whether the input is on the context's GPU.
  bool resident_ = false;
};

}  // namespace
}  // namespace certa::arrays::fft

namespace certa {

using arrays::fft::Direction;
using arrays::fft::Kind;
using arrays::fft::Request;

Result fft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "fft", Kind::complex_to_complex, Direction::forward, options).run(x);
}

Result ifft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "ifft", Kind::complex_to_complex, Direction::inverse, options).run(x);
}

Result rfft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "rfft", Kind::real_to_complex, Direction::forward, options).run(x);
}

Result irfft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "irfft", Kind::complex_to_real, Direction::inverse, options).run(x);
}

}  // namespace certa
