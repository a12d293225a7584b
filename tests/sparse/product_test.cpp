#include <fmt/core.h>

#include "arrays/sparse/check/checksum_tasks.hpp"
#include "arrays/sparse/state.hpp"
#include "runtime/queue.hpp"
#include "sparse/reference.hpp"

namespace certa::testing {
namespace {

using SparseProduct = OnEachDevice;
CERTA_ON_EACH_DEVICE(SparseProduct);

/// Compares spmv, for random vectors and scalars, with the definition. Returns the method that it reported.
std::string expect_reference(Context& context, std::mt19937_64& random, const TestEntries& entries, Op op,
                             std::int64_t width) {
  const DType dtype = entries.values.dtype();
  SCOPED_TRACE(fmt::format("{} {} with {} entries, op {}, width {}", name(dtype), to_string(entries.shape),
                           entries.rows.size(), static_cast<int>(op), width));
  const Array x = random_array(random, dtype, {entries.shape[op == Op::none ? 1 : 0], width});
  const Array y = random_array(random, dtype, {entries.shape[op == Op::none ? 0 : 1], width});
  const Scalar alpha = random() % 2 == 0 ? 1 : Scalar(-1.5, runtime::is_complex(dtype) ? 0.5 : 0);
  const Scalar beta = random() % 2 == 0 ? 0 : Scalar(0.25, runtime::is_complex(dtype) ? -1 : 0);
  Values expected = reference_product(context, entries, op, values_of(context, x), width);
  const Values old = values_of(context, y);
  for (std::size_t i = 0; i < old.size(); ++i) {
    expected[i] = alpha * expected[i] + beta * old[i];
  }
  const Array out = random() % 2 == 0 ? y : y.to_device(context);
  const Report report = spmv(context, op, alpha, entries.matrix(context), x, beta, out);
  EXPECT_EQ(report.outcome, Outcome::passed);
  EXPECT_EQ(report.retries, 0);
  EXPECT_TRUE(near(values_of(context, out), expected, dtype, 200));
  return report.method;
}

TEST_P(SparseProduct, AgreesWithTheDefinition) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto draw = [&](int bits) {
      const std::uint64_t word = random();  // Drawn first, as compilers order the operands of % as they like.
      return static_cast<std::int64_t>(word % (2 << random() % bits));
    };
    const Shape shape{draw(10), draw(10)};
    const TestEntries entries = random_entries(random, floating_types[trial % 4], shape,
                                               std::min(draw(13), 2 * shape[0] * shape[1]), 1 + trial % 5);
    expect_reference(context(), random, entries, static_cast<Op>(trial % 3), trial % 7 < 4 ? 1 : draw(4));
  }
}

TEST_P(SparseProduct, UsesPanelsForLongRowsAndSharesOutUnevenOnes) {
  std::mt19937_64 random(2);
  for (const DType dtype : floating_types) {
    const TestEntries wide = random_entries(random, dtype, {200, 9001}, 90'000, 3);
    TestEntries with_empty_row = random_entries(random, dtype, {50, 20'000}, 150'000, 2);
    std::ranges::replace(with_empty_row.rows, 7, 8);
    const TestEntries uneven = random_entries(random, dtype, {30'000, 70'000}, 90'000, 12);
    EXPECT_THAT(expect_reference(context(), random, wide, Op::none, 1), HasSubstr("panels"));
    EXPECT_THAT(expect_reference(context(), random, with_empty_row, Op::none, 2), HasSubstr("panels"));
    EXPECT_THAT(expect_reference(context(), random, uneven, Op::none, 1), HasSubstr("CSR"));
    expect_reference(context(), random, wide, Op::none, 5);
    expect_reference(context(), random, wide, Op::adjoint, 1);
  }
}

TEST(SparseProductOnHost, IsRightOnEveryInstructionSetAndEqualOnAnyThreads) {
  std::mt19937_64 random(3);
  Context one({.device = Device::cpu(), .threads = 1});
  Context five({.device = Device::cpu(), .threads = 5});
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const std::int64_t columns : {3000, 100'000}) {
      const TestEntries entries = random_entries(random, dtype, {500, columns}, 140'000, 2);
      const SparseMatrix a = entries.matrix(one);
      const SparseMatrix b = entries.matrix(five);
      const Array x = random_array(random, dtype, {columns});
      const Values expected = reference_product(one, entries, Op::none, values_of(one, x), 1);
      on_each_instruction_set([&] {
        const Values y = values_of(one, matmul(one, a, x).array);
        EXPECT_TRUE(near(y, expected, dtype, 50));
        EXPECT_EQ(y, values_of(five, matmul(five, b, x).array));
      });
    }
  }
}

TEST_P(SparseProduct, RepeatsBitForBit) {
  std::mt19937_64 random(4);
  for (const Shape& shape : {Shape{40, 5000}, Shape{9000, 90'000}}) {
    const TestEntries entries = random_entries(random, DType::float32, shape, 100'000, 6, Flavour::badly_scaled);
    for (const Op op : {Op::none, Op::transpose}) {
      const Array x = random_array(random, DType::float32, {shape[op == Op::none ? 1 : 0]});
      const auto run = [&] { return values_of(context(), matmul(context(), entries.matrix(context()), x, op).array); };
      EXPECT_EQ(run(), run());
    }
  }
}

TEST_P(SparseProduct, NeverRaisesAFalseAlarm) {
  std::mt19937_64 random(5);
  const auto flavour = [&] { return static_cast<Flavour>(random() % static_cast<int>(Flavour::count)); };
  for (int trial = 0; trial < (is_thorough() ? 30'000 : 1500); ++trial) {
    const DType dtype = floating_types[trial % 4];
    const auto draw = [&](int bits) { return static_cast<std::int64_t>(1 + random() % (2 << random() % bits)); };
    const Shape shape{draw(6), draw(8)};
    const std::int64_t width = trial % 3 == 0 ? draw(3) : 1;
    const SparseMatrix a = random_entries(random, dtype, shape, draw(9), 2, flavour()).matrix(context());
    const Array x = random_array(random, dtype, {shape[1], width}, flavour());
    const Array y = random_array(random, dtype, {shape[0], width}, flavour());
    const double scalars[]{0, 1, -3, 1e-30, 1e30};
    ASSERT_EQ(a.report().retries, 0) << trial;
    ASSERT_EQ(spmv(context(), Op::none, scalars[random() % 5], a, x, scalars[random() % 5], y).retries, 0) << trial;
  }
}

TEST_P(SparseProduct, CatchesOneCorruptedEntryOrIndex) {
  std::mt19937_64 random(6);
  const runtime::Queue queue(context().executor(), context().device(), "sabotage");
  for (const DType dtype : floating_types) {
    for (const Shape& shape : {Shape{100, 3000}, Shape{5000, 5000}}) {
      const TestEntries entries = random_entries(random, dtype, shape, 40'000);
      const Array x = random_array(random, dtype, {shape[1]});
      for (const auto part : {&arrays::sparse::Storage::values, &arrays::sparse::Storage::indices}) {
        const SparseMatrix a = entries.matrix(context());
        EXPECT_EQ(matmul(context(), a, x).report.outcome, Outcome::passed);
        const Array& corrupted = a.state().storage.*part;
        const std::int64_t item = corrupted.bytes() / a.state().storage.values.size();
        queue.zero(static_cast<char*>(corrupted.data()) + 20 * item,
                   part == &arrays::sparse::Storage::values ? item : 1);
        const Array y = array_of(dtype, {shape[0]}, Values(shape[0], 7));
        EXPECT_EQ(error_of([&] { spmv(context(), Op::none, 1, a, x, 0, y); }).code(), ErrorCode::check_failed);
        EXPECT_EQ(values_of(context(), y), Values(shape[0], 7));
        EXPECT_EQ(error_of([&] { a.to_csr(context()); }).code(), ErrorCode::check_failed);
      }
    }
  }
}

TEST_P(SparseProduct, FollowsTheRulesOfBlasAndWritesAnyStrides) {
  const TestEntries entries{{2, 2}, {0, 1, 1}, {1, 0, 1}, array_of(DType::float64, {3}, {2, 3, 4})};
  const SparseMatrix a = entries.matrix(context());
  const Array nans = array_of(DType::float64, {2}, {NAN, NAN});
  const Array y = array_of(DType::float64, {2}, {1, 10}).to_device(context());
  EXPECT_EQ(spmv(context(), Op::none, 0, a, nans, 2, y).outcome, Outcome::passed);
  EXPECT_EQ(values_of(context(), y), (Values{2, 20}));
  spmv(context(), Op::none, 1, a, y, 0, nans);
  EXPECT_EQ(values_of(context(), nans), (Values{40, 86}));
  const Array reversed = Array::borrow(static_cast<double*>(y.data()) + 1, DType::float64, {2}, {-1}, y.device());
  spmv(context(), Op::none, 1, a, y, 1, reversed);
  EXPECT_EQ(values_of(context(), y), (Values{88, 60}));
  EXPECT_THAT(error_of([&] { spmv(context(), Op::none, 1, a, y, 0, runtime::view_of(y, {2}, {0})); }).message(),
              HasSubstr("share memory"));
}

// CuPy's issue 9850 gave zeros.
TEST_P(SparseProduct, TakesAMillionColumnsInEitherLayout) {
  constexpr std::int64_t width = 1'048'561;
  const SparseMatrix identity = SparseMatrix::from_dense(context(), array_of(DType::float32, {2, 2}, {1, 0, 0, 1}));
  const std::vector<float> ones(2 * width, 1);
  for (const Shape& strides : {Shape{width, 1}, Shape{1, 2}}) {
    const Array y = matmul(context(), identity, runtime::view_of(Array::view(ones), {2, width}, strides)).array;
    EXPECT_TRUE(std::ranges::equal(y.values<float>(), ones));
  }
}

TEST_P(SparseProduct, NamesAVectorOfTheOtherDimension) {
  const SparseMatrix a = TestEntries{{2, 3}, {}, {}, {}}.matrix(context());
  const Error error = error_of([&] { matmul(context(), a, array_of(DType::float64, {2}, {1, 1})); });
  EXPECT_EQ(error.code(), ErrorCode::shape_mismatch);
  EXPECT_THAT(error.message(), ::testing::AllOf(HasSubstr("(2,)"), HasSubstr("(2, 3)"), HasSubstr("swapped")));
  EXPECT_THAT(error_of([&] { matmul(context(), a, Array::empty(DType::uint8, {3})); }).message(),
              HasSubstr("x holds uint8"));
}

TEST_P(SparseProduct, NamesTheFunctionThatWasCalled) {
  const SparseMatrix a = SparseMatrix::from_dense(context(), array_of(DType::float64, {1, 2}, {1, 2}));
  const Array x = array_of(DType::float64, {2}, {1, 1});
  const Array y = array_of(DType::float64, {1}, {0});
  EXPECT_EQ(matmul(context(), a, x).report.operation, "matmul");
  EXPECT_EQ(spmv(context(), Op::none, 1, a, x, 0, y).operation, "spmv");
  EXPECT_THAT(error_of([&] { matmul(context(), a, y); }).message(), HasSubstr("matmul: x has shape (1,)"));
  EXPECT_THAT(error_of([&] { spmv(context(), Op::none, 1, a, x, 0, x); }).message(),
              HasSubstr("spmv: y has shape (2,)"));
}

TEST_P(SparseProduct, TellsNonFiniteInputFromOverflow) {
  const auto names_input = ::testing::ElementsAre(HasSubstr("an input holds NaN or infinity"));
  const auto names_overflow = ::testing::ElementsAre(HasSubstr("may have overflowed"));
  for (const DType dtype : floating_types) {
    SCOPED_TRACE(name(dtype));
    const double huge = runtime::real_type(dtype) == DType::float32 ? 3e38 : 1.5e308;
    const auto row_of = [&](const Values& values) {
      return SparseMatrix::from_dense(context(), array_of(dtype, {1, 2}, values));
    };
    const auto warnings_of = [&](const Values& row, const Values& x, double addend) {
      const Report report =
          spmv(context(), Op::none, 1, row_of(row), array_of(dtype, {2}, x), 1, array_of(dtype, {1}, {addend}));
      EXPECT_EQ(report.outcome, Outcome::inconclusive);
      return report.warnings;
    };
    EXPECT_THAT(warnings_of({1, NAN}, {1, 1}, 0), names_input);
    EXPECT_THAT(warnings_of({1, 1}, {INFINITY, 1}, 0), names_input);
    EXPECT_THAT(warnings_of({1, 1}, {1, 1}, NAN), names_input);
    EXPECT_THAT(warnings_of({1, 1}, {huge, huge}, 0), names_overflow);
    EXPECT_THAT(warnings_of({huge, huge}, {1, 1}, 0), names_overflow);
    EXPECT_THAT(row_of({1, NAN}).report().warnings, names_input);
    EXPECT_THAT(row_of({huge, huge}).report().warnings, names_overflow);
  }
}

TEST_P(SparseProduct, LeavesTheOutputUnchangedWhenCancelled) {
  const SparseMatrix a = SparseMatrix::from_dense(context(), array_of(DType::float64, {2, 2}, {1, 2, 3, 4}));
  for (const std::int64_t width : {1, 2, 5}) {
    const Array x = array_of(DType::float64, {2, width}, Values(2 * width, 1));
    const Array y = array_of(DType::float64, {2, width}, Values(2 * width, 7));
    context().cancel();
    EXPECT_EQ(error_of([&] { spmv(context(), Op::none, 1, a, x, 1, y); }).code(), ErrorCode::cancelled);
    EXPECT_EQ(values_of(context(), y), Values(2 * width, 7));
  }
}

TEST_P(SparseProduct, PromotesTypesAndKeepsIntegersExactOnTheDevice) {
  constexpr std::int64_t odd = (INT64_C(1) << 53) + 1;
  const auto placed = [&]<class T>(const std::vector<T>& values) { return Array::from(values).to_device(context()); };
  const auto a = SparseMatrix::from_triplets(
      context(), {1, 2}, {placed(std::vector{0, 0}), placed(std::vector{0, 1}), placed(std::vector{3, -1})});
  const Array exact = matmul(context(), a, placed(std::vector<std::int64_t>{odd, 1})).array;
  EXPECT_EQ(exact.device(), context().device());
  EXPECT_EQ(exact.to_host(context()).values<std::int64_t>()[0], 3 * odd - 1);

  const Array x = placed(std::vector<std::complex<float>>{{1, 2}, {0.5, 0}});
  const Array y = placed(std::vector<std::complex<double>>{10});
  EXPECT_EQ(matmul(context(), a, x).array.dtype(), DType::complex128);
  spmv(context(), Op::none, 2, a, x, 1, y);
  EXPECT_EQ(values_of(context(), y), (Values{{15, 12}}));
  EXPECT_THAT(error_of([&] { spmv(context(), Op::none, 1, a, x, 0, placed(std::vector{0.0})); }).remedy(),
              HasSubstr("complex128"));
}

using SparseOnGpu = OnEachDevice;
CERTA_ON_DEVICES(SparseOnGpu, Device::cuda());

// The entries are the ones of a dense matrix, which makes the product a sum of x.
TEST_P(SparseOnGpu, HoldsMoreThanTwoBillionEntriesIfThorough) {
  const Shape shape{is_thorough() ? 8200 : 8, 1 << 18};
  const Array one = Array::scalar(1.0F).to_device(context());
  const SparseMatrix a = SparseMatrix::from_dense(context(), runtime::view_of(one, shape, {0, 0}));
  EXPECT_EQ(a.entries(), shape[0] * shape[1]);
  std::vector<float> x(shape[1], 1);
  x.back() = 5;
  const Result y = matmul(context(), a, Array::view(x));
  EXPECT_EQ(y.report.outcome, Outcome::passed);
  EXPECT_EQ(values_of(context(), y.array), Values(shape[0], static_cast<double>(shape[1] + 4)));
}

TEST(SparseProductOnHost, NeighboursThatTradePlacesCannotCancelInTheCheck) {
  const arrays::sparse::RandomWeights weights{.seed = 1};
  for (std::int64_t i = 1; i < 100'000; ++i) {
    ASSERT_GE(std::fabs(weights[i] - weights[i - 1]), 0.25);
  }
}

}  // namespace
}  // namespace certa::testing
