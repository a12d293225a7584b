// What a newcomer reads after a mistake on the command line.
#include "runtime/names.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

void expect_usage_error(const std::string& arguments, const std::string& words) {
  const Ran ran = Sandbox().run("certa " + arguments);
  EXPECT_EQ(ran.status, 2) << arguments;
  EXPECT_THAT(ran.err, HasSubstr(words)) << arguments;
}

TEST(Usage, AMistypedCommandGetsASuggestion) {
  expect_usage_error("prcie book.csv -o p.csv", "there is no command 'prcie'\n  Did you mean `certa price`?");
  expect_usage_error("--device cpu DOCTOR", "Did you mean `certa doctor`?");
  expect_usage_error("verify a.proof", "Did you mean `certa verify-proof`?");
  expect_usage_error("integrate", "Choose from doctor, devices, ");
  expect_usage_error("", "no command was given");
}

TEST(Usage, AMistypedOptionGetsASuggestion) {
  expect_usage_error("price book.csv --greks", "certa price has no option '--greks'\n  Did you mean --greeks?");
  expect_usage_error("price --greks", "Did you mean --greeks?");
  expect_usage_error("sort --devcie=cpu x.csv", "no option '--devcie'\n  Did you mean --device?");
  expect_usage_error("sort x.csv -device cpu", "Did you mean --device?");
  expect_usage_error("--memory 1G sort x.csv", "Did you mean --memory-limit?");
  expect_usage_error("sort x.csv --greeks", "no option '--greeks'\n  `certa sort --help` lists the options.");
}

TEST(Usage, ASurplusArgumentIsNotTakenForAnOption) { expect_usage_error("sort x.csv y.csv", "not expected: y.csv"); }

TEST(Usage, TextOutputOfThreeDimensionsIsRefusedWithTheRemedy) {
  const Sandbox box;
  box.write("x.txt", "# name: x\n# type: matrix\n# ndims: 3\n 1 1 2\n 3\n 4\n");
  EXPECT_THAT(box.run("certa sort x.txt --device cpu").err,
              HasSubstr("at most two dimensions, but the result has shape (1, 1, 2)\n  Pass -o FILE.npy."));
}

template <class Enum>
void expect_the_printed_names() {
  for (const base::Named<Enum>& entry : base::name_table<Enum>) {
    EXPECT_EQ(name(entry.value), entry.name);
    EXPECT_EQ(base::value_named<Enum>(entry.name), entry.value);
  }
}

TEST(Usage, TheNamesThatAreAcceptedAreThoseThatArePrinted) {
  expect_the_printed_names<DType>();
  expect_the_printed_names<Outcome>();
  expect_the_printed_names<ErrorCode>();
}

}  // namespace
}  // namespace certa::testing
