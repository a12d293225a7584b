// See request.hpp. Every sign and normalisation is expressed as Mathematica's FourierParameters {a, b}:
//
//   y[k] = n^((a - 1) / 2) sum over j of x[j] exp(2 pi i b j k / n).
#include "arrays/fft/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "certa/error.hpp"
#include "runtime/arrays.hpp"

namespace certa::arrays::fft {
namespace {

/// Up to this length, the check's integer phases j (j + c) fit in 64 bits (see check/weights.hpp).
constexpr std::int64_t max_length = (std::int64_t{1} << 31) - 1;

/// NumPy's convention in Mathematica's terms.
FourierParameters parameters_of(FftNorm norm) {
  switch (norm) {
    case FftNorm::ortho: return {.a = 0, .b = -1};
    case FftNorm::forward: return {.a = -1, .b = -1};
    case FftNorm::backward: break;
  }
  return {.a = 1, .b = -1};
}

class Validator {
 public:
  Validator(const Function& function, const FftOptions& options) : function_(function), options_(options) {}

  Request request_for(DType dtype, const Shape& shape) const {
    require_suitable_type(dtype);
    std::vector<int> order = axis_order(shape);
    Shape ordered(shape.size());
    std::ranges::transform(order, ordered.begin(), [&](int axis) { return shape[axis]; });
    const Batch batch = describe(dtype, ordered);
    ordered.back() = batch.is_half_spectrum(Role::output) ? batch.half_length() : batch.lengths[2];
    const DType complex_type = batch.is_single ? DType::complex64 : DType::complex128;
    return {.axis_order = std::move(order),
            .batch = batch,
            .result_type = batch.kind == Kind::complex_to_real ? runtime::real_type(complex_type) : complex_type,
            .ordered_result_shape = std::move(ordered)};
  }

 private:
  [[noreturn]] void refuse(ErrorCode code, std::string_view cause, std::string remedy) const {
    throw Error(code, fmt::format("{}: {}", function_.name, cause), std::move(remedy));
  }

  void require_suitable_type(DType dtype) const {
    runtime::require_floating(function_.name, dtype);
    if (function_.kind == Kind::real_to_complex && runtime::is_complex(dtype)) {
      refuse(ErrorCode::invalid_argument, fmt::format("the input must be real, but it holds {}", name(dtype)),
             "Use fft for complex numbers.");
    }
    if (function_.kind != Kind::complex_to_complex && options_.parameters) {
      refuse(ErrorCode::invalid_argument, "FourierParameters apply only to complex transforms",
             "Use fft or ifft, or leave the parameters out.");
    }
  }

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
  Batch describe(DType dtype, const Shape& shape) const {
    const auto axes = std::ssize(options_.axes);
    Batch batch{.kind = function_.kind,
                .is_single = runtime::real_type(dtype) == DType::float32,
                .sign = 0,
                .lengths = {1, 1, 1},
                .members = std::accumulate(shape.begin(), shape.end() - axes, std::int64_t{1}, std::multiplies()),
                .scale = 0,
                .input = nullptr,
                .output = nullptr};
    std::copy(shape.end() - axes, shape.end(), std::end(batch.lengths) - axes);
    if (function_.kind == Kind::complex_to_real) {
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
    if (function_.is_inverse && std::gcd(std::int64_t{b}, batch.size()) != 1) {
      refuse(
          ErrorCode::invalid_argument,
          fmt::format("the Fourier parameter b = {} shares a factor with a length, so the transform has no inverse", b),
          "Give a b that is coprime to every length.");
    }
    // The inverse is the transform with the parameters {-a, -b}.
    const int forward_sign = b < 0 ? -1 : 1;
    batch.sign = function_.is_inverse ? -forward_sign : forward_sign;
    // The check takes the scale on trust, so it is computed until two results agree.
    const volatile double signed_a = function_.is_inverse ? -a : a;
    const auto scale = [&] { return std::pow(static_cast<double>(batch.size()), (signed_a - 1) / 2); };
    do {
      batch.scale = scale();
    } while (batch.scale != scale());
  }

  const Function& function_;
  const FftOptions& options_;
};

}  // namespace

Request request_for(const Function& function, DType dtype, const Shape& shape, const FftOptions& options) {
  return Validator(function, options).request_for(dtype, shape);
}

}  // namespace certa::arrays::fft
