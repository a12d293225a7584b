#include "runtime/queue.hpp"

#include <atomic>

#include "cpu/thread_pool.hpp"
#include "cuda/kernel_list.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using runtime::CheckResult;
using runtime::Doubt;

template <class Arguments>
constexpr bool can_launch_probe_with =
    requires(const runtime::Queue& queue, Arguments arguments) { queue.launch(cuda::probe_kernel, {}, arguments); };
static_assert(can_launch_probe_with<cuda::ProbeArguments>);
static_assert(!can_launch_probe_with<cuda::ChecksumArguments>);

using Queues = OnEachDevice;
CERTA_ON_EACH_DEVICE(Queues);

TEST_P(Queues, DeferVerdictsUntilTheyAreResolved) {
  const runtime::Queue queue(context().executor(), GetParam(), "work");
  const std::shared_ptr<void> memory = queue.allocate(sizeof(CheckResult));
  // Every check leaves its finding in the same place, and there are enough of them to fill several blocks.
  const auto check = [&](double residual) {
    const CheckResult finding = CheckResult::of(residual, 1);
    queue.upload(memory.get(), &finding, sizeof(finding));
    return queue.verdict(static_cast<const CheckResult*>(memory.get()), std::identity());
  };
  runtime::DeferredChecks deferred(queue.device());
  for (const int failing : {0, 1500, 2999}) {
    deferred.collect_from(queue.executor(), [&] {
      for (int i = 0; i < 3000; ++i) {
        ASSERT_EQ(check(i == failing ? 2 + i : 0.5).worst_ratio, 0);
      }
    });
    EXPECT_EQ(deferred.resolve(queue).worst_ratio, 2 + failing);
  }
  EXPECT_EQ(deferred.resolve(queue).worst_ratio, 0);
  EXPECT_TRUE(check(2).failed());
}

TEST(Placement, KeepsCheapWorkOnTheHostOnlyUnderAuto) {
  using runtime::Inputs;
  const runtime::Executor automatic({});
  const runtime::Executor named({.device = Device::cpu()});
  const runtime::CallCost cheap{.bytes = 1 << 30, .cpu_seconds = 0.05};
  EXPECT_EQ(inputs_of_call(automatic, false, cheap), Inputs::not_worth_copying);
  EXPECT_EQ(inputs_of_call(automatic, false, {.bytes = 1 << 20, .cpu_seconds = 0.05}), Inputs::on_host);
  EXPECT_EQ(inputs_of_call(automatic, true, cheap), Inputs::on_device);
  EXPECT_EQ(inputs_of_call(named, false, cheap), Inputs::on_host);
}

TEST(CheckResults, FailOnNanOrTheNarrowestMissAndKeepEveryDoubt) {
  EXPECT_FALSE(CheckResult::of(1, 1).failed());
  EXPECT_TRUE(CheckResult::of(std::nextafter(3.0, 4.0), 3).failed());
  EXPECT_TRUE(CheckResult::of(NAN, 1).failed());
  EXPECT_TRUE(CheckResult::exact(false).failed());
  CheckResult total = CheckResult::in_doubt(Doubt::overflow);
  total.merge(CheckResult::in_doubt(Doubt::non_finite_input));
  total.merge(CheckResult::of(1, 4));
  EXPECT_EQ(total.worst_ratio, 0.25);
  EXPECT_TRUE(total.has(Doubt::overflow) && total.has(Doubt::non_finite_input) && !total.has(Doubt::underflow));
}

/// Returns the items of 1000 that ran, when the tenth cancels the context.
int items_run_with(runtime::Cancellation cancellation) {
  Context context({.device = Device::cpu(), .threads = 1});
  int items = 0;
  try {
    runtime::Queue(context.executor(), Device::cpu(), "work", cancellation).parallel_for(1000, [&](std::int64_t) {
      if (++items == 10) {
        context.cancel();
      }
    });
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::cancelled);
  }
  return items;
}

TEST(HostLoops, StopAtACancellationUnlessTheQueueIgnoresIt) {
  EXPECT_EQ(items_run_with(runtime::Cancellation::honoured), 10);
  EXPECT_EQ(items_run_with(runtime::Cancellation::ignored), 1000);
}

TEST(Slices, CoverEverythingOnceAndReportProgress) {
  std::int64_t reported = 0;
  Context context(
      {.device = Device::cpu(), .on_progress = [&](const Progress& progress) { reported = progress.done; }});
  std::int64_t next = 0;
  runtime::Queue(context.executor(), Device::cpu(), "work")
      .for_slices(1003, {7, 100}, [&](std::int64_t begin, std::int64_t count) {
        EXPECT_EQ(begin, next);
        EXPECT_LE(count, 100);
        next += count;
      });
  EXPECT_EQ(next, 1003);
  EXPECT_EQ(reported, 1003);
}

TEST(Slices, StopAtACancellationWhichIsThenUsedUp) {
  Context context(Device::cpu());
  int slices = 0;
  const auto run = [&](bool cancels) {
    runtime::Queue(context.executor(), Device::cpu(), "work").for_slices(10, {1, 1}, [&](std::int64_t, std::int64_t) {
      if (++slices == 3 && cancels) {
        context.cancel();
      }
    });
  };
  EXPECT_EQ(error_of([&] { run(true); }).code(), ErrorCode::cancelled);
  run(false);
  EXPECT_EQ(slices, 13);
}

TEST(Parallel, DoesEachItemOnceFromManyCallersAndNested) {
  cpu::parallel_for(4, 8, [](std::int64_t) {
    for (int round = 0; round < 200; ++round) {
      std::vector<int> visits(round % 17);
      cpu::parallel_for(1 + round % 5, std::ssize(visits), [&](std::int64_t i) { ++visits[i]; });
      EXPECT_THAT(visits, ::testing::Each(1));
    }
  });
}

TEST(Parallel, CarriesAnErrorOutOfItsThreads) {
  const auto fail = [](std::int64_t) { throw Error(ErrorCode::unsupported, "", ""); };
  EXPECT_EQ(error_of([&] { cpu::parallel_for(3, 10, fail); }).code(), ErrorCode::unsupported);
}

TEST(Parallel, BeginsNoItemAfterAnError) {
  std::atomic<int> begun = 0;
  const auto fail = [&](std::int64_t) {
    ++begun;
    throw Error(ErrorCode::unsupported, "", "");
  };
  EXPECT_EQ(error_of([&] { cpu::parallel_for(3, 1'000'000, fail); }).code(), ErrorCode::unsupported);
  EXPECT_LE(begun, 3);
}

}  // namespace
}  // namespace certa::testing
