#include "support/values.hpp"

#include "arrays/dense/check.hpp"
#include "math/any_array.hpp"
#include "runtime/queue.hpp"

namespace certa::testing {
namespace {

bool is_single(DType dtype) { return dtype == DType::float32 || dtype == DType::complex64; }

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
  const double range = is_single(dtype) ? 38 : 307;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = {uniform(random), uniform(random)};
    switch (flavour) {
      case Flavour::constant: values[i] = {0.1, 0.1}; break;
      case Flavour::cancelling: values[i] = values[0] * (i % 2 == 0 ? 1e3 : -1e3); break;
      case Flavour::badly_scaled: values[i] *= std::pow(10, 8 * uniform(random)); break;
      case Flavour::subnormal: values[i] *= std::pow(10, -range * (values.size() % 2 == 0 ? 1 : 0.5) - 3); break;
      case Flavour::huge: values[i] *= std::pow(10, range * (values.size() % 2 == 0 ? 1 : 0.5)); break;
      default: break;
    }
  }
  if (flavour >= Flavour::with_nan && !values.empty()) {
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

void sabotage(Context& context, Sabotage kind, const Array& result, const std::function<void()>& compute) {
  const runtime::Queue queue(context.executor(), result.device(), "sabotage");
  const std::int64_t rows = result.shape()[0];
  const std::int64_t row_bytes = result.bytes() / rows;
  auto* const data = static_cast<char*>(result.data());
  const auto move = [&](void* to, const void* from, std::int64_t bytes) {
    queue.on_gpu() ? context.executor().stream().copy_on_device(to, from, bytes) : queue.download(to, from, bytes);
  };
  if (kind == Sabotage::nothing_done) {
    // Stale memory could hold the right answer from a run before, so it is given other old data.
    queue.zero(data, result.bytes());
    move(data, Array::from(std::vector<double>{3.25}).to_device(context).data(), 4);
    return;
  }
  compute();
  if (kind == Sabotage::zeros || kind == Sabotage::last_row_dropped) {
    const std::int64_t kept = kind == Sabotage::zeros ? 0 : result.bytes() - row_bytes;
    queue.zero(data + kept, result.bytes() - kept);
  } else if (kind == Sabotage::transposed) {
    queue.wait();
    move(data,
         runtime::packed(context, runtime::view_of(result, {result.shape()[1], rows}, {1, result.shape()[1]})).data(),
         result.bytes());
  } else {
    const Array sample = runtime::view_of(result, {std::min<std::int64_t>(result.size(), 1000)});
    queue.wait();
    Values values = values_of(context, sample);
    double energy = 0;
    for (const std::complex<double> value : values) {
      energy += std::norm(value);
    }
    values.back() += std::sqrt(energy / static_cast<double>(values.size()));
    move(data, array_of(result.dtype(), sample.shape(), values).to_device(context).data(), sample.bytes());
  }
  queue.wait();
}

}  // namespace certa::testing
