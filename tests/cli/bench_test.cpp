#include <nlohmann/json.hpp>

#include "cli/bench/baselines.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using BenchCommand = OnEachDevice;
CERTA_ON_EACH_DEVICE(BenchCommand);

TEST_P(BenchCommand, GivesEachWorkloadABaselineAndAFloor) {
  const Ran ran = Sandbox().run("certa bench --size tiny --json --device " + to_string(GetParam()));
  ASSERT_EQ(ran.status, 0) << ran.err;
  std::string names;
  for (const auto& row : nlohmann::json::parse(ran.json("/benchmarks"))) {
    names += row.at("name").get<std::string>() + "\n";
    for (const char* time : {"seconds", "baseline_seconds", "floor_seconds"}) {
      EXPECT_GT(row.at(time).get<double>(), 0) << row;
    }
  }
  for (const char* work : {"Asians", "American", "CVA", "Product", "FFT", "Sparse", "Sum", "Scan", "Sort", "PRP"}) {
    EXPECT_THAT(names, HasSubstr(work));
  }
}

TEST_P(BenchCommand, GoesOnWithoutCusparse) {
  const Sandbox box;
  // The stand-in reports no version of cuSPARSE, and hides the real library.
  std::filesystem::copy_file(fixture("stand_in_vendor.so"), box / "libcusparse.so.12");
  const Ran ran =
      box.run("CERTA_LIBRARY_PATH=$PWD:$CERTA_LIBRARY_PATH certa bench --size tiny --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, AllOf(HasSubstr("Sparse product"), HasSubstr("PRP")));
  EXPECT_EQ(ran.err.find("has no baseline") != std::string::npos, GetParam().is_cuda()) << ran.err;
}

TEST(BenchOptions, AreRefusedWhereTheyWouldBeIgnored) {
  const Ran ran = Sandbox().run("certa bench --rows 10 --device cpu");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("--workload asians or contracts"));
}

// A baseline that computed something else would make the comparison worthless.
TEST(BenchBaselines, PriceTheContractsThatTheyStandFor) {
  const double spot = 36, strike = 40, expiry = 1, rate = 0.06, dividend = 0, volatility = 0.2;
  double value = 0;
  const cli::BookColumns book{&spot, &strike, &expiry, &rate, &dividend, &volatility, &value};
  cli::BinomialPut{book}(0);
  EXPECT_NEAR(value, 4.4867, 2e-3);  // Longstaff and Schwartz's first put, exercised at any time.

  const double two = 2, five_percent = 0.05, half = 0.5;
  cli::SimulateAsian{{&two, &two, &expiry, &five_percent, &dividend, &half, &value}}(0);
  EXPECT_NEAR(value, 0.2464157, 0.04);  // Linetsky's fifth case, within three standard errors.
}

}  // namespace
}  // namespace certa::testing
