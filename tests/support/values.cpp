#include "support/values.hpp"

#include <quadmath.h>

#include "math/any_array.hpp"
#include "runtime/queue.hpp"

namespace certa::testing {
namespace {

bool is_single(DType dtype) { return dtype == DType::float32 || dtype == DType::complex64; }

/// Adds the root mean square of the first entries to the last of them.
void corrupt_one_entry(Context& context, const runtime::Queue& queue, const Array& result) {
  const Array sample = runtime::view_of(result, {std::min<std::int64_t>(result.size(), 1000)});
  Values values = values_of(context, sample);
  double energy = 0;
  for (const std::complex<double> value : values) {
    energy += std::norm(value);
  }
  values.back() += std::sqrt(energy / static_cast<double>(values.size()));
  queue.upload(result.data(), array_of(result.dtype(), sample.shape(), values).data(), sample.bytes());
}

}  // namespace

Array array_of(DType dtype, const Shape& shape, const Values& values) {
  Array array = Array::empty(dtype, shape);
  for (std::int64_t i = 0, size = array.size(); i < size; ++i) {
    math::AnyArray{array.data(), dtype}.store(i, math::Complex<double>{values[i].real(), values[i].imag()});
  }
  return array;
}

Values values_of(Context& context, const Array& array) {
  const Array host = array.to_host(context);
  Values values(host.size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const auto z = math::AnyArray{host.data(), host.dtype()}.load<math::Complex<double>>(i);
    values[i] = {z.re, z.im};
  }
  return values;
}

Array random_array(std::mt19937_64& random, DType dtype, const Shape& shape, Flavour flavour) {
  Values values(Array::empty(DType::uint8, shape).size());
  std::uniform_real_distribution<double> uniform(-1, 1);
  // An even size goes to the end of the type's range. An odd one goes halfway, so that products reach the end.
  const double decades = (is_single(dtype) ? 38 : 307) * (values.size() % 2 == 0 ? 1 : 0.5);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = {uniform(random), uniform(random)};
    switch (flavour) {
      case Flavour::constant: values[i] = {0.1, 0.1}; break;
      case Flavour::cancelling: values[i] = values[0] * (i % 2 == 0 ? 1e3 : -1e3); break;
      case Flavour::badly_scaled: values[i] *= std::pow(10, 8 * uniform(random)); break;
      case Flavour::subnormal: values[i] *= std::pow(10, -decades - 3); break;
      case Flavour::huge: values[i] *= std::pow(10, decades); break;
      default: break;
    }
  }
  if ((flavour == Flavour::with_nan || flavour == Flavour::with_infinity) && !values.empty()) {
    values[random() % values.size()] = flavour == Flavour::with_nan ? NAN : INFINITY;
  }
  return array_of(dtype, shape, values);
}

::testing::AssertionResult near(const Values& found, const Values& expected, DType dtype, double roundings) {
  double largest = 0;
  for (const std::complex<double> value : expected) {
    largest = std::max(largest, std::abs(value));
  }
  if (found.size() != expected.size()) {
    return ::testing::AssertionFailure() << found.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= roundings * (is_single(dtype) ? 0x1p-24 : 0x1p-53) * largest)) {
      return ::testing::AssertionFailure() << "value " << i << " is " << found[i] << ", not " << expected[i];
    }
  }
  return ::testing::AssertionSuccess();
}

long double precise_sine(long double angle) { return static_cast<long double>(sinq(angle)); }
long double precise_cosine(long double angle) { return static_cast<long double>(cosq(angle)); }

void sabotage(Context& context, Sabotage kind, const Array& result, const std::function<void()>& compute) {
  const runtime::Queue queue(context.executor(), result.device(), "sabotage");
  const std::int64_t rows = result.shape()[0];
  const std::int64_t columns = result.shape()[1];
  const std::int64_t row_bytes = result.bytes() / rows;
  auto* const data = static_cast<char*>(result.data());
  if (kind != Sabotage::nothing_done) {
    compute();
    queue.wait();
  }
  switch (kind) {
    case Sabotage::nothing_done: {
      // The memory could hold the right answer from an earlier run, so it is given other stale data.
      const float stale = 3.25;
      queue.zero(data, result.bytes());
      queue.upload(data, &stale, sizeof(stale));
      break;
    }
    case Sabotage::zeros: queue.zero(data, result.bytes()); break;
    case Sabotage::last_row_dropped: queue.zero(data + (rows - 1) * row_bytes, row_bytes); break;
    case Sabotage::transposed: {
      const Array transposed = runtime::packed(context, runtime::view_of(result, {columns, rows}, {1, columns}));
      queue.copy(data, transposed.data(), result.bytes());
      break;
    }
    default: corrupt_one_entry(context, queue, result);
  }
  queue.wait();
}

}  // namespace certa::testing
