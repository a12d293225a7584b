#include "arrays/primitives/names.hpp"
#include "runtime/arrays.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using Maps = OnEachDevice;
CERTA_ON_EACH_DEVICE(Maps);

template <class Number>
Number by_the_library(Function function, Number x) {
  switch (function) {
    case Function::negative: return -x;
    case Function::abs: return std::abs(x);
    case Function::ceil: return std::ceil(std::real(x));
    case Function::floor: return std::floor(std::real(x));
    case Function::sqrt: return std::sqrt(x);
    case Function::exp: return std::exp(x);
    case Function::log: return std::log(x);
    case Function::log10: return std::log10(x);
    case Function::sin: return std::sin(x);
    case Function::cos: return std::cos(x);
    case Function::tan: return std::tan(x);
    case Function::arcsin: return std::asin(x);
    case Function::arccos: return std::acos(x);
    case Function::arctan: return std::atan(x);
    case Function::sinh: return std::sinh(x);
    case Function::cosh: return std::cosh(x);
    case Function::tanh: break;
  }
  return std::tanh(x);
}

TEST_P(Maps, AgreeWithTheStandardLibraryInLongDouble) {
  std::mt19937_64 random(1);
  for (const DType dtype : floating_types) {
    const bool is_complex = runtime::is_complex(dtype);
    Values x = values_of(context(), random_array(random, dtype, {150}, Flavour::badly_scaled));
    x.insert(x.end(), {{-4, 0.0}, {-4, -0.0}, {2, -0.0}, {0.0, 3}, {-0.0, -3}, {0.6, 0.8}, {1.0000001, 1e-9}});
    const Array a = array_of(dtype, {std::ssize(x)}, x);
    x = values_of(context(), a);
    for (const auto& entry : base::name_table<Function>) {
      const Function function = entry.value;
      if (is_complex && (function == Function::ceil || function == Function::floor)) {
        EXPECT_EQ(error_of([&] { map(context(), function, a); }).code(), ErrorCode::invalid_argument);
        continue;
      }
      const Result result = map(context(), function, a);
      EXPECT_EQ(result.report.retries, 0);
      const Values y = values_of(context(), result.array);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::complex<double> expected(is_complex ? by_the_library<std::complex<long double>>(function, x[i])
                                                       : by_the_library<long double>(function, x[i].real()));
        if (std::isnan(expected.real())) {
          EXPECT_TRUE(std::isnan(y[i].real())) << entry.name << x[i];
        } else if (std::abs(expected) < 1e37 && std::abs(expected) > 1e-37) {
          EXPECT_TRUE(near({y[i]}, {expected}, dtype, 12)) << entry.name << x[i];
        }
      }
    }
  }
}

TEST_P(Maps, BroadcastAndPromote) {
  const Array column = array_of(DType::int32, {2, 1}, {6, -9});
  const auto expect = [&](Arithmetic operation, const Array& b, DType dtype, const Values& expected) {
    const Result result = map(context(), operation, column.to_device(context()), b);
    EXPECT_EQ(result.array.dtype(), dtype);
    EXPECT_EQ(result.report.outcome, Outcome::passed);
    EXPECT_EQ(values_of(context(), result.array), expected);
  };
  expect(Arithmetic::add, array_of(DType::int64, {3}, {1, 2, 3}), DType::int64, {7, 8, 9, -8, -7, -6});
  expect(Arithmetic::subtract, Array::scalar(0.5F), DType::float64, {5.5, -9.5});
  expect(Arithmetic::multiply, column, DType::int32, {36, 81});
  expect(Arithmetic::divide, Array::scalar(4), DType::float64, {1.5, -2.25});
  expect(Arithmetic::divide, Array::scalar(std::complex<float>(1, 1)), DType::complex128, {{3, -3}, {-4.5, 4.5}});
  expect(Arithmetic::minimum, Array::scalar(0), DType::int32, {0, -9});
  expect(Arithmetic::maximum, Array::empty(DType::float32, {0}), DType::float64, {});
  EXPECT_TRUE(std::isnan(
      map(context(), Arithmetic::maximum, Array::scalar(NAN), Array::scalar(1.0F)).array.values<float>()[0]));
  EXPECT_EQ(map(context(), Function::sqrt, Array::scalar(2)).array.values<double>()[0], std::sqrt(2));
  EXPECT_THAT(error_of([&] { map(context(), Arithmetic::add, column, Array::empty(DType::int32, {3, 1})); }).message(),
              HasSubstr("add: the shapes (2, 1) and (3, 1)"));
  EXPECT_THAT(error_of([&] { map(context(), Arithmetic::multiply, column, Array::scalar(INT32_MAX)); }).message(),
              HasSubstr("multiply: multiply(6, 2147483647) does not fit in int32"));
  EXPECT_THAT(error_of([&] { map(context(), Function::abs, Array::scalar(INT64_MIN)); }).message(),
              HasSubstr("abs: abs(-9223372036854775808) does not fit in int64"));
}

TEST_P(Maps, ReachEveryElementOfALongArray) {
  constexpr int size = 20'001;
  Values x(size);
  Values expected(size);
  for (int i = 0; i < size; ++i) {
    x[i] = i;
    expected[i] = 7 - i;
  }
  for (const DType dtype : {DType::int32, DType::int64, DType::float32, DType::float64, DType::complex64}) {
    const Array a = array_of(dtype, {size}, x);
    on_each_instruction_set([&] {
      EXPECT_EQ(values_of(context(), map(context(), Arithmetic::subtract, Array::scalar(7), a).array), expected);
    });
  }
  x[size - 300] = INT32_MIN;
  EXPECT_THAT(error_of([&] { map(context(), Function::negative, array_of(DType::int32, {size}, x)); }).message(),
              HasSubstr("negative(-2147483648) does not fit in int32, at element [19701]"));
}

TEST_P(Maps, NameTheFunctionInMessagesAndTheFamilyInTheReport) {
  EXPECT_EQ(error_of([&] { map(context(), Function::sqrt, Array::empty(DType::uint8, {1})); }).message(),
            "sqrt: an operand holds uint8, which this function does not take");
  EXPECT_EQ(map(context(), Function::sqrt, Array::scalar(2)).report.operation, "map");
}

}  // namespace
}  // namespace certa::testing
