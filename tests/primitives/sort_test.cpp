#include <numeric>

#include "arrays/primitives/sort_tasks.hpp"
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
          positions[at(j)] = pairs[j].second, keys[at(j)] = x[at(pairs[j].second)],
          moved[at(j)] = carried[at(pairs[j].second)];
        }
      }
      const Array a = array_of(dtype, shape, x);
      const SortedPairs sorted = sort_by_key(context(), a, payload, {1, descending});
      EXPECT_EQ(sorted.report.outcome, Outcome::passed);
      EXPECT_TRUE(values_of(context(), sorted.keys) == keys && values_of(context(), sorted.values) == moved);
      EXPECT_TRUE(values_of(context(), sort(context(), a, {1, descending}).array) == keys);
      EXPECT_TRUE(values_of(context(), argsort(context(), a, {1, descending}).array) == positions);
    }
  }
}

TEST(SortChecks, SeeDisorderLossAndInstability) {
  using namespace arrays::primitives;
  static constexpr double x[]{3, 1, 1, 2};
  const auto accepts_values = [](std::array<double, 4> y) {
    CheckSorted<double>::Value found{};
    for (int i = 0; i < 4; ++i) {
      found.merge(CheckSorted<double>{x, y.data(), 99}(i));
    }
    return found.imbalance == 0 && found.descents == 0;
  };
  EXPECT_TRUE(accepts_values({1, 1, 2, 3}));
  EXPECT_FALSE(accepts_values({1, 2, 1, 3}) || accepts_values({1, 2, 2, 2}) || accepts_values({0, 0, 0, 0}));
  const auto accepts_order = [](std::array<std::int64_t, 4> order) {
    const CheckOrder<double> check{{{1, 4, 1}, order.data()}, x, false};
    return check(0).worst + check(1).worst + check(2).worst + check(3).worst == 0;
  };
  EXPECT_TRUE(accepts_order({1, 2, 3, 0}));
  EXPECT_FALSE(accepts_order({2, 1, 3, 0}) || accepts_order({1, 1, 3, 0}) || accepts_order({1, 2, 0, 3}) ||
               accepts_order({1, 2, 3, 9}));
}

}  // namespace
}  // namespace certa::testing
