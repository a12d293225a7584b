// Products by the Chinese remainder theorem. The CPU runs the same tasks as a GPU, with a plain loop for the bytes.
#include <fmt/format.h>
#include <gmpxx.h>

#include "arrays/dense/compute/compute.hpp"
#include "arrays/dense/front/operands.hpp"
#include "arrays/dense/modular/moduli.hpp"
#include "runtime/arrays.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

namespace modular = arrays::dense::modular;
using arrays::dense::matrix_of;
using arrays::dense::Problem;

mpz_class exactly(__int128 x) { return mpz_class(fmt::format("{}", x)); }

template <class Real>
void expect_round_trips(int count) {
  const modular::Moduli<Real> moduli(count);
  std::mt19937_64 random(count);
  const auto largest = static_cast<std::int64_t>(moduli.max_norm() * (1 - 1e-9));
  std::uniform_int_distribution<std::int64_t> integers(-largest, largest);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::int64_t a = trial < 2 ? largest : integers(random) >> random() % 40;
    const std::int64_t b = trial < 2 ? (2 * trial - 1) * largest : integers(random);
    std::int32_t sums[modular::Moduli<Real>::max_count] = {};
    for (int p = 0; p < count; ++p) {
      const auto modulus = static_cast<int>(modular::all_moduli[p]);
      const auto residue = static_cast<std::int8_t>(moduli.residue(a, p));
      ASSERT_EQ((a - residue) % modulus, 0) << a;
      // A sum over the greatest depth may hold nearly 2^31 more, in multiples of the modulus.
      const int multiples = (static_cast<int>(random() % 3) - 1) * ((1 << 30) / modulus * 2 - 20'000);
      sums[p] = residue * static_cast<std::int8_t>(moduli.residue(b, p)) + multiples * modulus;
    }
    const __int128 product = moduli.combine(sums);
    ASSERT_EQ(exactly(product), exactly(a) * exactly(b)) << count;
    ASSERT_EQ((exactly(product) - modular::check_prime::reduce(product)) % exactly(modular::check_prime::value), 0);
  }
}

TEST(Moduli, RecoverAProductFromItsResidues) {
  expect_round_trips<float>(7);
  expect_round_trips<float>(8);
  expect_round_trips<double>(15);
  expect_round_trips<double>(16);
}

class ModularProducts : public OnEachDevice {
 protected:
  static constexpr std::int64_t rows = 37;
  static constexpr std::int64_t depth = 400;
  static constexpr std::int64_t columns = 45;

  using Entry = std::function<std::complex<double>(std::int64_t line, std::int64_t k)>;

  Values values(const Array& array) { return values_of(context(), array); }

  /// Complex and normal.
  std::complex<double> draw() { return {normal(random), normal(random)}; }

  Result multiply(const Array& a, const Array& b, Problem problem = {}) {
    const Array c = Array::empty(a.dtype(), {a.shape()[0], b.shape()[1]});
    problem.dtype = a.dtype();
    problem.a = problem.a.exists() ? problem.a : matrix_of(a);
    problem.b = problem.b.exists() ? problem.b : matrix_of(b);
    problem.result = matrix_of(c);
    return {c, arrays::dense::compute(context().executor(), "test", problem,
                                      {.modular_use = modular::Use::whenever_accurate})};
  }

  /// Multiplies the matrices with these rows and columns, and returns whether the guard accepted them. If it did, every
  /// entry must be within sqrt(k) u (|A| |B|) of the product in extended precision.
  bool is_accepted(DType dtype, const Entry& row_entry, const Entry& column_entry) {
    Values left(rows * depth), right(depth * columns);
    for (std::int64_t i = 0; i < rows * depth; ++i) {
      left[i] = row_entry(i / depth, i % depth);
    }
    for (std::int64_t i = 0; i < depth * columns; ++i) {
      right[i] = column_entry(i % columns, i / columns);
    }
    const Array a = array_of(dtype, {rows, depth}, left), b = array_of(dtype, {depth, columns}, right);
    const Result product = multiply(a, b);
    EXPECT_EQ(product.report.retries, 0);
    if (!product.report.method.starts_with("int8")) {
      return false;
    }
    EXPECT_EQ(product.report.outcome, Outcome::passed);
    left = values(a);
    right = values(b);
    const Values found = values(product.array);
    const double unit_roundoff = runtime::real_type(dtype) == DType::float32 ? 0x1p-24 : 0x1p-53;
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      std::complex<long double> sum = 0;
      long double magnitudes = 0;
      for (std::int64_t k = 0; k < depth; ++k) {
        const auto term = std::complex<long double>(left[i / columns * depth + k]) *
                          std::complex<long double>(right[k * columns + i % columns]);
        sum += term;
        magnitudes += std::sqrt(std::norm(term));
      }
      if (std::abs(std::complex<long double>(found[i]) - sum) > std::sqrt(depth) * unit_roundoff * magnitudes) {
        ADD_FAILURE() << name(dtype) << ", entry " << i;
        break;
      }
    }
    return true;
  }

  std::mt19937_64 random{1};
  std::normal_distribution<double> normal;
  const Entry dense = [this](std::int64_t, std::int64_t) { return draw(); };
};
CERTA_ON_EACH_DEVICE(ModularProducts);

TEST_P(ModularProducts, TakeDenseScaledHalfEmptyAndCancellingMatrices) {
  const Entry scaled = [&](std::int64_t line, std::int64_t) { return line == 3 ? 0 : draw() * std::pow(7, line - 20); };
  const Entry half_empty = [&](std::int64_t, std::int64_t) { return random() % 2 == 0 ? draw() : 0; };
  const Entry ones = [&](std::int64_t, std::int64_t) { return std::complex(1.0, 1.0); };
  const Entry alternating = [&](std::int64_t, std::int64_t k) {
    return (k % 2 == 0 ? 1.0 : -1.0) * ones(0, 0) + 1e-6 * draw();
  };
  for (const DType dtype : floating_types) {
    EXPECT_TRUE(is_accepted(dtype, dense, dense));
    EXPECT_TRUE(is_accepted(dtype, scaled, dense));
    EXPECT_TRUE(is_accepted(dtype, half_empty, half_empty));
    EXPECT_TRUE(is_accepted(dtype, alternating, ones));
  }
}

TEST_P(ModularProducts, RefuseWhatRoundingToIntegersWouldSpoil) {
  const Entry identity = [](std::int64_t line, std::int64_t k) { return line == k ? 1 : 0; };
  const Entry rising = [&](std::int64_t, std::int64_t k) { return draw() * std::exp2(k / 10 - 20); };
  const Entry falling = [&](std::int64_t, std::int64_t k) { return draw() * std::exp2(20 - k / 10); };
  const Entry even = [&](std::int64_t, std::int64_t k) { return draw() * (k % 2 == 0 ? 1 : 1e-9); };
  const Entry odd = [&](std::int64_t, std::int64_t k) { return draw() * (k % 2 == 1 ? 1 : 1e-9); };
  for (const DType dtype : floating_types) {
    EXPECT_FALSE(is_accepted(dtype, identity, dense));
    EXPECT_FALSE(is_accepted(dtype, rising, falling));
    EXPECT_FALSE(is_accepted(dtype, even, odd));
    const double tiny = runtime::real_type(dtype) == DType::float32 ? 1e-30 : 1e-200;
    for (const double odd_one : {HUGE_VAL, double{NAN}, 1 / tiny}) {
      EXPECT_FALSE(is_accepted(dtype, dense,
                               [&](std::int64_t line, std::int64_t k) { return line + k == 0 ? odd_one : draw(); }));
    }
    EXPECT_FALSE(is_accepted(dtype, [&](std::int64_t, std::int64_t) { return tiny * draw(); }, dense));
  }
}

TEST_P(ModularProducts, KeepTheirBoundAsTheEntriesGrowUneven) {
  int accepted = 0;
  constexpr int trials = 24;
  for (int trial = 0; trial < trials; ++trial) {
    const Entry heavy = [&](std::int64_t, std::int64_t) { return draw() * std::exp(0.08 * trial * normal(random)); };
    accepted += is_accepted(floating_types[trial % 4], heavy, heavy) ? 1 : 0;
  }
  EXPECT_TRUE(accepted > 4 && accepted < trials) << accepted;
}

TEST_P(ModularProducts, OfIntegersAreExact) {
  Values left(2 * 1024), right(1024);
  std::int64_t expected[2] = {};
  for (int k = 0; k < 1024; ++k) {
    right[k] = static_cast<double>(random() % 8);
    for (int row = 0; row < 2; ++row) {
      const auto entry = static_cast<std::int64_t>(random() >> 24) * (1 - 2 * row);
      left[row * 1024 + k] = static_cast<double>(entry);
      expected[row] += entry * static_cast<std::int64_t>(right[k].real());
    }
  }
  const Result product =
      multiply(array_of(DType::float64, {2, 1024}, left), array_of(DType::float64, {1024, 1}, right));
  EXPECT_THAT(product.report.method, HasSubstr("int8"));
  EXPECT_EQ(values(product.array), (Values{static_cast<double>(expected[0]), static_cast<double>(expected[1])}));
}

TEST_P(ModularProducts, TakeAdjointsScalarsAndAnAddend) {
  for (const DType dtype : floating_types) {
    const Array a = random_array(random, dtype, {130, 130}), b = random_array(random, dtype, {130, 130});
    const Array addend = random_array(random, dtype, {130, 130});
    const double imaginary = runtime::is_complex(dtype) ? 0.5 : 0;
    const Result product = multiply(a, b,
                                    {.alpha = {2, imaginary},
                                     .beta = {-1, imaginary},
                                     .a = matrix_of(a).transposed(/*conjugate=*/true),
                                     .b = matrix_of(b).transposed(/*conjugate=*/true),
                                     .addend = matrix_of(addend)});
    const Values left = values(a), right = values(b);
    Values expected = values(addend);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      std::complex<double> sum = 0;
      for (int k = 0; k < 130; ++k) {
        sum += std::conj(left[k * 130 + i / 130] * right[i % 130 * 130 + k]);
      }
      expected[i] = std::complex(2.0, imaginary) * sum + std::complex(-1.0, imaginary) * expected[i];
    }
    EXPECT_THAT(product.report.method, HasSubstr("int8"));
    EXPECT_EQ(product.report.outcome, Outcome::passed);
    EXPECT_TRUE(near(values(product.array), expected, dtype, 16));
  }
}

}  // namespace
}  // namespace certa::testing
