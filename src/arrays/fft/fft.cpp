// Validates a transform, and brings its axes to the end of a contiguous array.
#include "certa/fft.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "arrays/fft/kernel_list.hpp"
#include "arrays/fft/transform.hpp"

namespace certa {
namespace {

using arrays::fft::Batch;
using arrays::fft::Kind;

class Request {
 public:
  Request(Context& context, std::string_view operation, Kind kind, bool inverse, const FftOptions& options)
      : context_(context), operation_(operation), kind_(kind), inverse_(inverse), options_(options) {}

  Result run(const Array& x) {
    runtime::require_floating(operation_, x.dtype());
    require(kind_ != Kind::real_to_half || !runtime::is_complex(x.dtype()), ErrorCode::invalid_argument,
            "the input is complex", "Use the complex transform.");
    require(kind_ == Kind::complex || !options_.parameters, ErrorCode::invalid_argument,
            "FourierParameters apply to complex transforms only", "Use the complex transform.");
    resident_ = runtime::is_resident(context_, x);
    const std::vector<int> order = axis_order(x.shape());
    Array input = runtime::packed(context_, permuted(x, order));
    Shape shape = input.shape();
    Batch batch = describe(shape, x.dtype() == DType::float32 || x.dtype() == DType::complex64);

    const DType complex_type = batch.is_single ? DType::complex64 : DType::complex128;
    if (kind_ != Kind::real_to_half && input.dtype() != complex_type) {
      const Array real = std::exchange(input, allocate(complex_type, input.shape()));
      run_task(batch, input.size(), [&]<class Real>(Real) {
        return arrays::fft::MakeComplex<Real>{static_cast<const Real*>(real.data()),
                                              static_cast<math::StoredComplex<Real>*>(input.data())};
      });
    }
    const DType real_type = batch.is_single ? DType::float32 : DType::float64;
    Array output = allocate(kind_ == Kind::half_to_real ? real_type : complex_type, shape);
    batch.input = input.data();
    batch.output = output.data();
    Report report = arrays::fft::transform(context_.executor(), operation_, batch, resident_);

    if (options_.parameters && std::abs(options_.parameters->b) != 1) {
      const Array plain = std::exchange(output, allocate(complex_type, shape));
      batch.input = plain.data();
      batch.output = output.data();
      run_task(batch, output.size(), [&]<class Real>(Real) {
        return arrays::fft::Resample<Real>{batch, std::abs(std::int64_t{options_.parameters->b})};
      });
    }
    std::vector<int> back(order.size());
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
      back[order[axis]] = static_cast<int>(axis);
    }
    return {runtime::packed(context_, permuted(output, back)), std::move(report)};
  }

 private:
  void require(bool holds, ErrorCode code, std::string_view found, std::string_view remedy) const {
    if (!holds) {
      throw Error(code, fmt::format("{}: {}", operation_, found), std::string(remedy));
    }
  }

  Array allocate(DType dtype, const Shape& shape) const {
    return resident_ ? Array::empty(context_, dtype, shape) : Array::empty(dtype, shape);
  }

  template <class Make>
  void run_task(const Batch& batch, std::int64_t count, const Make& make) const {
    const runtime::Queue queue(context_.executor(), resident_ ? context_.device() : Device::cpu(), operation_);
    arrays::fft::visit_precision(batch, [&]<class Real>(Real) { queue.run(make(Real{}), count, 4); });
    queue.wait();
  }

  /// The batch's axes, and then the transform's.
  std::vector<int> axis_order(const Shape& shape) const {
    const int rank = static_cast<int>(shape.size());
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    bool valid = !options_.axes.empty() && options_.axes.size() <= 3;
    for (int placed = 0; valid && placed < std::ssize(options_.axes); ++placed) {
      const int axis = options_.axes[placed];
      const auto found = std::find(order.begin(), order.end() - placed, axis < 0 ? axis + rank : axis);
      valid = found != order.end() - placed;
      std::rotate(found, found + (valid ? 1 : 0), order.end());
    }
    if (!valid) {
      require(false, ErrorCode::shape_mismatch,
              fmt::format("an array of shape {} cannot be transformed along axes [{}]", to_string(shape),
                          fmt::join(options_.axes, ", ")),
              "Name one to three different axes that it has.");
    }
    return order;
  }

  static Array permuted(const Array& array, const std::vector<int>& order) {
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

  /// Turns `shape` into that of the output.
  Batch describe(Shape& shape, bool is_single) const {
    Batch batch{kind_, is_single, inverse_ ? 1 : -1, {1, 1, 1}, 1, 1, nullptr, nullptr};
    const auto axes = std::ssize(options_.axes);
    std::copy(shape.end() - axes, shape.end(), batch.lengths + 3 - axes);
    batch.members = std::accumulate(shape.begin(), shape.end() - axes, std::int64_t{1}, std::multiplies());
    if (kind_ == Kind::half_to_real) {
      batch.lengths[2] = options_.length != 0 ? options_.length : 2 * (shape.back() - 1);
      require(batch.lengths[2] <= 0 || batch.half_length() == shape.back(), ErrorCode::shape_mismatch,
              fmt::format("a real length of {} has {} frequencies, but the input has {}", batch.lengths[2],
                          batch.half_length(), shape.back()),
              fmt::format("Give a length of {} or {}.", 2 * shape.back() - 2, 2 * shape.back() - 1));
    }
    for (const std::int64_t length : batch.lengths) {
      if (length < 1 || length >= 1L << 31) {
        require(false, ErrorCode::shape_mismatch, fmt::format("a transform would have length {}", length),
                "Give lengths from 1 to 2^31 - 1.");
      }
    }
    shape.back() = kind_ == Kind::real_to_half ? batch.half_length() : batch.lengths[2];
    apply_convention(batch);
    return batch;
  }

  void apply_convention(Batch& batch) const {
    // NumPy's three norms are Mathematica's a = 1, 0 and -1, with b = -1.
    const FourierParameters parameters =
        options_.parameters.value_or(FourierParameters{1.0 - static_cast<int>(options_.norm), -1});
    require(parameters.b != 0 && std::abs(parameters.a) <= 3, ErrorCode::invalid_argument,
            "FourierParameters are out of range", "Give an a from -3 to 3, and a b that is not 0.");
    require(!inverse_ || std::gcd(std::int64_t{parameters.b}, batch.size()) == 1, ErrorCode::invalid_argument,
            "b shares a factor with the length, so the transform has no inverse",
            "Give a b that is coprime to every length.");
    batch.sign = (parameters.b < 0) == inverse_ ? 1 : -1;
    batch.scale = std::pow(static_cast<double>(batch.size()), ((inverse_ ? -parameters.a : parameters.a) - 1) / 2);
  }

  Context& context_;
  std::string_view operation_;
  Kind kind_;
  bool inverse_;
  const FftOptions& options_;
  bool resident_ = false;
};

}  // namespace

Result fft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "fft", Kind::complex, false, options).run(x);
}
Result ifft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "ifft", Kind::complex, true, options).run(x);
}
Result rfft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "rfft", Kind::real_to_half, false, options).run(x);
}
Result irfft(Context& context, const Array& x, const FftOptions& options) {
  return Request(context, "irfft", Kind::half_to_real, true, options).run(x);
}

}  // namespace certa
