// Lazy arrays from C++. tests/python/test_array_programs.py compares random programs with NumPy.
#include <cmath>
#include <numeric>

#include "certa/detail/lazy_routine.hpp"
#include "runtime/queue.hpp"
#include "support/support.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class LazyArrays : public OnEachDevice {
 protected:
  template <class T = double>
  LazyArray of(const std::vector<T>& values) {
    return {context(), Array::view(values)};
  }

  LazyArray random(const Shape& shape, DType dtype = DType::float64) {
    return {context(), random_array(random_, dtype, shape)};
  }

  template <class T = double>
  std::vector<T> read(const LazyArray& array) {
    const Array elements = array.evaluate().array.to_host(context());
    return {elements.values<T>().begin(), elements.values<T>().end()};
  }

  std::mt19937_64 random_{1};
};
CERTA_ON_EACH_DEVICE(LazyArrays);

TEST_P(LazyArrays, SliceReshapeCastAndAssign) {
  const LazyArray grid = LazyArray::positions(context(), {12}).reshape({3, -1}).astype(DType::float64);
  EXPECT_THAT(read(grid(Slice{.step = -2}, 1)), ElementsAre(9, 1));
  grid(1).assign(grid(0) * 10 + 0.5);
  grid(Ellipsis{}, Slice{.start = 1}).assign(grid(Ellipsis{}, Slice{.stop = -1}));
  EXPECT_THAT(read(grid), ElementsAre(0, 0, 1, 2, 0.5, 0.5, 10.5, 20.5, 8, 8, 9, 10));
  EXPECT_THAT(read(where(grid(2) > 8, -grid(2), 1)), ElementsAre(1, 1, -9, -10));
  EXPECT_THAT(read(max(grid.transpose({{1, 0}}), {{1}})), ElementsAre(8, 8, 10.5, 20.5));
}

TEST_P(LazyArrays, KeepTheValuesThatTheyHadWhenRecordedOrEvaluated) {
  std::vector<double> source{1, 2, 3};
  const LazyArray x = of(source);
  source[0] = 100;
  const LazyArray doubled = x * 2;
  const Array before = x.evaluate().array;
  x(0).assign(7);
  x.assign(x + 1);
  EXPECT_THAT(read(doubled), ElementsAre(2, 4, 6));
  EXPECT_EQ(before.to_host(context()).values<double>()[0], 1);
  EXPECT_THAT(read(x), ElementsAre(8, 3, 4));
}

TEST_P(LazyArrays, FuseAStencilAndItsSumIntoOneKernel) {
  const LazyArray u = random({40, 50});
  const std::vector<double> grid = read(u);
  const Slice inside{.start = 1, .stop = -1};
  const LazyArray total =
      sum(apply(Operation::abs, u(Slice{.stop = -2}, inside) - u(inside, Slice{.start = 2})) * 0.25);
  EXPECT_EQ(total.evaluate().report.method, "1 fused kernel");
  long double expected = 0;
  for (int row = 1; row < 39; ++row) {
    for (int column = 1; column < 49; ++column) {
      expected += std::fabs(grid[(row - 1) * 50 + column] - grid[row * 50 + column + 1]) * 0.25;
    }
  }
  EXPECT_NEAR(read(total)[0], static_cast<double>(expected), 1e-12);
}

TEST_P(LazyArrays, SumWithTheBitsOfTheEagerSumOnTheCpu) {
  Context cpu({.device = Device::cpu()});
  for (const Shape& shape :
       std::vector<Shape>{{1, 3, 1}, {1, 300'001, 1}, {5, 4100, 3}, {3, 70, 9}, {2, 300, 1100}, {700, 5, 1}}) {
    const Array x = random_array(random_, DType::float64, shape, Flavour::badly_scaled);
    const Array expected = sum(cpu, x, 1).array;
    on_each_instruction_set([&] {
      EXPECT_THAT(read(sum(LazyArray(context(), x), {{1}})), ::testing::ElementsAreArray(expected.values<double>()))
          << to_string(shape);
    });
  }
}

TEST_P(LazyArrays, ComputeExpLogSinAndCosWithinTwoUnitsAndWithTheBitsOfTheCpu) {
  std::vector<double> x{0.0, -0.0, 1, 708, -708, 1e-300, 5e-324, 1 + 0x1p-52, 1 - 0x1p-53, 0x1p20};
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int i = 1; i <= 20'000; ++i) {
    x.insert(x.end(), {700 * uniform(random_), uniform(random_), 1e6 * uniform(random_), i * 31 * (M_PI / 2)});
  }
  Context cpu({.device = Device::cpu()});
  using Exact = long double (*)(long double);
  for (const auto& [operation, exact] : std::vector<std::pair<Operation, Exact>>{{Operation::exp, expl},
                                                                                 {Operation::log, logl},
                                                                                 {Operation::sin, precise_sine},
                                                                                 {Operation::cos, precise_cosine}}) {
    const std::vector<double> found = read(apply(operation, of(x)));
    const Array on_cpu = apply(operation, LazyArray(cpu, Array::view(x))).evaluate().array;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const long double expected = exact(x[i]);
      if (std::isnormal(static_cast<double>(expected)) && x[i] != 5e-324 &&
          (operation != Operation::exp || std::fabs(x[i]) <= 708)) {
        ASSERT_LE(fabsl(found[i] - expected), std::ldexp(2.0L, ilogbl(expected) - 52))
            << static_cast<int>(operation) << " of " << x[i];
        ASSERT_EQ(found[i], on_cpu.values<double>()[i]);
      }
    }
  }
  EXPECT_TRUE(std::signbit(read(apply(Operation::sin, of({-0.0})))[0]));
}

TEST_P(LazyArrays, NameTheOperationTheOperandsAndTheElementOfAFault) {
  const auto message_of = [&](const LazyArray& array) { return error_of([&] { array.evaluate(); }).message(); };
  const LazyArray x = of<std::int32_t>({1, 2'000'000'000, 0, 3}).reshape({2, 2});
  EXPECT_EQ(message_of((x + x) / 2), "add: add(2000000000, 2000000000) does not fit in int32, at element [0, 1]");
  EXPECT_EQ(message_of(apply(Operation::remainder, 7, x)),
            "remainder: remainder(7, 0) divides by zero, at element [1, 0]");
  EXPECT_EQ(message_of(sum(of<std::int64_t>({INT64_MAX, 1}))), "sum: the sum does not fit in int64");
  EXPECT_EQ(message_of(of({1.5, 300}).astype(DType::int8)), "astype: astype(300) does not fit in int8, at element [1]");
  EXPECT_EQ(message_of(x.take({{of<std::int64_t>({0, -3})}})),
            "index: the index -3 is out of range for an axis of length 2, at element [1, 0]");
  EXPECT_THAT(read<std::int64_t>(sum(of<std::int64_t>({INT64_MAX, 5, -6}))), ElementsAre(INT64_MAX - 1));
}

TEST_P(LazyArrays, LeaveTheTargetOfAnAssignmentAsItWasAfterAnError) {
  const LazyArray x = of<std::int32_t>({1, 2, 3});
  const LazyArray y = of<std::int32_t>({5, INT32_MAX});
  EXPECT_EQ(error_of([&] { x(Slice{.start = 1}).assign(y + 1); }).code(), ErrorCode::invalid_input);
  EXPECT_EQ(error_of([&] { x.put({{of<std::int64_t>({0, 3})}}, 9); }).code(), ErrorCode::invalid_input);
  EXPECT_THAT(read<std::int32_t>(x), ElementsAre(1, 2, 3));
}

TEST_P(LazyArrays, WarnOnlyOfANaNThatAroseFromFiniteNumbersAndReachesTheResult) {
  const auto warnings_of = [&](const LazyArray& array) { return array.evaluate().report.warnings; };
  const LazyArray x = of({NAN, 4, -1});
  EXPECT_THAT(warnings_of(sum(apply(Operation::sqrt, x) * 2)),
              ElementsAre(::testing::MatchesRegex("sqrt: sqrt\\(-1\\) gives nan, at element \\[2\\]")));
  EXPECT_THAT(warnings_of(x + 1), IsEmpty());
  EXPECT_THAT(warnings_of(where(x > 0, apply(Operation::log, x), -HUGE_VAL)), IsEmpty());
  EXPECT_THAT(warnings_of(sum(of({1e308, 1e308}))), ElementsAre("sum: the sum gives inf"));
}

TEST_P(LazyArrays, LetTheLastOfSeveralValuesForOnePlaceWin) {
  const LazyArray x = LazyArray::full(context(), {3}, std::int64_t{-1}, DType::int64);
  const LazyArray counts = LazyArray::positions(context(), {100'000});
  x(Slice{.step = -1}).put({{apply(Operation::remainder, counts, 2)}}, counts);
  EXPECT_THAT(read<std::int64_t>(x), ElementsAre(-1, 99'999, 99'998));
}

TEST_P(LazyArrays, RunAGraphThatIsDeeperAndWiderThanOneKernel) {
  LazyArray x = of({0.0, 1.0});
  std::vector<LazyArray> terms;
  for (int i = 0; i < 5000; ++i) {
    x = x + 1;
    if (i >= 4900) {
      terms.push_back(x * 2);
    }
  }
  // Each term is needed by both sums, so all hundred would hold a register at once.
  const LazyArray forwards =
      std::accumulate(terms.begin(), terms.end(), x, [](const LazyArray& a, const LazyArray& b) { return a + b; });
  const LazyArray backwards =
      std::accumulate(terms.rbegin(), terms.rend(), x, [](const LazyArray& a, const LazyArray& b) { return a + b; });
  EXPECT_THAT(read(forwards + backwards), ElementsAre(2 * (5000 + 100 * 9901), 2 * (5001 + 100 * 9903)));
}

// On a GPU the first runs are interpreted, and the later ones compiled.
TEST_P(LazyArrays, GiveTheSameBitsEachTimeAnExpressionComesAgain) {
  for (const DType dtype : {DType::float32, DType::float64, DType::complex128}) {
    const LazyArray a = random({300, 1001}, dtype);
    const LazyArray b = random({1001}, dtype);
    const auto run = [&] {
      const LazyArray y = apply(Operation::tanh, a(Slice{.step = -1}) * b) + apply(Operation::exp, a) / 3;
      const LazyArray rows = sum(y, {{1}});
      const LazyArray columns = max(apply(Operation::abs, y), {{0}});
      EXPECT_EQ(evaluate({{y, rows, columns}}).retries, 0);
      return std::array{values_of(context(), y.evaluate().array), values_of(context(), rows.evaluate().array),
                        values_of(context(), columns.evaluate().array)};
    };
    const auto first = run();
    for (int i = 0; i < (GetParam().is_cuda() ? 40 : 1); ++i) {
      ASSERT_EQ(run(), first);
    }
  }
}

TEST_P(LazyArrays, RecordProductsTransformsAndSorts) {
  const LazyArray x = of<std::int32_t>({4, 1, 3, 2}).reshape({2, 2});
  const LazyArray product = certa::lazy::matmul(x, certa::lazy::sort(x).astype(DType::float64));
  EXPECT_THAT(read(product), ElementsAre(6, 19, 7, 18));
  EXPECT_THAT(read<std::int64_t>(certa::lazy::argsort(product, {.axis = std::nullopt})), ElementsAre(0, 2, 3, 1));
  EXPECT_THAT(read(apply(Operation::real, certa::lazy::fft(product, {.axes = {0}}))), ElementsAre(13, 37, -1, 1));
  EXPECT_EQ(error_of([&] { certa::lazy::matmul(x, x.reshape({4})); }).code(), ErrorCode::shape_mismatch);
}

/// A routine that copies its operand. Its check finds `findings[i]` in its i-th call, and nothing after those.
LazyArray copy_with_findings(const LazyArray& x, const std::vector<runtime::CheckResult>& findings, int& calls) {
  const auto run = [findings, &calls](Context& context, std::span<const Array> operands) {
    Result result;
    const Device device = operands[0].device();
    result.report = run_checked(context.executor(), "copy", runtime::inputs_that_stay_on(device), [&](Device) {
      const runtime::Queue queue(context.executor(), device, "copy");
      const runtime::CheckResult finding = calls < std::ssize(findings) ? findings[calls] : runtime::CheckResult{};
      ++calls;
      result.array = queue.array(operands[0].dtype(), operands[0].shape());
      finding.failed() ? queue.zero(result.array.data(), result.array.bytes())
                       : queue.copy(result.array.data(), operands[0].data(), result.array.bytes());
      const std::shared_ptr<void> memory = queue.allocate(sizeof(finding));
      queue.upload(memory.get(), &finding, sizeof(finding));
      runtime::AttemptReport report = queue.begin_report("a copy", "a script");
      report.add(queue.verdict(static_cast<const runtime::CheckResult*>(memory.get()), std::identity()));
      return report;
    });
    return result;
  };
  return detail::record_routine({.name = "copy", .dtype = x.dtype(), .shape = x.shape(), .operations = 1, .run = run},
                                {x});
}

TEST_P(LazyArrays, WithholdWhatFollowsFromACallWhoseDeferredCheckFails) {
  const runtime::CheckResult failure = runtime::CheckResult::exact(false);
  int calls = 0;
  const LazyArray once = copy_with_findings(of({1.0, 2.0}), {failure}, calls) + 1;
  EXPECT_EQ(once.evaluate().report.retries, 1);
  EXPECT_THAT(read(once), ElementsAre(2, 3));
  calls = 0;
  const LazyArray always = copy_with_findings(of({1.0, 2.0}), {failure, failure, failure}, calls) + 1;
  EXPECT_EQ(error_of([&] { always.evaluate(); }).code(), ErrorCode::check_failed);
  EXPECT_THAT(read(always), ElementsAre(2, 3));
}

using LazyArraysOnAGpu = OnEachDevice;
CERTA_ON_DEVICES(LazyArraysOnAGpu, Device::cuda());

TEST_P(LazyArraysOnAGpu, KeepTheirValuesWhenMemoryRunsOut) {
  Context small({.device = GetParam(), .memory_limit = 1 << 20});
  const LazyArray x(small, Array::from(std::vector(10'000, 2.0)));
  const LazyArray outer = x(Ellipsis{}, NewAxis{}) * x;
  EXPECT_EQ(error_of([&] { outer.evaluate(); }).code(), ErrorCode::out_of_memory);
  EXPECT_EQ(sum(outer).evaluate().array.to_host(small).values<double>()[0], 4e8);
}

}  // namespace
}  // namespace certa::testing
