// Runs the programs of examples/reports.
#include <cmath>

#include "support/support.hpp"

namespace certa::testing {
namespace {

/// The number that follows `words`.
double number_after(const std::string& text, const std::string& words) {
  return std::stod(text.substr(text.find(words)).substr(words.size()));
}

class Reports : public OnEachDevice {
 protected:
  static std::string output_of(const std::string& program) {
    const Ran ran = Sandbox().run(program + " " + to_string(GetParam()));
    EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
    return ran.out;
  }
};
CERTA_ON_EACH_DEVICE(Reports);

TEST_P(Reports, AsiansAreFiniteAndBounded) {
  const std::string out = output_of("asian_book");
  EXPECT_THAT(out, HasSubstr(to_string(GetParam()) + " has computed known answers\n100000 finite prices"));
  EXPECT_THAT(out, HasSubstr("check passed"));
  constexpr double highest_spot = 35;
  EXPECT_LE(number_after(out, "largest error bound "), 1e-8 * highest_spot);
}

TEST(ReportsOfBrokenMachines, AGpuThatRunsNothingIsNeverCalledReady) {
  const Sandbox box;
  std::filesystem::copy_file(fixture("stand_in_driver.so"), box / "libcuda.so.1");
  const Ran ran =
      box.run("LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH STAND_IN=' capability=11 version=6050' asian_book cuda");
  EXPECT_EQ(ran.status, 3);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err, HasSubstr("compute capability 1.1"));
}

TEST_P(Reports, TheProductIsTwoAndTwo) { EXPECT_EQ(output_of("zero_product"), "[2, 2]\n"); }

TEST(ReportsOfBrokenMachines, ABlasThatDoesNothingGivesAnErrorAndNoZeros) {
  const Sandbox box;
  std::filesystem::copy_file(fixture("stand_in_vendor.so"), box / "libopenblas.so.0");
  const Ran ran = box.run("CERTA_LIBRARY_PATH=$PWD zero_product cpu");
  EXPECT_EQ(ran.status, 4);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err, HasSubstr("check_failed: gemm on cpu"));
}

TEST_P(Reports, TheCvaIsTheSameAtOnceInChunksAndOnTheCpu) {
  // With no interest, a forward at the money has Black's exposure.
  double exact = 0;
  for (const double time : {0.5, 1.0, 1.5}) {
    const double defaults = std::exp(-0.02 * (time - 0.5)) - std::exp(-0.02 * time);
    exact += 10'000 * 0.6 * defaults * 1e6 * 1.4 * std::erf(0.2 * std::sqrt(time / 8));
  }
  const std::string out = output_of("large_cva");
  const double whole = number_after(out, "at once: CVA ");
  const double error = number_after(out, "+- ");
  EXPECT_NEAR(whole, exact, 4 * error);
  EXPECT_LT(error, 0.02 * exact);
  EXPECT_EQ(number_after(out, "in chunks: CVA "), whole);
  EXPECT_NEAR(number_after(out, "on the CPU: CVA "), whole, 1e-9 * whole);
  if (GetParam().is_cuda()) {
    EXPECT_LT(number_after(out.substr(out.find("in chunks")), " with "), number_after(out, " with "));
  }
}

TEST_P(Reports, ASwappedShapeIsNamedAndTheRightOneMultiplies) {
  const std::string out = output_of("swapped_shape");
  EXPECT_THAT(out, ::testing::ContainsRegex("refused: .*swapped"));
  EXPECT_THAT(out, HasSubstr("10000 rows sum to 30, check passed\n300000 entries"));
}

TEST_P(Reports, ASpoiltResidueIsRolledBackAndThePrimeIsFound) {
  const std::string out = output_of("bad_residue");
  EXPECT_THAT(out, HasSubstr("going back to iteration"));
  EXPECT_THAT(out, ::testing::ContainsRegex("M23209 is prime after [1-9][0-9]* faults, check passed"));
}

}  // namespace
}  // namespace certa::testing
