// How soon a request to stop takes effect. The tests count operations and polls, and do not depend on the machine's
// speed.
#include <atomic>
#include <thread>

#include "mersenne/device_queue.hpp"
#include "mersenne/proof/exponentiator.hpp"
#include "mersenne/reference.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace mersenne;

/// Counts the squarings, and makes each at least as long as a slice, as for a large exponent.
class SlowPasses final : public Passes {
 public:
  SlowPasses(std::unique_ptr<Passes> real, int& squarings) : real_(std::move(real)), squarings_(squarings) {}

  std::string description() const override { return real_->description(); }
  void upload_digits(std::span<const std::int32_t> digits) override { real_->upload_digits(digits); }
  void download_digits(std::span<std::int32_t> digits) override { real_->download_digits(digits); }
  void multiply_rows(int target, int factor) override { real_->multiply_rows(target, factor); }
  void run_columns(int target, const ColumnJob& job) override { real_->run_columns(target, job); }
  void copy(int to, int from) override { real_->copy(to, from); }
  std::vector<PassRecord> collect_records() override { return real_->collect_records(); }
  void reset() override { real_->reset(); }
  std::span<std::byte> register_memory(int target) override { return real_->register_memory(target); }

  void square_rows(int target) override {
    real_->square_rows(target);
    ++squarings_;
    std::this_thread::sleep_for(std::chrono::duration<double>(runtime::Queue::slice_seconds));
  }

 private:
  std::unique_ptr<Passes> real_;
  int& squarings_;
};

class SlowDevice : public ::testing::Test {
 protected:
  SlowDevice() {
    backend.make_passes = [this, make_real = backend.make_passes](const Layout& layout, int registers) {
      return std::make_unique<SlowPasses>(make_real(layout, registers), squarings);
    };
  }

  int squarings = 0;
  int stop_after = 0;
  Context context{ContextOptions{.device = Device::cpu(), .should_cancel = [this] { return squarings >= stop_after; }}};
  runtime::Queue queue = mersenne_queue(context);
  Backend backend = backend_for(queue);
};

/// A segment of 16 iterations has blocks of 4, so squarings 17 to 20 belong to its Gerbicz check.
TEST_F(SlowDevice, APrpSegmentThatWouldTakeLongToVerifyIsDropped) {
  for (const int request : {0, 1, 17}) {
    squarings = 0;
    stop_after = request;
    const MersenneOptions options{.iterations = 16};
    mersenne::Run run(context.executor(), 10007, options);
    EXPECT_THAT(error_of([&] { run.attempt(backend); }).message(), HasSubstr("stopped at iteration 0 "));
    EXPECT_EQ(squarings, request);
  }
}

TEST_F(SlowDevice, ADroppedSegmentLeavesTheOneBeforeItSaved) {
  const Sandbox box;
  const MersenneOptions options{.directory = box / "", .report_every = 16};
  stop_after = 22;
  EXPECT_THAT(error_of([&] { mersenne::Run(context.executor(), 10007, options).attempt(backend); }).message(),
              HasSubstr("stopped at iteration 16 of 10007, saved in"));
  EXPECT_EQ(squarings, stop_after);
  EXPECT_EQ(mersenne::Run(context.executor(), 10007, options).state().status().res64,
            reference_res64(MersenneTest::prp, 10007, 16));
}

TEST_F(SlowDevice, AStepOfAProofStopsBetweenItsSquarings) {
  stop_after = 3;
  Exponentiator exponentiator(backend, 10007, {});
  EXPECT_EQ(error_of([&] { exponentiator.power_times(3, std::uint64_t{1} << 63, 1); }).code(), ErrorCode::cancelled);
  // Only the first slice was sized before any squaring had been timed, and it can hold 8 operations.
  EXPECT_LE(squarings, 8);
}

TEST(LongCallsOfGmp, AreLeftRunningWhenTheCallerIsCancelled) {
  const auto may_end = std::make_shared<std::atomic<bool>>(false);
  const auto work = [may_end] {
    may_end->wait(false);
    return true;
  };
  const auto cancel = [] { throw Error(ErrorCode::cancelled, "cancelled", "Run it again."); };
  EXPECT_EQ(error_of([&] { run_cancellably(work, cancel); }).code(), ErrorCode::cancelled);
  *may_end = true;
  may_end->notify_one();
}

}  // namespace
}  // namespace certa::testing
