#include <fmt/core.h>

#include "io/files/digest.hpp"
#include "mersenne/proof/format.hpp"
#include "mersenne/reference.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

class Proofs : public OnEachDevice {
 protected:
  MersenneResult test(std::int64_t exponent, int power, MersenneOptions options = {}) {
    notices.clear();
    options.directory = box / "";
    options.proof_power = power;
    options.on_notice = [&](const std::string& text) { notices.push_back(text); };
    return test_mersenne(context(), exponent, options);
  }

  /// The command's exit status for a proof with these bytes.
  int status_of(const std::string& bytes) {
    box.write("given.proof", bytes);
    try {
      verify_mersenne_proof(context(), box / "given.proof");
      return 0;
    } catch (const Error& error) {
      return exit_status(error.code());
    }
  }

  Sandbox box;
  std::vector<std::string> notices;
};
CERTA_ON_EACH_DEVICE(Proofs);

std::string bytes_of(const mpz_class& value, std::int64_t exponent) {
  std::string bytes((exponent + 7) / 8, '\0');
  mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, value.get_mpz_t());
  return bytes;
}

/// By the definition: each middle is squared out from the folded start, with no stored residues.
std::string reference_proof(std::int64_t exponent, int power, int base = 3, int hash_bits = 64) {
  const mpz_class modulus = mersenne_number(exponent);
  const auto squared = [&](mpz_class value, std::int64_t times) {
    for (; times > 0; --times) {
      value = modulo_mersenne(value * value, exponent);
    }
    return value;
  };
  std::string body = bytes_of(squared(base, exponent), exponent);
  std::string hash = io::sha3_256({body});
  mpz_class start = base;
  for (std::int64_t level = 0, span = exponent; level < power; ++level) {
    span = (span + 1) / 2;
    const mpz_class middle = squared(start, span);
    body += bytes_of(middle, exponent);
    hash = io::sha3_256({hash, bytes_of(middle, exponent)});
    mpz_class challenge;
    mpz_import(challenge.get_mpz_t(), hash_bits / 8, -1, 1, 0, 0, hash.data());
    mpz_powm(start.get_mpz_t(), start.get_mpz_t(), challenge.get_mpz_t(), modulus.get_mpz_t());
    start = start * middle % modulus;
  }
  return fmt::format("PRP PROOF\nVERSION=2\nHASHSIZE={}\nPOWER={}\n{}NUMBER=M{}\n{}", hash_bits, power,
                     base == 3 ? "" : fmt::format("BASE={}\n", base), exponent, body);
}

TEST_P(Proofs, TheTwoPublishedVectorsComeOutByteForByte) {
  const MersenneProof composite = *test(9973, 3).proof;
  EXPECT_EQ(composite.path, box / "proof/9973-3.proof");
  EXPECT_EQ(read_file(composite.path).size(), 5041);
  EXPECT_EQ(composite.md5, "4d781b0901f4b62f0234b84cca699c2d");
  EXPECT_THAT(mersenne::proof_points(9973, 3), ElementsAre(1247, 2494, 3741, 4987, 6234, 7481, 8728));
  EXPECT_THAT(mersenne::Proof::read(composite.path).challenges(),
              ElementsAre(0x116ecd788c683308, 0x41890b5194b1f545, 0xda328da281a34888));
  EXPECT_FALSE(verify_mersenne_proof(context(), composite.path).is_prime);

  test(9941, 4);
  EXPECT_EQ(box.run("wc -c <proof/9941-4.proof; md5sum <proof/9941-4.proof").out,
            "6268\n0ff5dc8b96ab272f7dcbfd4d6c7da536  -\n");
  const Ran ran = box.run("certa verify-proof proof/9941-4.proof --json --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json("/status") + ran.json("/res64"), "P0000000000000001");
}

TEST_P(Proofs, AStoppedTestGivesTheProofOfTheDefinition) {
  for (const std::int64_t stop : {1, 2803, 2804, 9000}) {
    EXPECT_FALSE(test(11213, 8, {.iterations = stop}).proof);
  }
  const MersenneResult result = test(11213, 6);
  EXPECT_THAT(notices, Contains(HasSubstr("keeps the power that it began with, 8")));
  EXPECT_THAT(notices, Not(Contains(HasSubstr("absent"))));
  EXPECT_TRUE(read_file(result.proof->path) == reference_proof(11213, 8));
  EXPECT_THAT(box.files(), Not(Contains("M11213.prp.residues")));
  EXPECT_EQ(test(11213, 8).proof->md5, result.proof->md5);
  EXPECT_THAT(notices, Not(Contains(HasSubstr("making"))));
}

TEST_P(Proofs, ResiduesThatAreDamagedOrWereNeverKeptAreComputedAgain) {
  const std::string expected = reference_proof(10007, 4);
  test(10007, 4, {.iterations = 9000});
  std::string residues = read_file(box / "M10007.prp.residues");
  residues[residues.size() / 2] ^= 1;
  box.write("M10007.prp.residues", residues);
  EXPECT_TRUE(read_file(test(10007, 4).proof->path) == expected);
  EXPECT_THAT(notices, Contains(HasSubstr("iteration 5004 is absent or damaged, and is computed from iteration 4379")));

  std::filesystem::remove_all(box / "proof");
  EXPECT_TRUE(read_file(test(10007, 4).proof->path) == expected);
  EXPECT_THAT(notices, Contains(HasSubstr("will take 9383 iterations again")));
}

TEST_P(Proofs, ResiduesOfFormatVersionOneServe) {
  test(1277, 0, {.iterations = 1200});
  std::filesystem::copy(fixture("version1.residues"), box / "M1277.prp.residues");
  EXPECT_TRUE(read_file(test(1277, 2).proof->path) == reference_proof(1277, 2));
  EXPECT_THAT(notices, Not(Contains(HasSubstr("absent"))));
  std::string later = read_file(fixture("version1.residues"));
  later[8] = 2;
  box.write("M1277.prp.residues", later);
  EXPECT_EQ(error_of([&] { test(1277, 2); }).code(), ErrorCode::unsupported);
}

TEST_P(Proofs, TooLittleDiskLowersThePowerOrRefusesBeforeAnyIteration) {
  // 2^6 - 1 residues, 7 in the proof and 3 checkpoints, of 1251 bytes each.
  EXPECT_EQ(test(10007, 9, {.proof_disk_limit = 100'000}).proof->power, 6);
  EXPECT_THAT(notices, Contains(HasSubstr("lowered from 9")));
  const Error error = error_of([&] { test(136279841, usual_mersenne_proof_power, {.proof_disk_limit = 500'000'000}); });
  EXPECT_THAT(error.message(), HasSubstr("needs 681.4 MB of disk even at power 5"));
  const Ran ran = box.run("ulimit -f 200; certa mersenne 11213 --proof-power 9 --json --device cpu");
  EXPECT_EQ(ran.json("/proof/power"), "6") << ran.err;
  EXPECT_EQ(mersenne::usual_proof_power(136279841), 10);
  EXPECT_EQ(mersenne::usual_proof_power(6972593), 8);
}

TEST_P(Proofs, TinyExponentsGetTheProofThatFits) {
  for (const int exponent : {5, 7, 11, 13, 17, 31, 61, 127}) {
    const MersenneProof proof = *test(exponent, 13).proof;
    EXPECT_TRUE(read_file(proof.path) == reference_proof(exponent, proof.power)) << exponent;
  }
}

TEST_P(Proofs, CofactorsAreJudged) {
  const MersenneResult prime = test(1063, 2, {.known_factors = {"1485761479"}});
  EXPECT_EQ(prime.status.is_prime, true);
  EXPECT_THAT(read_file(prime.proof->path), HasSubstr("NUMBER=M1063/1485761479\n"));
  EXPECT_TRUE(verify_mersenne_proof(context(), prime.proof->path).is_prime);
  EXPECT_EQ(test(1063, 0).status.is_prime, false);
  EXPECT_EQ(test(46601, 0, {.known_factors = {"279607", "372809", "51727111"}}).status.is_prime, false);
  for (const std::vector<std::string>& factors :
       {std::vector<std::string>{"24"}, {"23", "23"}, {"23", "89"}, {"1"}, {"0"}, {"-23"}, {""}}) {
    EXPECT_EQ(error_of([&] { test(11, 0, {.known_factors = factors}); }).code(), ErrorCode::invalid_argument);
  }
}

TEST_P(Proofs, AnyFlippedBitAnyCutAndZerosAreRejected) {
  const std::string good = reference_proof(523, 3);
  const std::size_t header = good.size() - 4 * 66;
  ASSERT_EQ(status_of(good), 0);
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string bytes = good;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    const int status = status_of(bytes);
    EXPECT_TRUE(status == 4 || (status == 2 && bit / 8 < header)) << bit;
  }
  for (std::size_t size = 0; size < good.size(); ++size) {
    EXPECT_EQ(status_of(good.substr(0, size)), 2);
  }
  EXPECT_EQ(status_of(good + '\n'), 2);
  EXPECT_EQ(status_of(std::string(good.size(), '\0')), 2);
  EXPECT_EQ(status_of(good.substr(0, header) + std::string(4 * 66, '\0')), 4);
  const std::string modulus = bytes_of(mersenne_number(523), 523);
  EXPECT_EQ(status_of(good.substr(0, header) + modulus + modulus + modulus + modulus), 4);
}

TEST_P(Proofs, AFalseOneEndsTheCommandWithStatusFourOnTheDeviceAskedFor) {
  std::string bytes = reference_proof(10007, 5);
  bytes[2000] ^= 8;
  box.write("false.proof", bytes);
  const Ran ran = box.run("certa verify-proof false.proof --json --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 4);
  EXPECT_THAT(ran.err, HasSubstr("false.proof: the proof of M10007 is rejected"));
}

TEST_P(Proofs, AnotherBaseAndAShorterHashAreRead) {
  box.write("other.proof", reference_proof(521, 3, 5, 48));
  const VerifiedProof proof = verify_mersenne_proof(context(), box / "other.proof");
  EXPECT_EQ(std::pair(proof.is_prime, proof.res64), std::pair(true, std::uint64_t{1}));
  box.write("chain.proof", "PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=7x2\nNUMBER=M521\n");
  EXPECT_EQ(error_of([&] { verify_mersenne_proof(context(), box / "chain.proof"); }).code(), ErrorCode::unsupported);
}

}  // namespace
}  // namespace certa::testing
