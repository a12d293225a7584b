// The commands `certa reduce`, `certa scan` and `certa sort`.
#include "support/support.hpp"

namespace certa::testing {
namespace {

using PrimitiveCommands = OnEachDevice;
CERTA_ON_EACH_DEVICE(PrimitiveCommands);

TEST_P(PrimitiveCommands, KeepIntegersExact) {
  const Sandbox box;
  box.write("whole.csv", "amount\n9007199254740993\n-1\n3\n");
  box.write("real.csv", "2.5,nan\n-1,4\n");
  box.write("huge.csv", "9223372036854775807\n1\n");
  const auto run = [&](const std::string& arguments) {
    return box.run("certa " + arguments + " --device " + to_string(GetParam()));
  };
  EXPECT_EQ(run("reduce sum whole.csv").out, "9007199254740995\n");
  EXPECT_EQ(run("reduce argmin whole.csv --json").json("/value"), "1");
  EXPECT_EQ(run("reduce max real.csv --json").json("/value"), "nan");
  EXPECT_EQ(run("reduce min real.csv --axis 0").out, "-1\nnan\n");
  EXPECT_EQ(run("sort whole.csv -o sorted.npy").status, 0);
  EXPECT_EQ(run("scan sum sorted.npy").out, "-1\n2\n9007199254740995\n");
  EXPECT_EQ(run("sort real.csv --argsort --descending").out, "0,1\n1,0\n");
  EXPECT_EQ(run("reduce sum huge.csv").status, 2);
  EXPECT_THAT(run("reduce mean whole.csv").err, HasSubstr("argmax"));
}

TEST(PrimitiveFiles, AGapInASingleColumnIsRefusedAndNanHasNoSign) {
  const Sandbox box;
  box.write("gap.csv", "1\n2\n\n-nan\n\n");
  box.write("one.csv", "1\n");
  box.write("spaced.csv", "1,2\n\n3,4\n");
  EXPECT_THAT(box.run("certa matmul gap.csv one.csv --device cpu").err, HasSubstr("gap.csv, line 3: the row is empty"));
  EXPECT_EQ(box.run("certa matmul gap.csv one.csv --empty-rows skip --device cpu").out, "1\n2\nnan\n");
  EXPECT_EQ(box.run("certa reduce sum spaced.csv --device cpu").out, "10\n");
}

}  // namespace
}  // namespace certa::testing
