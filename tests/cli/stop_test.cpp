// A stop signal ends a command in any phase, with the status of `cancelled` and with its outputs as they were. Pipes
// hold the command in the phase under test, so one that ignored the signal would never end.
#include <fmt/core.h>

#include "support/support.hpp"

namespace certa::testing {
namespace {

class StopSignal : public ::testing::TestWithParam<std::string> {
 protected:
  /// Starts the command, runs `meanwhile`, and then sends the signal.
  Ran stop(const std::string& command, const std::string& meanwhile) const {
    return box.run(fmt::format("certa {} --device cpu --json & pid=$!; {}; kill -{} $pid; wait $pid", command,
                               meanwhile, GetParam()));
  }

  void expect_cancelled(const Ran& ran) const {
    EXPECT_EQ(ran.status, 1) << ran.err;
    EXPECT_EQ(ran.json("/error/code"), "cancelled");
    EXPECT_THAT(ran.err, HasSubstr("certa: error (cancelled): the command was interrupted"));
    EXPECT_EQ(read_file(box / "out.csv"), "earlier\n");
    EXPECT_THAT(box.files(), ::testing::ElementsAre("out.csv", "pipe"));
  }

  void SetUp() override { box.run("mkfifo pipe; echo earlier >out.csv"); }

  const std::string until_output_has_begun = "until ls -A | grep -q partial; do sleep 0.01; done";
  Sandbox box;
};

INSTANTIATE_TEST_SUITE_P(, StopSignal, ::testing::Values("INT", "TERM"),
                         [](const auto& instance) { return instance.param; });

TEST_P(StopSignal, EndsACommandThatIsReading) {
  // Opening the pipe to write waits until the command has opened it to read.
  for (const std::string command : {"sort pipe -o out.csv", "spmv pipe pipe -o out.csv", "cva pipe -o reports",
                                    "price pipe -o out.csv", "verify-proof pipe"}) {
    SCOPED_TRACE(command);
    expect_cancelled(stop(command, "exec 3>pipe"));
  }
}

TEST_P(StopSignal, DeletesTheUnfinishedOutput) {
  expect_cancelled(stop("price pipe -o out.csv",
                        "exec 3>pipe; echo contract,type,spot,strike,expiry,rate,volatility >&3; "
                        "yes european,call,42,40,0.5,0.1,0.2 | head -200000 >&3; " +
                            until_output_has_begun));
}

TEST_P(StopSignal, EndsACommandWhoseOutputIsNotBeingRead) {
  const Ran ran =
      box.run(fmt::format("seq 100000 | certa sort - --device cpu --json >pipe & pid=$!; exec 3<pipe; head -c 1 <&3; "
                          "kill -{} $pid; wait $pid",
                          GetParam()));
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("(cancelled)"));
}

}  // namespace
}  // namespace certa::testing
