#include <quadmath.h>

#include "arrays/primitives/names.hpp"
#include "runtime/arrays.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using Maps = OnEachDevice;
CERTA_ON_EACH_DEVICE(Maps);

/// The function's value from GCC's libquadmath. MinGW's functions of `long double` are too inaccurate for a reference.
std::complex<double> in_quadruple_precision(Function function, std::complex<double> x, bool is_complex) {
  const auto real_or_complex = [&](__float128 (*of_real)(__float128), __complex128 (*of_complex)(__complex128)) {
    const __complex128 y = is_complex ? of_complex(__complex128{x.real(), x.imag()}) : of_real(x.real());
    return std::complex(static_cast<double>(crealq(y)), static_cast<double>(cimagq(y)));
  };
  switch (function) {
    case Function::negative: return -x;
    case Function::abs: return static_cast<double>(hypotq(x.real(), x.imag()));
    case Function::ceil: return std::ceil(x.real());
    case Function::floor: return std::floor(x.real());
    case Function::sqrt: return real_or_complex(sqrtq, csqrtq);
    case Function::exp: return real_or_complex(expq, cexpq);
    case Function::log: return real_or_complex(logq, clogq);
    case Function::log10: return real_or_complex(log10q, clog10q);
    case Function::sin: return real_or_complex(sinq, csinq);
    case Function::cos: return real_or_complex(cosq, ccosq);
    case Function::tan: return real_or_complex(tanq, ctanq);
    case Function::arcsin: return real_or_complex(asinq, casinq);
    case Function::arccos: return real_or_complex(acosq, cacosq);
    case Function::arctan: return real_or_complex(atanq, catanq);
    case Function::sinh: return real_or_complex(sinhq, csinhq);
    case Function::cosh: return real_or_complex(coshq, ccoshq);
    case Function::tanh: break;
  }
  return real_or_complex(tanhq, ctanhq);
}

TEST_P(Maps, AgreeWithQuadruplePrecision) {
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
        const std::complex<double> expected = in_quadruple_precision(function, x[i], is_complex);
        if (std::isnan(expected.real())) {
          EXPECT_TRUE(std::isnan(y[i].real())) << entry.name << x[i];
        } else if (std::abs(expected) < 1e37 && std::abs(expected) > 1e-37) {
          EXPECT_TRUE(near({y[i]}, {expected}, dtype, 12)) << entry.name << x[i];
        }
      }
    }
  }
}

// Near overflow the compiler joins a sine and a cosine in one call of sincos, which the C library may implement apart.
TEST_P(Maps, ReduceLargeAnglesWithAllTheDigitsOfPi) {
  for (const Function function : {Function::exp, Function::sinh, Function::cosh}) {
    for (const std::complex<double> z : Values{{0.5, 3e9}, {0.5, 1e22}, {709.5, 3e9}, {709.5, 1e22}}) {
      const Values found = values_of(context(), map(context(), function, Array::scalar(z)).array);
      EXPECT_TRUE(near(found, {in_quadruple_precision(function, z, true)}, DType::complex128, 12)) << z;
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
