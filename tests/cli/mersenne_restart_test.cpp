// Stopping a Mersenne test, and what the next run may take from its files.
#include <fmt/core.h>

#include <thread>

#include "cli/samples.hpp"
#include "mersenne/reference.hpp"
#include "mersenne/run/checkpoint_format.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::StartsWith;

const std::string long_test = "certa mersenne 1000639 --test ll --report-every 100" + cpu;

/// The checkpoint must hold the residue that a fresh run has at its iteration.
void expect_saved(const Sandbox& box) {
  ASSERT_TRUE(fs::exists(box / "M1000639.ll.ckpt"));
  const mersenne::State saved = mersenne::decode_checkpoint(read_file(box / "M1000639.ll.ckpt"));
  EXPECT_GE(saved.iteration, 100);
  Context context(Device::cpu());
  EXPECT_EQ(saved.status().res64,
            test_mersenne(context, 1000639, {.test = MersenneTest::ll, .iterations = saved.iteration}).status.res64);
}

TEST(MersenneStop, EverySignalThatAsksForItSavesHoweverOftenItComes) {
  for (const std::string signals : {"HUP", "USR1", "USR2", "XCPU", "TERM TERM TERM TERM", "INT INT", "TERM HUP INT"}) {
    SCOPED_TRACE(signals);
    const Sandbox box;
    const Ran ran =
        box.run(fmt::format("env --default-signal {} --json 2>log & {} for s in {}; do kill -$s $!; done; wait $!",
                            long_test, until("grep -q res64 log"), signals));
    EXPECT_EQ(ran.json("/error/code"), "cancelled");
    expect_saved(box);
  }
}

TEST(MersenneStop, AHangUpThatNohupIgnoresStopsNothing) {
  const Ran ran = Sandbox().run(fmt::format("nohup {} --iterations 600 --json 2>log & {} kill -HUP $!; wait $!",
                                            long_test, until("grep -q res64 log")));
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json("/iterations"), "600");
}

TEST(MersenneStop, APipeThatLosesItsReaderSaves) {
  for (const std::string& command : {long_test, work + " --report-every 100", "certa cudalucas -x 100" + cpu}) {
    SCOPED_TRACE(command);
    const Sandbox box;
    box.write("worktodo.txt", "Test=1000639\n");
    box.run(fmt::format("env --default-signal=PIPE timeout -s KILL 60 {} 2>&1 | head -n 3", command));
    expect_saved(box);
  }
}

TEST(MersenneStop, APipeThatNobodyDrainsDoesNotHoldUpTheSave) {
  const Sandbox box;
  const Ran ran =
      box.run(fmt::format("mkfifo pipe; exec 3<>pipe; timeout -s KILL 60 {} --dir . 2>&3 & {} "
                          "dd if=/dev/zero of=pipe bs=1 oflag=nonblock; sleep 0.3; kill $!; wait $!",
                          long_test, until("grep -q res64 M1000639.ll.log")));
  EXPECT_EQ(ran.status, 1);
  expect_saved(box);
}

TEST(MersenneStop, AFullOutputLosesNoResult) {
  const std::string res64 = fmt::format("{:016x}", reference_res64(MersenneTest::ll, 10007, 10005));
  EXPECT_THAT(Sandbox().run("certa mersenne 10007 --test ll --report-every 999 2>/dev/full" + cpu).out,
              HasSubstr(res64));
  for (const std::string& command : {work, "certa cudalucas -x 1000" + cpu}) {
    const Sandbox box;
    box.write("worktodo.txt", "Test=10007\nTest=61\n");
    const Ran ran = box.run(command + " >/dev/full");
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.err, HasSubstr("error (io_error): cannot write standard output: No space"));
    EXPECT_THAT(read_file(box / "results.txt"), HasSubstr(res64));
    EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  }
}

using MersenneRestart = OnEachDevice;
CERTA_ON_EACH_DEVICE(MersenneRestart);

TEST_P(MersenneRestart, AnyExceptionFromACallbackSaves) {
  const Sandbox box;
  const auto fail = [](const MersenneStatus&) { throw std::runtime_error("no output"); };
  EXPECT_THROW(test_mersenne(context(), 1000639,
                             {.test = MersenneTest::ll, .directory = box / "", .report_every = 100, .on_report = fail}),
               std::runtime_error);
  expect_saved(box);
}

TEST_P(MersenneRestart, TheEndOfATestGetsItsJacobiCheckAfterARestartToo) {
  const Sandbox box;
  test_mersenne(context(), 10007, {.test = MersenneTest::ll, .shift = 0, .directory = box / ""});
  mersenne::State state = mersenne::decode_checkpoint(read_file(box / "M10007.ll.ckpt"));
  mpz_class wrong = *state.shifted;
  while (mpz_jacobi(mpz_class(wrong * wrong - 4).get_mpz_t(), mersenne_number(10007).get_mpz_t()) != 1) {
    ++wrong;
  }
  state.shifted = std::make_shared<mpz_class>(wrong);
  box.write("M10007.ll.ckpt", mersenne::encode_checkpoint(state));
  const Error error =
      error_of([&] { test_mersenne(context(), 10007, {.test = MersenneTest::ll, .directory = box / ""}); });
  EXPECT_THAT(error.message(), HasSubstr("the Jacobi check failed"));
}

TEST_P(MersenneRestart, TheDeviceIsNamedBeforeAnyIteration) {
  for (const std::string words : {"mersenne 10007", "mersenne --work .", "cudalucas 10007"}) {
    const Ran ran =
        Sandbox().run(fmt::format("echo PRP=10007 >worktodo.txt; certa {} --device {}", words, to_string(GetParam())));
    EXPECT_THAT(ran.err,
                StartsWith(fmt::format("M10007 runs on {} ({})", to_string(GetParam()), context().device_name())));
  }
}

TEST(MersenneDevice, AFallBackToTheCpuIsAWarningWithItsReason) {
  const Sandbox box;
  box.run("CUDA_VISIBLE_DEVICES= certa mersenne 1000639 2>log & " + until("test -s log") + "kill $!; wait");
  EXPECT_THAT(read_file(box / "log"), ::testing::ContainsRegex("^warning: M1000639 runs on cpu .*no GPU is usable; "));
}

TEST(MersenneProofs, ADamagedHeaderCostsNoResidue) {
  for (const std::size_t place : {0, 16, 24}) {
    const Sandbox box;
    fs::copy(fixture("release-0.1.0.ckpt"), box / "M1277.prp.ckpt");
    std::string residues = read_file(fixture("release-0.1.0.residues"));
    residues[place] ^= 1;
    box.write("M1277.prp.residues", residues);
    EXPECT_THAT(box.run("certa mersenne 1277" + cpu).err, Not(HasSubstr("absent"))) << place;
    EXPECT_EQ(box.run("certa verify-proof proof/1277-2.proof" + cpu).status, 0) << place;
  }
}

TEST(MersenneProofs, AFinishedTestWaitsUntilItsFolderCanBeWrittenAgain) {
  const Sandbox box;
  const auto take_folder = [&](const MersenneStatus&) {
    fs::rename(box / "runs", box / "away");
    // certa waits for as long as the run has taken.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  };
  const auto restore_folder = [&](const std::string& notice) {
    if (notice.find("tries again") != std::string::npos) {
      fs::rename(box / "away", box / "runs");
    }
  };
  Context context(Device::cpu());
  test_mersenne(context, 1277,
                {.directory = box / "runs",
                 .report_every = 2000,
                 .on_report = take_folder,
                 .on_notice = restore_folder,
                 .proof_power = 2});
  EXPECT_EQ(mersenne::decode_checkpoint(read_file(box / "runs/M1277.prp.ckpt")).iteration, 1277);
  EXPECT_TRUE(fs::exists(box / "runs/proof/1277-2.proof"));
}

TEST(MersenneProofs, OneThatRelease010BeganGoesOnUnaskedUnlessItIsDeclined) {
  for (const bool declines : {false, true}) {
    const Sandbox box;
    fs::copy(fixture("release-0.1.0.ckpt"), box / "M1277.prp.ckpt");
    fs::copy(fixture("release-0.1.0.residues"), box / "M1277.prp.residues");
    const Ran ran = box.run("certa mersenne 1277 --json" + cpu + (declines ? " --proof-power 0" : ""));
    EXPECT_THAT(ran.err, AllOf(HasSubstr("resuming M1277 at iteration 1000"), Not(HasSubstr("absent"))));
    // By Python: pow(3, 2**1277 - 2, 2**1277 - 1) % 2**64
    EXPECT_EQ(ran.json("/res64"), "076d5c08e15214ed");
    EXPECT_EQ(box.run("certa verify-proof proof/1277-2.proof" + cpu).status, declines ? 2 : 0);
  }
}

TEST_P(MersenneRestart, AProofKeepsItsResiduesThroughCallsThatDoNotAskForIt) {
  const Sandbox box;
  std::vector<std::string> notices;
  const auto note = [&](const std::string& text) { notices.push_back(text); };
  test_mersenne(context(), 10007, {.iterations = 100, .directory = box / "", .proof_power = 3});
  test_mersenne(context(), 10007, {.iterations = 6000, .directory = box / ""});
  const MersenneResult result = test_mersenne(context(), 10007, {.directory = box / "", .on_notice = note});
  ASSERT_TRUE(result.proof);
  EXPECT_EQ(verify_mersenne_proof(context(), result.proof->path).power, 3);
  EXPECT_THAT(notices, Not(Contains(HasSubstr("absent"))));
}

class DoubleChecks : public ::testing::Test {
 protected:
  Ran test(const std::string& words) const {
    return box.run("certa mersenne 4423 --test ll --dir . --report-every 1000 --json " + words + cpu);
  }
  Ran do_line(const std::string& line) const {
    box.write("worktodo.txt", line + "\n");
    return box.run(work);
  }
  static void expect_independent(const Ran& ran) {
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_THAT(ran.err, AllOf(HasSubstr("this run starts from 0"), Not(HasSubstr("resuming"))));
  }

  Sandbox box;
};

TEST_F(DoubleChecks, ALineStartsAfreshWithAnotherShiftAndTheFirstRunIsKept) {
  for (const auto& [kind, line] : {std::pair("ll", "DoubleCheck=4423"), std::pair("prp", "PRPDC=1,2,4423,-1")}) {
    const Ran first = box.run(fmt::format("certa mersenne 4423 --test {} --dir . --json{}", kind, cpu));
    const std::string checkpoint = read_file(box / fmt::format("M4423.{}.ckpt", kind));
    const Ran second = do_line(line);
    expect_independent(second);
    EXPECT_EQ(second.json("/res64"), first.json("/res64"));
    EXPECT_NE(second.json("/shift-count"), first.json("/shift_count"));
    EXPECT_TRUE(read_file(box / fmt::format("earlier-1.M4423.{}.ckpt", kind)) == checkpoint);
  }
}

TEST_F(DoubleChecks, AnOlderCheckpointOfAFinishedRunIsNotUsedEither) {
  test("--checkpoint-every 1000");
  fs::remove(box / "M4423.ll.ckpt");
  expect_independent(do_line("DoubleCheck=4423"));
}

TEST_F(DoubleChecks, NoLineUsesACheckpointWhoseResultIsRecorded) {
  for (const std::string& command : {work, "certa cudalucas" + cpu}) {
    test("--iterations 2000");
    box.run("cp M4423.ll.ckpt backup; echo Test=4423 >worktodo.txt;" + command + "; cp backup M4423.ll.ckpt");
    expect_independent(do_line("Test=4423"));
  }
}

TEST_F(DoubleChecks, AComparisonNeverResumesTheRunThatItComparesWith) {
  for (const std::string first : {"--json 2>screen", "--iterations 2000 2>screen"}) {
    for (const std::string log : {"M4423.ll.log", "copy", "screen"}) {
      SCOPED_TRACE(first + log);
      box.run(fmt::format("rm -f *; certa mersenne 4423 --test ll --dir . --report-every 1000 {}{}; cp *.log copy",
                          first, cpu));
      const std::string before = read_file(box / log);
      const Ran second = test("--compare " + log);
      expect_independent(second);
      EXPECT_THAT(second.json("/check"), HasSubstr(first.starts_with("--json") ? "5 residues" : "2 residues"));
      EXPECT_EQ(read_file(box / log), before);
    }
  }
}

TEST_F(DoubleChecks, OneThatWasStoppedResumesItsOwnCheckpointButAThirdRunDoesNot) {
  test("--iterations 3000 2>screen");
  expect_independent(test("--compare screen --iterations 3000"));
  EXPECT_THAT(test("--compare screen").err, HasSubstr("resuming M4423 at iteration 3000"));
  expect_independent(test("--compare screen"));
}

TEST_F(DoubleChecks, ADifferenceIsFoundAgainAfterARestart) {
  box.write("M4423.ll.log", "M4423 LL iteration 1000 res64 0123456789abcdef\n");
  EXPECT_EQ(test("--compare M4423.ll.log").status, 4);
  EXPECT_EQ(test("--compare M4423.ll.log").status, 4);
}

TEST_F(DoubleChecks, AnotherShiftIsAnotherRun) {
  test("--shift 5");
  EXPECT_THAT(test("--shift 5").err, HasSubstr("that run had finished"));
  const Ran second = test("--shift 6");
  expect_independent(second);
  // 6 * 2^(p - 2) = 6 / 2, modulo the prime p.
  EXPECT_EQ(second.json("/shift_count"), "3");
}

/// Release 0.1.0 did not mark its double-checks, and their progress must not be lost.
TEST_F(DoubleChecks, ARunThatNeverGaveAResultGoesOnAsOne) {
  fs::copy(fixture("release-0.1.0.ckpt"), box / "M1277.prp.ckpt");
  EXPECT_THAT(do_line("PRPDC=1,2,1277,-1").err, HasSubstr("resuming M1277 at iteration 1000"));
}

TEST_F(DoubleChecks, OneThatFinishedButWasNotRecordedIsNotRunAgain) {
  box.write("worktodo.txt", "DoubleCheck=4423\n");
  box.run("touch results.txt.lck; " + work + " & " + until("test -e .certa-receipt-*") +
          "kill -9 $!; wait; rm *.lck .certa-receipt-*");
  EXPECT_THAT(box.run(work).err, HasSubstr("resuming M4423 at iteration 4421"));
  EXPECT_THAT(box.files(), Not(Contains(HasSubstr("unreported"))));
}

TEST_F(DoubleChecks, NorIsALineThatBecameOneBeforeItsProofWasSaved) {
  fs::create_directories(box / "proof/4423-2.proof");
  box.write("worktodo.txt", "PRP=1,2,4423,-1\n");
  EXPECT_NE(box.run(work + " --proof-power 2").status, 0);
  fs::remove(box / "proof/4423-2.proof");
  EXPECT_THAT(do_line("PRPDC=" + id + ",1,2,4423,-1").err, HasSubstr("resuming M4423 at iteration 4423"));
}

TEST_F(DoubleChecks, ALineWhoseResultWasOnlyPrintedKeepsItsResiduesAndIsNoDoubleCheck) {
  box.write("worktodo.txt", "PRP=1,2,4423,-1\n");
  box.run("touch results.txt.lck; " + work + " & " + until("test -e .certa-receipt-*") +
          "kill -9 $!; wait; rm *.lck .certa-receipt-*");
  EXPECT_TRUE(fs::exists(box / "M4423.prp.residues"));
  expect_independent(do_line("PRPDC=" + id + ",1,2,4423,-1"));
  EXPECT_FALSE(fs::exists(box / "M4423.prp.residues"));
}

}  // namespace
}  // namespace certa::testing
