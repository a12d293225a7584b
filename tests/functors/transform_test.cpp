#include <numeric>

#include "functors/cases.hpp"
#include "runtime/queue.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using namespace functors;
using ::testing::AllOf;
using Functors = OnEachDevice;
CERTA_ON_EACH_DEVICE(Functors);

TEST_P(Functors, GiveTheSameBitsForAnyThreadsSlicesAndBackEnd) {
  Context one({.device = Device::cpu(), .threads = 1});
  for (const std::int64_t count : {0, 1, 33, 1025, (1 << 20) + 1, is_thorough() ? 50'000'017 : 2'500'003}) {
    long double expected = 0;
    double size = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      expected += awkward_term(i);
      size += std::abs(awkward_term(i));
    }
    const double found = sum_awkward(one, count, 1).value;
    // No term meets 200 additions.
    EXPECT_NEAR(found, expected, 200 * 0x1p-53 * size);
    EXPECT_EQ(sum_awkward(context(), count, 0.05).value, found) << count;
    EXPECT_EQ(sum_awkward(context(), count, 2e-5).value, found) << count;
  }
}

TEST_P(Functors, RoundAlikeInAnySlicesWhereAProductMayBeFusedWithTheMerge) {
  // Each of the 2^18 accumulators adds products near 1/5 and near -1/5 in turn, so each product's rounding shows.
  constexpr std::int64_t accumulators = 1 << 18;
  const double roots[] = {(1 + std::sqrt(1 + 4 / 5.0)) / 2, (1 + std::sqrt(1 - 4 / 5.0)) / 2};
  std::vector<double> values(20 * accumulators);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = roots[i / accumulators % 2];
  }
  const Array x = Array::from(values).to_device(context());
  const double in_one_slice = sum_products(context(), x, 1);
  EXPECT_NEAR(in_one_slice, 0, 0x1p-52 * std::ssize(values));
  EXPECT_EQ(sum_products(context(), x, 2e-5), in_one_slice);
}

TEST_P(Functors, FindAChangeInTheirDataAfterItWasPlaced) {
  const Array ones = LazyArray(context(), Array::from(std::vector(100, 1.0))).evaluate().array;
  EXPECT_EQ(sum_table(context(), ones, [](const double*) {}), 100);
  const auto change = [&](const double* table) {
    const runtime::Queue queue(context().executor(), GetParam(), "test");
    const double two = 2;
    queue.upload(const_cast<double*>(table) + 7, &two, sizeof(two));
    queue.wait();
  };
  const Error error = error_of([&] { sum_table(context(), ones, change); });
  EXPECT_EQ(error.code(), ErrorCode::check_failed);
  EXPECT_THAT(error.message(), HasSubstr("has changed in memory"));
}

TEST_P(Functors, VisitEveryPairOnce) {
  for (const auto& [items, paths] : {IndexSpace{3, 5}, {10'000, 131}, {1, 70'001}, {1'100'000, 2}, {4, 0}, {0, 4}}) {
    const auto [by_item, total] = sum_pairs(context(), {items, paths});
    std::vector<std::int64_t> expected(items);
    for (std::int64_t item = 0; item < items; ++item) {
      expected[item] = 7 + 1000 * item * paths + paths * (paths - 1) / 2;
    }
    EXPECT_TRUE(by_item == expected) << items << " by " << paths;
    EXPECT_EQ(total, std::accumulate(expected.begin(), expected.end(), 7 - 7 * items));
  }
  const Error negative = error_of([&] { sum_pairs(context(), {-1, 2}); });
  EXPECT_EQ(negative.code(), ErrorCode::invalid_argument);
  EXPECT_THAT(negative.message(), HasSubstr("transform_reduce_by_item: a functor cannot be called -1 by 2 times"));
}

// Thrust's issue 655 gave 1410065408 for ten billion.
TEST_P(Functors, CountPastThirtyTwoBitsOnAGpuOrIfThorough) {
  const std::int64_t count = is_thorough() || GetParam().is_cuda() ? 10'000'000'000 : 100'000;
  EXPECT_EQ(count_to(context(), count).value, count);
}

TEST_P(Functors, SumShortIntegersExactlyOrRefuse) {
  EXPECT_EQ(sum_as_int(context(), 65'536), 32'768 * 65'535);
  EXPECT_THAT(error_of([&] { sum_as_int(context(), 65'537); }).message(), HasSubstr("overflow: the sum 2147516416"));
}

TEST_P(Functors, SumSixtyFourBitIntegersExactlyOrRefuse) {
  using Signed = std::vector<std::int64_t>;
  using Unsigned = std::vector<std::uint64_t>;
  constexpr std::int64_t max = std::numeric_limits<std::int64_t>::max();
  constexpr std::int64_t min = std::numeric_limits<std::int64_t>::min();
  // Only the whole sum must fit.
  EXPECT_EQ(sum_as<std::int64_t>(context(), Signed{max, max, max, min, min, 2}), max);
  EXPECT_EQ(sum_as<std::int64_t>(context(), Signed{min, -1, 1}), min);
  EXPECT_EQ(sum_as<std::uint64_t>(context(), Signed{max, -1, max, 2}), std::numeric_limits<std::uint64_t>::max());

  EXPECT_THAT(error_of([&] { sum_as<std::int64_t>(context(), Signed{max, 1}); }).message(),
              HasSubstr("the sum 9223372036854775808 does not fit the initial value's type, int64"));
  // This is 0 modulo 2^64.
  EXPECT_THAT(error_of([&] { sum_as<std::int64_t>(context(), Signed{min, min}); }).message(),
              HasSubstr("the sum -18446744073709551616 "));
  EXPECT_THAT(error_of([&] { sum_as<std::uint64_t>(context(), Signed{1, -2}); }).message(),
              HasSubstr("the sum -1 does not fit the initial value's type, uint64"));
  EXPECT_THAT(error_of([&] { sum_as<std::int64_t>(context(), Unsigned{1ULL << 63}); }).message(),
              HasSubstr("the sum 9223372036854775808 "));
}

TEST_P(Functors, TakeLargeValues) {
  const int count = GetParam().is_cuda() ? 300'000 : 3000;
  EXPECT_THAT(sum_profiles(context(), count).at, ::testing::Each(count));
}

TEST_P(Functors, MapIndicesAndArrays) {
  EXPECT_EQ(squares(context(), 5000).array.to_host(context()).values<std::int64_t>()[4999], 4999 * 4999);
  const Array x = array_of(DType::float32, {2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(halves(context(), x).array.shape(), x.shape());
  EXPECT_THAT(halves(context(), x).array.values<double>().back(), 2);
  EXPECT_EQ(halves(context(), x.to_device(context())).array.device(), context().device());
  std::vector<double> many(GetParam().is_cuda() ? 40'000'000 : 1000, -5);
  many[many.size() - 3] = -2;
  EXPECT_EQ(largest(context(), Array::view(many)), -2);
  EXPECT_THAT(error_of([&] { largest(context(), x); }).message(), HasSubstr("float32"));
}

TEST_P(Functors, ReportProgressAndStopWhenCancelled) {
  std::vector<std::int64_t> seen;
  Context watched({.device = GetParam(),
                   .on_progress = [&](const Progress& progress) { seen.push_back(progress.done); },
                   .should_cancel = [&] { return seen.size() == 3; }});
  EXPECT_EQ(error_of([&] { slow_sum(watched, {10'000, 1'000'000}, 100, 1e-3); }).code(), ErrorCode::cancelled);
  ASSERT_EQ(seen.size(), 3);
  EXPECT_LT(seen[0], seen[2]);
}

TEST_P(Functors, WarnOfACallThatOutlastsItsSlice) {
  const Report report = slow_sum(context(), {2, 1}, GetParam().is_cuda() ? 2'000'000 : 10'000'000, 1e-4).report;
  EXPECT_THAT(report.warnings, ::testing::ElementsAre(HasSubstr("IndexSpace")));
}

TEST_P(Functors, EstimateMeansWithHonestErrors) {
  // The geometric mean is lognormal.
  const double variance = 0.04 * 9 * 17 / (6 * 64);
  const double mean = -0.02 * 9 / 16;
  const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  const double exact = 100 * (std::exp(mean + variance / 2) * cdf((mean + variance) / std::sqrt(variance)) -
                              cdf(mean / std::sqrt(variance)));
  double errors[2]{};
  for (const int dimensions : {0, 8}) {
    int within_two = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      const Estimate estimate = asian_call(context(), {.paths = 2048, .seed = seed, .sobol_dimensions = dimensions});
      within_two += std::abs(estimate.mean - exact) < 2 * estimate.standard_error ? 1 : 0;
      errors[dimensions / 8] += estimate.standard_error;
    }
    EXPECT_THAT(within_two, AllOf(::testing::Ge(87), ::testing::Le(99))) << dimensions;
  }
  EXPECT_LT(5 * errors[1], errors[0]);
}

TEST_P(Functors, NameTheFirstPathThatIsNotFinite) {
  for (const int dimensions : {0, 2}) {
    EXPECT_THAT(error_of([&] { poisoned(context(), {.paths = 1024, .sobol_dimensions = dimensions}); }).message(),
                HasSubstr("path 77 of item 2 is the first that gave nan"));
  }
  EXPECT_THAT(error_of([&] { poisoned(context(), {.paths = 1000, .sobol_dimensions = 2}); }).message(),
              HasSubstr("16 scrambles"));
}

using FunctorsOnGpu = OnEachDevice;
CERTA_ON_DEVICES(FunctorsOnGpu, Device::cuda());

TEST_P(FunctorsOnGpu, NameAWrongArchitectureAndCompiler) {
  const Error error = error_of([&] { run_foreign(context()); });
  EXPECT_EQ(error.code(), ErrorCode::no_kernel_image);
  EXPECT_THAT(error.what(), ::testing::ContainsRegex("compiled for sm_110, but .* is sm_[0-9]+.*-arch=sm_[0-9]+"));
  const auto twice = [](std::int64_t i) { return 2 * i; };
  EXPECT_THAT(error_of([&] { transform(context(), 3, twice); }).remedy(), HasSubstr("nvcc"));
  Context automatic;
  EXPECT_EQ(transform(automatic, 3, twice).array.values<std::int64_t>()[2], 4);
}

TEST(Examples, CounterpartiesBuiltOutsideMatchTheClosedForm) {
  const Ran ran = Sandbox().run("counterparties 8 10");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_P(Functors, RepeatAShareOfAPureFunctorsCallsAndSayHowMany) {
  constexpr std::int64_t count = 1 << 20;
  const auto share_repeated = [&](Check check, bool is_pure) {
    Context checking({.device = GetParam(), .check = check});
    const Array calls = Array::from<std::int64_t>({0}).to_device(checking);
    const Report report =
        functors::count_calls(checking, count, static_cast<std::uint64_t*>(calls.data()), is_pure).report;
    const double share = static_cast<double>(calls.to_host(checking).values<std::int64_t>()[0] - count) / count;
    EXPECT_NEAR(report.coverage, share, share / 4);
    return share;
  };
  EXPECT_NEAR(share_repeated(Check::on, true), 1.0 / 64, 0.004);
  EXPECT_EQ(share_repeated(Check::strict, true), 1);
  EXPECT_EQ(share_repeated(Check::strict, false), 0);
  EXPECT_EQ(share_repeated(Check::off, true), 0);
}

}  // namespace
}  // namespace certa::testing
