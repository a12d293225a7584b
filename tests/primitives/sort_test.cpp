#include "support/values.hpp"

namespace certa::testing {
namespace {

using Sorts = OnEachDevice;
CERTA_ON_EACH_DEVICE(Sorts);

// CuPy's issue 3324 left the NaN in the middle.
TEST_P(Sorts, PutEveryNanLastAndKeepSignedZeros) {
  for (const double nan : {NAN, -NAN}) {
    const Array x = Array::from(std::vector{0.77, 0.0, nan, 0.5, 0.85, -HUGE_VAL, -0.0, HUGE_VAL});
    const Array sorted = sort(context(), x).array;
    const std::span y = sorted.values<double>();
    EXPECT_EQ(std::vector(y.begin(), y.end() - 1), (std::vector{-HUGE_VAL, 0.0, 0.0, 0.5, 0.77, 0.85, HUGE_VAL}));
    EXPECT_TRUE(std::isnan(y.back()) && std::signbit(y[1]) != std::signbit(y[2]));
    EXPECT_EQ(values_of(context(), argsort(context(), x, {.descending = true}).array),
              (Values{7, 4, 0, 3, 1, 6, 5, 2}));
  }
}

TEST_P(Sorts, AgreeWithAStableSortAlongAnAxis) {
  std::mt19937_64 random(1);
  for (const Shape& shape : {Shape{1, 0, 1}, {1, 1, 1}, {1, 70'001, 1}, {300, 7, 1}, {3, 100, 5}}) {
    for (const DType dtype : {DType::int32, DType::int64, DType::float32, DType::float64}) {
      SCOPED_TRACE(to_string(shape) + std::string(name(dtype)));
      Values x(shape[0] * shape[1] * shape[2]);
      std::ranges::generate(x, [&] { return static_cast<double>(random() % (shape[1] + 1)) - 50; });
      const bool descending = dtype == DType::int64 && shape[1] < 1000;
      const Array payload = random_array(random, DType::complex128, shape);
      const Values carried = values_of(context(), payload);
      Values positions = x;
      Values keys = x;
      Values moved = x;
      for (std::int64_t line = 0; line < shape[0] * shape[2]; ++line) {
        const auto at = [&](std::int64_t j) { return (line / shape[2] * shape[1] + j) * shape[2] + line % shape[2]; };
        std::vector<std::pair<double, int>> pairs(shape[1]);
        for (int j = 0; j < shape[1]; ++j) {
          pairs[j] = {x[at(j)].real() * (descending ? -1 : 1), j};
        }
        std::sort(pairs.begin(), pairs.end());
        for (int j = 0; j < shape[1]; ++j) {
          const int source = pairs[j].second;
          positions[at(j)] = source;
          keys[at(j)] = x[at(source)];
          moved[at(j)] = carried[at(source)];
        }
      }
      const Array a = array_of(dtype, shape, x);
      const SortedPairs sorted = sort_by_key(context(), a, payload, {.axis = 1, .descending = descending});
      EXPECT_EQ(sorted.report.outcome, Outcome::passed);
      EXPECT_TRUE(values_of(context(), sorted.keys) == keys && values_of(context(), sorted.values) == moved);
      EXPECT_TRUE(values_of(context(), sort(context(), a, {.axis = 1, .descending = descending}).array) == keys);
      EXPECT_TRUE(values_of(context(), argsort(context(), a, {.axis = 1, .descending = descending}).array) ==
                  positions);
    }
  }
}

// The CPU partitions a bucket of more than 2^22 numbers itself. Most of these numbers fall in one cell of its table of
// buckets, because the others spread over the whole range.
TEST_P(Sorts, TakeMillionsOfEqualOrCloseNumbers) {
  constexpr int size = 5'000'000;
  for (const int distinct : {1, 2, 1000}) {
    const Array x = Array::empty(DType::int32, {size});
    auto* const numbers = static_cast<std::int32_t*>(x.data());
    for (int i = 0; i < size; ++i) {
      const std::uint32_t scrambled = static_cast<std::uint32_t>(i) * 2654435761U;
      numbers[i] = i % 10 == 0 ? static_cast<std::int32_t>(scrambled) : i % distinct;
    }
    const Result sorted = sort(context(), x);
    EXPECT_EQ(sorted.report.outcome, Outcome::passed);
    EXPECT_EQ(sorted.report.retries, 0);
    const auto* const y = static_cast<const std::int32_t*>(sorted.array.data());
    EXPECT_TRUE(std::is_sorted(y, y + size)) << distinct;
  }
}

TEST_P(Sorts, NameTheFunctionThatWasCalled) {
  const Array complex = Array::empty(DType::complex64, {2});
  const Array real = Array::from(std::vector{2.0, 1.0});
  EXPECT_EQ(error_of([&] { argsort(context(), complex); }).message(),
            "argsort: an operand holds complex64, and complex numbers have no order");
  EXPECT_THAT(error_of([&] { sort_by_key(context(), real, Array::scalar(1)); }).message(),
              HasSubstr("sort_by_key: the operands have shapes (2,) and ()"));
  EXPECT_THAT(error_of([&] { sort(context(), real, {.axis = 1}); }).remedy(), HasSubstr("from -1 to 0"));
  EXPECT_EQ(argsort(context(), real).report.operation, "sort");
}

}  // namespace
}  // namespace certa::testing
