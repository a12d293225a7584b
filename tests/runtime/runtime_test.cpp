#include <cmath>
#include <numeric>

#include "cuda/stream.hpp"
#include "math/normal_tail.hpp"
#include "runtime/arrays.hpp"
#include "runtime/queue.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using ::testing::ElementsAre;

template <class T>
std::vector<T> contents(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

TEST(DeviceName, RoundTripsAndRefusesAnythingElse) {
  for (const char* text : {"auto", "cpu", "cuda:0", "cuda:12"}) {
    EXPECT_EQ(to_string(Device::parse(text)), text);
  }
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_EQ(error_of([&] { Device::parse(text); }).code(), ErrorCode::invalid_argument) << text;
  }
}

TEST(Array, ReleasesBorrowedMemoryWithItsLastCopy) {
  double value = 1;
  int releases = 0;
  std::optional<Array> first = Array::borrow(&value, DType::float64, {1}, {}, Device::cpu(), [&] { ++releases; });
  std::optional<Array> second = first;
  first.reset();
  EXPECT_EQ(releases, 0);
  second.reset();
  EXPECT_EQ(releases, 1);
}

TEST(Array, CountsPast32BitsAndRefusesImpossibleShapes) {
  double value = 1;
  EXPECT_EQ(Array::borrow(&value, DType::float64, {1 << 20, 1 << 20}, {0, 0}).size(), 1099511627776);
  EXPECT_THAT(error_of([] { Array::empty(DType::float64, {2, -3}); }).message(), HasSubstr("(2, -3)"));
  EXPECT_EQ(error_of([] { Array::empty(DType::float64, {INT64_C(1) << 40, INT64_C(1) << 40}); }).code(),
            ErrorCode::invalid_argument);
  EXPECT_THAT(error_of([] { Array::scalar(1.0).values<float>(); }).message(), HasSubstr("float64 was read as float32"));
}

using Runtime = OnEachDevice;
CERTA_ON_EACH_DEVICE(Runtime);

TEST_P(Runtime, CopiesStridedArraysInRowMajorOrder) {
  const std::vector<std::int32_t> values{1, 2, 3, 4, 5, 6};
  const Array whole = Array::view(values).to_device(context());
  EXPECT_EQ(whole.device(), GetParam());
  const Array reversed_transpose =
      Array::borrow(static_cast<std::int32_t*>(whole.data()) + 2, DType::int32, {3, 2}, {-1, 3}, whole.device());
  EXPECT_THAT(contents<std::int32_t>(reversed_transpose.to_host(context())), ElementsAre(3, 6, 2, 5, 1, 4));
  EXPECT_EQ(Array().to_device(context()).to_host(context()).size(), 0);
}

TEST(Array, IsGatheredAndScatteredInAnyOrderOfAxes) {
  Context context({.device = Device::cpu()});
  const Shape lengths{37, 3, 41};
  const Shape steps{123, -41, 1};
  std::vector<std::int32_t> memory(37 * 3 * 41);
  std::iota(memory.begin(), memory.end(), 0);
  std::array axes{0, 1, 2};
  do {
    const Shape shape{lengths[axes[0]], lengths[axes[1]], lengths[axes[2]]};
    const Shape strides{steps[axes[0]], steps[axes[1]], steps[axes[2]]};
    std::vector<std::int32_t> expected(memory.size());
    for (std::int64_t i = 0; i < std::ssize(memory); ++i) {
      expected[i] =
          82 + i / shape[2] / shape[1] * strides[0] + i / shape[2] % shape[1] * strides[1] + i % shape[2] * strides[2];
    }
    const Array packed = Array::borrow(memory.data() + 82, DType::int32, shape, strides).to_host(context);
    EXPECT_THAT(packed.values<std::int32_t>(), ::testing::ElementsAreArray(expected));
    std::vector<std::int32_t> back(memory.size());
    runtime::assign(context, Array::borrow(back.data() + 82, DType::int32, shape, strides), packed);
    EXPECT_EQ(back, memory);
  } while (std::ranges::next_permutation(axes).found);
}

TEST(Array, IsPackedInBlocksBetweenWhichItCanBeCancelled) {
  Context context({.device = Device::cpu()});
  std::vector<std::int32_t> memory(130 * 16400);
  std::iota(memory.begin(), memory.end(), 0);
  const Array transposed = Array::borrow(memory.data(), DType::int32, {130, 16400}, {1, 130}).to_host(context);
  std::int64_t misplaced = 0;
  for (std::int64_t i = 0; const std::int32_t value : transposed.values<std::int32_t>()) {
    misplaced += value == i / 16400 + i % 16400 * 130 ? 0 : 1;
    ++i;
  }
  EXPECT_EQ(misplaced, 0);

  const Array many_small_planes = Array::borrow(memory.data(), DType::int32, {40, 40, 40, 40}, {1, 2, 3, 4});
  context.cancel();
  EXPECT_EQ(error_of([&] { many_small_planes.to_host(context); }).code(), ErrorCode::cancelled);
}

TEST(Array, IsNoOutputIfItsElementsShareMemory) {
  const Context context({.device = Device::cpu()});
  const Array memory = Array::empty(DType::float64, {20});
  const auto write_to = [&](const Shape& strides) {
    runtime::require_writable(context, "gemm", runtime::view_of(memory, {4, 3}, strides));
  };
  for (const Shape& strides : {Shape{1, 1}, Shape{2, 1}, Shape{0, 1}, Shape{1, 3}}) {
    EXPECT_THAT(error_of([&] { write_to(strides); }).message(), HasSubstr("share memory"));
  }
  for (const Shape& strides : {Shape{3, 1}, Shape{1, 4}, Shape{5, 2}}) {
    EXPECT_NO_THROW(write_to(strides));
  }
}

TEST_P(Runtime, VerifiedTransfersLargerThanTheStagingAreaArriveWhole) {
  Context strict({.device = GetParam(), .check = Check::strict});
  std::vector<std::int32_t> values(9'000'001);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_TRUE(contents<std::int32_t>(Array::view(values).to_device(strict).to_host(strict)) == values);
}

using GpuRuntime = OnEachDevice;
CERTA_ON_DEVICES(GpuRuntime, Device::cuda());

TEST_P(GpuRuntime, KeepsToTheMemoryLimit) {
  Context limited({.device = GetParam(), .memory_limit = 1000});
  std::optional<Array> held = Array::empty(limited, DType::float64, {100});
  EXPECT_THAT(error_of([&] { Array::empty(limited, DType::float64, {100}); }).message(),
              HasSubstr("800 bytes are needed, and 200 are free"));
  held.reset();
  EXPECT_EQ(limited.memory_in_use(), 0);
  EXPECT_EQ(limited.peak_memory(), 800);
}

TEST_P(GpuRuntime, SurvivesAnAllocationLargerThanTheCard) {
  const Error error = error_of([&] { Array::empty(context(), DType::uint8, {INT64_C(1) << 42}); });
  EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
  EXPECT_THAT(error.message(), HasSubstr("4398046511104 bytes are needed"));
  EXPECT_THAT(contents<double>(Array::scalar(2.0).to_device(context()).to_host(context())), ElementsAre(2));
}

TEST_P(GpuRuntime, ArraysOutliveTheirContextAndWorkOnTheCallersStream) {
  Array array;
  {
    Context borrower({.device = GetParam(), .stream = context().executor().stream().handle()});
    EXPECT_EQ(borrower.executor().stream().handle(), context().executor().stream().handle());
    array = Array::from(std::vector{1.5, 2.5}).to_device(borrower);
  }
  EXPECT_THAT(contents<double>(array.to_host(context())), ElementsAre(1.5, 2.5));
}

struct Scripted {
  Context context{Device::cpu()};
  std::size_t attempts = 0;

  Report run(const std::vector<std::pair<double, double>>& residuals_and_bounds,
             runtime::Inputs inputs = runtime::Inputs::on_host) {
    return runtime::run_checked(context.executor(), "work", inputs, [&](Device) {
      const auto [residual, bound] = residuals_and_bounds.at(attempts++);
      return runtime::AttemptReport{"method", "check", Outcome::passed, residual, bound};
    });
  }
};

TEST(CheckedRun, RetriesOnceAndSaysSo) {
  const Report report = Scripted().run({{2, 1}, {0.5, 1}});
  EXPECT_EQ(report.retries, 1);
  EXPECT_EQ(report.residual, 0.5);
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("run again")));
}

TEST(CheckedRun, DoesNotBlameTheHardwareForAFailureThatRepeats) {
  EXPECT_THAT(error_of([] { Scripted().run({{2, 1}, {2, 1}}); }).remedy(),
              HasSubstr("not a random error of the hardware"));
  EXPECT_THAT(error_of([] { Scripted().run({{2, 1}, {3, 1}}); }).remedy(), HasSubstr("whether the device is unstable"));
}

TEST(CheckedRun, NeverAcceptsNanOrAnInfiniteBound) {
  EXPECT_EQ(error_of([] { Scripted().run({{NAN, 1}, {0, HUGE_VAL}}); }).code(), ErrorCode::check_failed);
}

TEST(CheckedRun, DoesNotRetryOnceTheInputsAreGone) {
  Scripted scripted;
  EXPECT_EQ(error_of([&] { scripted.run({{2, 1}, {0, 1}}, runtime::Inputs::overwritten); }).code(),
            ErrorCode::check_failed);
  EXPECT_EQ(scripted.attempts, 1);
}

TEST(NormalTail, MatchesExtendedPrecision) {
  for (int i = -3700; i <= 900; ++i) {
    const double x = i / 100.0;
    const auto exact = static_cast<double>(std::erfc(-x / std::sqrt(2.0L)) / 2);
    ASSERT_NEAR(math::normal_cdf_by_series(x), exact, (4 + x * x) * math::epsilon * exact) << x;
  }
}

}  // namespace
}  // namespace certa::testing
