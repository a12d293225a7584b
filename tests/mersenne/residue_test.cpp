#include "certa/mersenne_checkup.hpp"
#include "cuda/gpu.hpp"
#include "mersenne/reference.hpp"
#include "mersenne/run/pace.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum MersenneTest;

using Residues = OnEachDevice;
CERTA_ON_EACH_DEVICE(Residues);

TEST_P(Residues, MatchTheReferenceTable) {
  // In bit-iterations. The longest rows would take a CPU hours.
  const double gpu_budget = is_thorough() ? 1e15 : 2e11;
  const double budget = GetParam().is_cuda() ? gpu_budget : (is_thorough() ? 2e11 : 3e9);
  const Sandbox box;
  int rows_run = 0;
  for (const auto& row : parse_table(read_file(fixture("residues.csv")))) {
    const std::int64_t exponent = std::stoll(row.at("exponent"));
    const bool whole = row.at("iterations") == "final";
    const std::int64_t iterations = whole ? exponent : std::stoll(row.at("iterations"));
    // The longest transforms need more shared memory than the cards before Volta have.
    const bool is_too_long = exponent > 1'000'000'000 && GetParam().is_cuda() && cuda::compute_capability(0) < 70;
    if (static_cast<double>(exponent * iterations) > budget || is_too_long) {
      continue;
    }
    // The later rows of one published log resume from the earlier.
    const MersenneStatus status = test_mersenne(context(), exponent,
                                                {.test = row.at("test") == "ll" ? ll : prp,
                                                 .iterations = iterations,
                                                 .directory = iterations >= 100'000 ? box / "" : ""})
                                      .status;
    EXPECT_EQ(status.res64, std::stoull(row.at("res64"), nullptr, 16)) << exponent;
    EXPECT_EQ(status.faults.total(), 0) << exponent;
    EXPECT_EQ(status.is_prime, whole ? std::optional(std::stoull(row.at("res64"), nullptr, 16) <= 1) : std::nullopt)
        << exponent;
    ++rows_run;
  }
  EXPECT_GE(rows_run, 30);
}

TEST(SmallExponents, GiveExactlyTheKnownPrimes) {
  Context context(Device::cpu());
  for (const MersenneTest test : {ll, prp}) {
    std::vector<int> found;
    for (int exponent = 3; exponent < 700; ++exponent) {
      if (mpz_probab_prime_p(mpz_class(exponent).get_mpz_t(), 20) != 0 &&
          *test_mersenne(context, exponent, {.test = test}).status.is_prime) {
        found.push_back(exponent);
      }
    }
    EXPECT_THAT(found, ::testing::ElementsAre(3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127, 521, 607));
  }
}

TEST_P(Residues, OfAKnownPrimeSayPrimeByBothTests) {
  const std::int64_t exponent = GetParam().is_cuda() && is_thorough() ? 3021377 : 11213;
  const MersenneResult by_prp = test_mersenne(context(), exponent);
  EXPECT_EQ(by_prp.status.is_prime, true);
  EXPECT_EQ(by_prp.status.res64, 1);
  EXPECT_EQ(by_prp.report.device, GetParam());
  const MersenneResult by_ll = test_mersenne(context(), 11213, {.test = ll});
  EXPECT_EQ(by_ll.status.is_prime, true);
  EXPECT_THAT(by_ll.report.check, HasSubstr("Jacobi"));
}

TEST_P(Residues, SurviveFrequentChecksWhenTheExponentIs63Modulo64) {
  std::vector<std::int64_t> reported;
  const auto note = [&](const MersenneStatus& status) { reported.push_back(status.iterations); };
  const MersenneStatus status =
      test_mersenne(context(), 1000639, {.iterations = 1000, .report_every = 97, .on_report = note}).status;
  EXPECT_EQ(status.res64, 0x4f6b2677b6b35842);
  EXPECT_EQ(status.faults.total(), 0);
  EXPECT_THAT(reported, ::testing::ElementsAre(97, 194, 291, 388, 485, 582, 679, 776, 873, 970, 1000));
}

TEST_P(Residues, AreTheSameUnderTwoShiftsAndAcrossARestartOnAnotherDeviceAndLength) {
  Context cpu(Device::cpu());
  for (const MersenneTest test : {ll, prp}) {
    std::vector<std::int64_t> shifts;
    for (const std::int64_t shift : {0, 12345, 46600}) {
      const Sandbox box;
      test_mersenne(cpu, 46601, {.test = test, .iterations = 123, .shift = shift, .directory = box / ""});
      const MersenneStatus status =
          test_mersenne(context(), 46601, {.test = test, .iterations = 300, .fft_length = 4096, .directory = box / ""})
              .status;
      EXPECT_EQ(status.res64, reference_res64(test, 46601, 300));
      EXPECT_EQ(status.shift, mpz_class((mpz_class(static_cast<int>(shift)) << 300) % 46601).get_si());
      shifts.push_back(status.shift);
    }
    EXPECT_NE(shifts[1], shifts[2]);
  }
}

// With about one shift in forty, the first bad word rounds closely to a wrong integer, and only the checksum sees it.
TEST_P(Residues, ComeRightFromALengthThatIsTooShort) {
  const std::uint64_t expected = reference_res64(ll, 90001, 500);
  std::int64_t by_roundoff = 0;
  for (const std::int64_t shift : {1, 2, 3, 79, 154, 173}) {
    const MersenneStatus status =
        test_mersenne(context(), 90001, {.test = ll, .iterations = 500, .fft_length = 4096, .shift = shift}).status;
    EXPECT_EQ(status.res64, expected) << shift;
    EXPECT_GT(status.fft_length, 4096) << shift;
    EXPECT_EQ(status.faults.roundoff + status.faults.checksum, 2) << shift;
    by_roundoff += status.faults.roundoff;
  }
  EXPECT_GT(by_roundoff, 0);
}

TEST(Exponents, ThatAreCompositeOrOutOfRangeAreRefused) {
  Context context(Device::cpu());
  EXPECT_THAT(error_of([&] { test_mersenne(context, 140000001); }).message(),
              HasSubstr("M140000001 is composite because its exponent is: 140000001 = 3 x"));
  for (const std::int64_t exponent : {-INT64_C(7), INT64_C(0), INT64_C(2), INT64_C(49), INT64_C(4515590323)}) {
    EXPECT_EQ(error_of([&] { test_mersenne(context, exponent); }).code(), ErrorCode::invalid_argument);
  }
  EXPECT_THAT(error_of([&] { test_mersenne(context, 1000639, {.fft_length = 1024}); }).message(),
              HasSubstr("too short"));
  EXPECT_THAT(error_of([&] { test_mersenne(context, 1000639, {.fft_length = 1 << 20}); }).message(),
              HasSubstr("too long"));
  EXPECT_THAT(error_of([&] { test_mersenne(context, 1000639, {.fft_length = 54321}); }).remedy(), HasSubstr("52K"));
}

TEST(MersenneArguments, ThatAreOutOfRangeAreNamed) {
  Context context(Device::cpu());
  EXPECT_EQ(error_of([&] { test_mersenne(context, 127, {.report_every = -1}); }).message(),
            "mersenne: report_every is -1, but it cannot be negative");
  EXPECT_THAT(error_of([&] { test_mersenne(context, 127, {.proof_power = 2}); }).message(),
              HasSubstr("no directory was given"));
  EXPECT_THAT(error_of([&] { mersenne_stress_test(context, {.exponent = 127}); }).message(),
              HasSubstr("M127 uses no transform"));
}

TEST_P(Residues, KeepToTheMemoryLimit) {
  Context limited({.device = GetParam(), .memory_limit = 100'000});
  EXPECT_EQ(error_of([&] { test_mersenne(limited, 1000639); }).code(), ErrorCode::out_of_memory);
}

TEST(Drift, IsPointedOutOncePerStep) {
  mersenne::DriftWatch watch;
  EXPECT_FALSE(watch.observe(100'000, 10));
  EXPECT_FALSE(watch.observe(100'000, 11));
  EXPECT_FALSE(watch.observe(10, 1));
  EXPECT_THAT(watch.observe(99'990, 12).value_or(""), HasSubstr("130.0 us, 30% more"));
  EXPECT_FALSE(watch.observe(100'000, 13.5));
  EXPECT_TRUE(watch.observe(100'000, 16));
}

}  // namespace
}  // namespace certa::testing
