// Reductions and scans.
#include <xmmintrin.h>

#include "arrays/primitives/common/call.hpp"
#include "arrays/primitives/reduce/norm.hpp"
#include "runtime/queue.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using Longs = std::vector<std::int64_t>;
using Long = std::complex<long double>;
using Reductions = OnEachDevice;
CERTA_ON_EACH_DEVICE(Reductions);

std::string bytes_of(const Result& result) {
  return {static_cast<const char*>(result.array.data()), static_cast<std::size_t>(result.array.bytes())};
}
std::int64_t last_integer(const Result& result) { return result.array.values<std::int64_t>().back(); }
double last_real(const Result& result) { return result.array.values<double>().back(); }

/// The running results along the middle axis, and the last of each line.
std::pair<Values, Values> running(const Values& x, const Shape& shape, Long start,
                                  const std::function<Long(Long, Long)>& step) {
  Values all(x.size());
  Values last;
  for (std::int64_t line = 0; line < shape[0] * shape[2]; ++line) {
    Long state = start;
    for (std::int64_t j = 0; j < shape[1]; ++j) {
      const std::int64_t at = (line / shape[2] * shape[1] + j) * shape[2] + line % shape[2];
      all[at] = state = step(state, x[at]);
    }
    last.emplace_back(state);
  }
  return {all, last};
}

TEST_P(Reductions, AgreeWithTheDefinitionAlongAnAxis) {
  std::mt19937_64 random(1);
  const auto passed = [&](const Result& result) {
    EXPECT_EQ(result.report.outcome, Outcome::passed) << result.report.operation;
    EXPECT_EQ(result.report.retries, 0);
    return values_of(context(), result.array);
  };
  for (const Shape& shape :
       {Shape{1, 1, 1}, {3, 0, 2}, {0, 4, 1}, {70, 9, 1}, {37, 33, 1}, {2, 4200, 1}, {2, 1100, 3}, {2, 200, 9}}) {
    for (const DType dtype :
         {DType::int32, DType::int64, DType::float32, DType::float64, DType::complex64, DType::complex128}) {
      SCOPED_TRACE(to_string(shape) + std::string(name(dtype)));
      Values x(shape[0] * shape[1] * shape[2]);
      std::ranges::generate(x, [&] {
        return runtime::is_integer(dtype) ? static_cast<double>(random() % 2001) - 1000
                                          : std::polar(1.0, static_cast<double>(random() % 1000) / 9e3);
      });
      const Array a = array_of(dtype, shape, x).to_device(context());
      x = values_of(context(), a);
      const auto [sums, totals] = running(x, shape, 0, std::plus());
      const double roundings = runtime::is_integer(dtype) ? 0 : 40;
      EXPECT_TRUE(near(passed(sum(context(), a, 1)), totals, dtype, roundings));
      EXPECT_TRUE(near(passed(scan(context(), Scan::sum, a, {.axis = -2})), sums, dtype, roundings));
      EXPECT_TRUE(near(passed(dot(context(), a, a, 1)),
                       running(x, shape, 0, [](Long s, Long v) { return s + v * v; }).second, dtype, roundings));
      EXPECT_TRUE(near(passed(norm(context(), a, 1)),
                       running(x, shape, 0, [](Long s, Long v) { return std::hypot(s.real(), std::abs(v)); }).second,
                       dtype, 40));
      if (!runtime::is_integer(dtype)) {
        const auto [products, last] = running(x, shape, 1, std::multiplies());
        EXPECT_TRUE(near(passed(product(context(), a, 1)), last, dtype, 400));
        EXPECT_TRUE(near(passed(scan(context(), Scan::product, a, {.axis = 1})), products, dtype, 400));
      }
      if (!runtime::is_complex(dtype) && shape[1] > 0) {
        const auto [lows, lowest] = running(x, shape, 1e9, [](Long s, Long v) { return std::min(s.real(), v.real()); });
        const auto [highs, highest] =
            running(x, shape, -1e9, [](Long s, Long v) { return std::max(s.real(), v.real()); });
        EXPECT_EQ(passed(min(context(), a, 1)), lowest);
        EXPECT_EQ(passed(max(context(), a, 1)), highest);
        EXPECT_EQ(passed(scan(context(), Scan::min, a, {.axis = 1})), lows);
        EXPECT_EQ(passed(scan(context(), Scan::max, a, {.axis = 1})), highs);
        EXPECT_EQ(scan(context(), Scan::max, a).array.dtype(), dtype);
      }
    }
  }
}

TEST_P(Reductions, FindTheFirstOfEqualExtremesOrTheFirstNanInLongRows) {
  // The length is odd, so the rows start at every alignment.
  constexpr std::int64_t rows = 24, length = 9301;
  std::mt19937_64 random(1);
  for (const DType dtype : {DType::int32, DType::int64, DType::float32, DType::float64}) {
    const bool is_floating = dtype == DType::float32 || dtype == DType::float64;
    Values x(rows * length);
    Values expected(rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto first = static_cast<std::int64_t>(random() % (length - 300));
      const bool has_nan = is_floating && row % 3 == 0;
      x[row * length] = has_nan ? 9 : 0;
      for (const std::int64_t after : {0, 1, 3, 31, 130, 299}) {
        x[row * length + first + after] = has_nan ? NAN : 7;
      }
      expected[row] = first;
    }
    const Array a = array_of(dtype, {rows, length}, x).to_device(context());
    EXPECT_EQ(values_of(context(), argmax(context(), a, 1).array), expected) << name(dtype);
    const Array negated = map(context(), Function::negative, a).array;
    EXPECT_EQ(values_of(context(), argmin(context(), negated, 1).array), expected) << name(dtype);
  }
}

TEST_P(Reductions, FindTheFirstOfEqualExtremesInEveryColumn) {
  std::mt19937_64 random(1);
  // Infinities of both signs make the CPU's fast search give way to its general one.
  for (const double largest : {9.0, HUGE_VAL}) {
    for (const Shape& shape : {Shape{9000, 1}, {300, 16}, {27, 2064}}) {
      const double choices[] = {-largest, largest, 0.0, -0.0, 1, 2, 3, 4, 5, 6, 7, 8};
      Values x(shape[0] * shape[1]);
      std::ranges::generate(x, [&] { return choices[random() % std::size(choices)]; });
      Values lowest(shape[1]);
      Values highest(shape[1]);
      for (std::int64_t column = 0; column < shape[1]; ++column) {
        std::vector<double> line(shape[0]);
        for (std::int64_t row = 0; row < shape[0]; ++row) {
          line[row] = static_cast<double>(x[row * shape[1] + column].real());
        }
        lowest[column] = std::ranges::min_element(line) - line.begin();
        highest[column] = std::ranges::max_element(line) - line.begin();
      }
      for (const DType dtype : {DType::float32, DType::float64}) {
        const Array a = array_of(dtype, shape, x).to_device(context());
        EXPECT_EQ(values_of(context(), argmin(context(), a, 0).array), lowest);
        EXPECT_EQ(values_of(context(), argmax(context(), a, 0).array), highest);
      }
    }
  }
}

TEST_P(Reductions, HaveTheSameBitsOnEveryBackEndAndThreadCount) {
  std::mt19937_64 random(2);
  Context one({.device = Device::cpu(), .threads = 1});
  Context seven({.device = GetParam(), .threads = 7});
  for (const DType dtype : floating_types) {
    for (const Shape& shape : {Shape{63}, {4097}, {GetParam().is_cuda() ? 2'100'001 : 140'001}, {301, 131}}) {
      const Array x = random_array(random, dtype, shape, Flavour::badly_scaled);
      const auto all = [&](Context& on) {
        return bytes_of(sum(on, x, 0)) + bytes_of(sum(on, x, -1)) + bytes_of(dot(on, x, x)) + bytes_of(norm(on, x)) +
               bytes_of(scan(on, Scan::sum, x, {.axis = 0})) +
               bytes_of(scan(on, Scan::sum, x, {.axis = -1, .exclusive = true}));
      };
      EXPECT_TRUE(all(one) == all(seven)) << name(dtype) << to_string(shape);
      const std::string total = bytes_of(sum(seven, x));
      on_each_instruction_set([&] { EXPECT_EQ(bytes_of(sum(one, x)), total); });
    }
  }
}

TEST_P(Reductions, NeverRaiseAFalseAlarm) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < (is_thorough() ? 20'000 : 640); ++trial) {
    const Shape shape{1 + static_cast<std::int64_t>(random() % (2 << random() % 11))};
    const Array x = random_array(random, floating_types[trial % 4], shape,
                                 static_cast<Flavour>(trial / 4 % static_cast<int>(Flavour::count)));
    for (const Result& result : {sum(context(), x), product(context(), x), dot(context(), x, x), norm(context(), x),
                                 scan(context(), Scan::sum, x), scan(context(), Scan::product, x)}) {
      ASSERT_EQ(result.report.retries, 0) << trial << result.report.operation;
    }
  }
}

TEST_P(Reductions, FollowNumPyAtTheEdges) {
  Context& on = context();
  const auto reals = [](const std::vector<double>& values) { return Array::from(values); };
  EXPECT_EQ(last_integer(argmax(on, reals({1, 7, -9, 7}))), 1);
  EXPECT_EQ(last_integer(argmin(on, reals({1, NAN, -9, NAN}))), 1);
  EXPECT_EQ(last_integer(argmin(on, reals({0.0, -0.0}))), 0);
  EXPECT_TRUE(std::isnan(last_real(max(on, reals({1, NAN, 2})))));
  EXPECT_TRUE(std::isnan(last_real(scan(on, Scan::min, reals({1, NAN, -2})))));
  EXPECT_EQ(last_integer(argmax(on, Array::from(Longs{INT64_MIN, INT64_MIN}))), 0);
  EXPECT_EQ(sum(on, reals({HUGE_VAL, 1})).report.outcome, Outcome::inconclusive);
  EXPECT_DOUBLE_EQ(last_real(norm(on, reals({3e200, 4e200}))), 5e200);
  EXPECT_DOUBLE_EQ(last_real(norm(on, reals({3e-200, 4e-200}))), 5e-200);
  EXPECT_DOUBLE_EQ(last_real(product(on, reals({1e300, 1e300, 1e-300}))), 1e300);
  EXPECT_EQ(values_of(on, scan(on, Scan::product, Array::from(Longs{2, 3, INT64_MAX}), {.exclusive = true}).array),
            (Values{1, 2, 6}));
  EXPECT_EQ(sum(on, Array::from(std::vector<float>(1 << 17, 0x1.000002p0F))).array.values<float>()[0], 0x1.000002p17F);
  EXPECT_THAT(error_of([&] { min(on, reals({})); }).message(), HasSubstr("nothing to choose from"));
  EXPECT_THAT(error_of([&] { sum(on, reals({1}), 1); }).message(), HasSubstr("(1,) has no axis 1"));
  EXPECT_THAT(error_of([&] { max(on, Array::empty(DType::complex64, {1})); }).message(), HasSubstr("no order"));
}

TEST_P(Reductions, KeepSubnormalsWhateverTheHostHasSet) {
  const Array x = Array::from(std::vector<double>(200'000, 0x1p-1074));
  const unsigned mode = _mm_getcsr();
  constexpr unsigned flush_to_zero_and_denormals_are_zero = 0x8040;
  _mm_setcsr(mode | flush_to_zero_and_denormals_are_zero);
  const Result total = sum(context(), x);
  _mm_setcsr(mode);
  EXPECT_EQ(last_real(total), 200'000 * 0x1p-1074);
}

TEST_P(Reductions, OfIntegersAreExactOrAnError) {
  Context& on = context();
  const auto longs = [](const Longs& values) { return Array::from(values); };
  EXPECT_EQ(last_integer(sum(on, Array::from(std::vector<std::int32_t>(3, INT32_MAX)))), INT64_C(3) * INT32_MAX);
  EXPECT_EQ(last_integer(sum(on, longs({INT64_MAX, 5, -6}))), INT64_MAX - 1);
  EXPECT_EQ(last_integer(product(on, longs({INT64_C(1) << 62, -2}))), INT64_MIN);
  EXPECT_EQ(last_integer(product(on, longs({INT64_C(1) << 62, INT64_C(1) << 62, 0}))), 0);
  Longs swings(100, 0);
  // The total of the second run of 32 overflows, although no running sum does.
  swings[31] = -INT64_MAX;
  swings[32] = INT64_MAX;
  swings[33] = INT64_MAX;
  EXPECT_EQ(last_integer(scan(on, Scan::sum, longs(swings))), INT64_MAX);
  Context unchecked({.device = GetParam(), .check = Check::off});
  const Array lowest = longs(Longs(4, INT64_MIN));
  for (const auto& overflow : std::vector<std::function<Result(Context&)>>{
           [&](Context& c) { return sum(c, longs({INT64_MAX, 1})); }, [&](Context& c) { return sum(c, lowest); },
           [&](Context& c) { return dot(c, lowest, lowest); },
           [&](Context& c) { return product(c, longs({INT64_C(1) << 62, 2})); },
           [&](Context& c) { return product(c, lowest); },
           [&](Context& c) { return scan(c, Scan::sum, longs({INT64_MAX, 1, -1})); },
           [&](Context& c) { return scan(c, Scan::product, longs(Longs(70, 2))); }}) {
    EXPECT_THAT(error_of([&] { overflow(on); }).message(),
                HasSubstr("integer overflow: a result does not fit in int64"));
    EXPECT_EQ(error_of([&] { overflow(unchecked); }).code(), ErrorCode::invalid_input);
  }
}

TEST_P(Reductions, WarnOfTheRealCauseOfAnInconclusiveCheck) {
  const auto reals = [](const std::vector<double>& values) { return Array::from(values); };
  const auto expect_warning = [](const Result& result, const std::string& beginning) {
    EXPECT_EQ(result.report.outcome, Outcome::inconclusive) << beginning;
    EXPECT_THAT(result.report.warnings, ::testing::ElementsAre(::testing::StartsWith(beginning)));
  };
  const std::string unchecked = ": the result could not be checked, because ";
  for (const double special : {static_cast<double>(NAN), HUGE_VAL}) {
    const Array x = reals({1, special});
    expect_warning(sum(context(), x), "sum" + unchecked + "an input holds NaN");
    expect_warning(product(context(), x), "product" + unchecked + "an input holds NaN");
    expect_warning(norm(context(), x), "norm" + unchecked + "an input holds NaN");
  }
  const Array huge = reals({1e308, 1e308});
  expect_warning(sum(context(), huge), "sum: overflow: a result is too large for float64");
  expect_warning(scan(context(), Scan::sum, huge), "scan: overflow: a result is too large for float64");
  expect_warning(dot(context(), huge, reals({1e300, -1e300})), "dot" + unchecked + "values reach the limit");
  expect_warning(scan(context(), Scan::product, reals(std::vector(3000, 0.7))),
                 "scan" + unchecked + "values are too close to zero");
}

// This is what follows a fault that makes the first pass over the ordinary line (3, 4) overflow.
TEST(Norm, FailsItsCheckIfAScaledPassWasNotNeeded) {
  using namespace arrays::primitives;
  const std::array x{3.0, 4.0};
  const Norm<double> scaled{.x = x.data(), .weight = {.odd = 1}, .scale = scale_for_large_norms};
  SumState<double> state = scaled.term(0, 0);
  state.merge(scaled.term(1, 1));
  double result = HUGE_VAL;
  LineOutput<double> output{.results = &result};
  for (const bool compares : {false, true}) {
    output.compares = compares;
    EXPECT_TRUE(scaled.finish(state, {.outer = 1, .length = 2, .inner = 1}, 0, output).check.failed());
  }
}

TEST(OverflowFlags, ShowAnyFlippedBitAsAFailedCheck) {
  using namespace arrays::primitives;
  Context context(Device::cpu());
  const runtime::Queue queue(context.executor(), context.device(), "sum");
  for (FlaggedCheck found : {FlaggedCheck{}, FlaggedCheck::of(Flag::integer_overflow)}) {
    for (int bit = 0; bit < 64; ++bit) {
      found.flags ^= std::uint64_t{1} << bit;
      runtime::AttemptReport report = queue.begin_report("method", "check");
      EXPECT_EQ(error_of([&] { add_to_report(queue, found, DType::int64, report); }).code(), ErrorCode::check_failed);
      found.flags ^= std::uint64_t{1} << bit;
    }
  }
}

using ReductionsOnGpu = OnEachDevice;
CERTA_ON_DEVICES(ReductionsOnGpu, Device::cuda());

// Indices past 2^32 are a known trap: in CuPy's issue 9841, such a scan gave its input back.
TEST_P(ReductionsOnGpu, TakeMoreThanFourBillionElementsIfThorough) {
  const std::int64_t count = (INT64_C(1) << (is_thorough() ? 32 : 20)) + 1;
  const runtime::Queue queue(context().executor(), context().device(), "test");
  const Array x = queue.array(DType::int64, {count});
  queue.zero(x.data(), x.bytes());
  for (const std::int64_t at : {INT64_C(1), count - 1}) {
    const std::int64_t value = 1;
    queue.upload(runtime::elements<std::int64_t>(x) + at, &value, sizeof(value));
  }
  EXPECT_EQ(values_of(context(), sum(context(), x).array), Values{2});
  const Array y = scan(context(), Scan::sum, x).array;
  for (const auto& [at, expected] :
       {std::pair(INT64_C(0), 0), {1, 1}, {count / 2, 1}, {count - 2, 1}, {count - 1, 2}}) {
    EXPECT_EQ(queue.read(runtime::elements<std::int64_t>(y) + at), expected);
  }
  EXPECT_EQ(values_of(context(), argmax(context(), y).array), Values{static_cast<double>(count - 1)});
}

}  // namespace
}  // namespace certa::testing
