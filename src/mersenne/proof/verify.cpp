// The verifier's side of Pietrzak's proof, which format.hpp explains.
#include "mersenne/proof/verify.hpp"

#include <fmt/core.h>

namespace certa {
namespace mersenne {
namespace {

/// The claim that some number of squarings takes `start` to `end`.
struct SquaringClaim {
  mpz_class start;
  mpz_class end;

  bool operator==(const SquaringClaim&) const = default;
};

/// Halves the test's claim once for each level, and returns the claim that is left.
SquaringClaim fold_levels(Exponentiator& exponentiator, const Proof& proof) {
  const std::vector<std::int64_t> spans = spans_of(proof.exponent, proof.power());
  const std::vector<std::uint64_t> challenges = proof.challenges([&] { exponentiator.throw_if_cancelled(); });
  SquaringClaim claim{.start = reduced(big_integer(proof.base), proof.exponent), .end = from_bytes(proof.residues[0])};
  for (int level = 0; level < proof.power(); ++level) {
    const mpz_class middle = from_bytes(proof.residues[level + 1]);
    claim.start = exponentiator.power_times(claim.start, challenges[level], middle);
    if (spans[level] % 2 == 1) {
      claim.end = exponentiator.power_times(claim.end, 1, claim.end);
    }
    claim.end = exponentiator.power_times(middle, challenges[level], claim.end);
  }
  return claim;
}

/// What a proof that holds says about its number M. Its last residue is base^(M + 1), so dividing by the base twice
/// gives the base^(M - 1) that Fermat's test needs.
VerifiedProof conclusion_of(const Proof& proof, runtime::Executor& executor) {
  const std::int64_t exponent = proof.exponent;
  const mpz_class residue = divided(divided(from_bytes(proof.residues[0]), proof.base, exponent), proof.base, exponent);
  const mpz_class factors = product_of_factors(proof.factors, exponent);
  const bool is_prime = run_cancellably(
      [residue, factors, exponent, base = proof.base] { return is_probable_prime(residue, factors, exponent, base); },
      [&] { executor.throw_if_cancelled("verify_proof"); });
  return {.exponent = exponent,
          .power = proof.power(),
          .known_factors = proof.factors,
          .res64 = low_64_bits(residue),
          .is_prime = is_prime,
          .report = {}};
}

}  // namespace

std::optional<std::string> find_flaw(Exponentiator& exponentiator, const Proof& proof) {
  // A residue of zero would satisfy every equation.
  const mpz_class modulus = mersenne_number(proof.exponent);
  for (std::size_t i = 0; i < proof.residues.size(); ++i) {
    exponentiator.throw_if_cancelled();
    if (const mpz_class value = from_bytes(proof.residues[i]); value == 0 || value >= modulus) {
      return fmt::format("its residue {} is {}", i, value == 0 ? "zero" : "not below M");
    }
  }
  // A hardware fault in `fold_levels` can go unseen, so a proof is rejected only if two calls of it agree.
  constexpr int max_tries = 3;
  const std::int64_t squarings = spans_of(proof.exponent, proof.power()).back();
  SquaringClaim claim = fold_levels(exponentiator, proof);
  for (int tries = 0; tries < max_tries; ++tries) {
    if (claim.start != 0 && exponentiator.square_repeatedly(claim.start, 0, squarings) == claim.end) {
      return std::nullopt;
    }
    SquaringClaim again = fold_levels(exponentiator, proof);
    if (again == claim) {
      return "its last equation does not hold";
    }
    claim = std::move(again);
  }
  throw Error(ErrorCode::check_failed,
              "the proof's arithmetic gives another answer each time, so the proof was not judged",
              "That points to unstable hardware: undo any overclocking, or use another device.");
}

}  // namespace mersenne

VerifiedProof verify_mersenne_proof(Context& context, const std::filesystem::path& path) {
  using namespace mersenne;
  const Proof proof = Proof::read(path);
  std::optional<std::string> flaw;
  Report report = run_on_backend(context, "verify_proof", proof.exponent, {}, [&](const Backend& backend) {
    Exponentiator exponentiator(backend, proof.exponent, {});
    flaw = find_flaw(exponentiator, proof);
    return exponentiator.last_report();
  });
  // This is thrown only here, because a false proof is no reason to retry or to change the device.
  if (flaw) {
    throw Error(ErrorCode::check_failed,
                fmt::format("{}: the proof of M{} is rejected: {}", path.string(), proof.exponent, *flaw),
                "The file is damaged, or its test went wrong. Copy it again, or repeat the test.");
  }
  VerifiedProof verified = conclusion_of(proof, context.executor());
  verified.report = std::move(report);
  return verified;
}

}  // namespace certa
