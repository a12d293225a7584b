#include "cuda/build.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

void expect_the_promise_to_hold(const Ran& ran, const std::vector<std::string>& faults) {
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  for (const std::string& fault : faults) {
    EXPECT_THAT(ran.out, HasSubstr("| " + fault + " |"));
  }
}

using FaultCampaign = OnEachDevice;
CERTA_ON_EACH_DEVICE(FaultCampaign);

TEST_P(FaultCampaign, ASeededShareHasNoSilentWrongAnswer) {
  const bool on_gpu = GetParam().is_cuda();
  const std::string subjects = on_gpu ? "cuda --only 'sum|fft' --share 0.1 --trials 3000" : "cpu --share 0.03";
  const std::string command = "certa_faults --device " + subjects;
  expect_the_promise_to_hold(Sandbox().run(command + " --faults 'never|memory|watchdog|lost|missing|disk|kill'"),
                             {"No host memory", on_gpu ? "A kernel never runs" : "A full disk"});
#ifndef __SANITIZE_ADDRESS__
  // A sanitizer would stop at a corrupted bool, or at a sum of corrupted counts that overflows.
  expect_the_promise_to_hold(Sandbox().run(command + " --faults 'flipped|burst|instruction|rest|copy|transfer'"),
                             {"A flipped bit", "A burst", "A wrong instruction", "A bit at rest"});
#endif
}

// A few of these trials flip a sign, which the chirp alone would miss.
TEST(FaultCampaignOnTheCpu, NoBitFlipsUnseenBetweenThePassesOfAnFft) {
  expect_the_promise_to_hold(
      Sandbox().run("certa_faults --device cpu --only 'two fused' --faults 'flipped|burst' --trials 100"),
      {"A flipped bit"});
}

TEST_P(FaultCampaign, HardCasesRaiseNoFalseAlarm) {
  const Ran ran = Sandbox().run("certa_hard_cases --cases 2000 --threads 2 --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("\n0 false alarms in 2000 cases"));
}

TEST_P(FaultCampaign, EightThreadsWithAContextEachGetEveryAnswerRight) {
  const Ran ran = Sandbox().run("certa_soak --threads 8 --seconds 0 --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("\n0 of "));
}

// Where there is no GPU, this is what reaches the code that handles one. Its kernels do nothing, which
// no check would notice in a user's own. Strict FFTs need cuFFT, and a batch of lazy calls cuBLAS, which need a real
// driver.
TEST(FaultCampaignOnAStandIn, ASeededShareHasNoSilentWrongAnswer) {
  if (!cuda::built_with_cuda) {
    GTEST_SKIP() << "built without CUDA";
  }
  const Sandbox box;
  std::filesystem::copy_file(fixture("stand_in_driver.so"), box / "libcuda.so.1");
  const std::string campaign = "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH certa_faults --device cuda --share 0.03 ";
  expect_the_promise_to_hold(box.run(campaign + "--only '^(?!user kernel|.*fused|.*moduli|lazy calls)'"),
                             {"No device memory"});
}

}  // namespace
}  // namespace certa::testing
