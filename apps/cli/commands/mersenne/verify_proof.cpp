// The command `certa verify-proof`, which checks the proof file of a probable-prime (PRP) test of a Mersenne number.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands/mersenne/mersenne.hpp"

namespace certa::cli {
namespace {

void run_verify_proof(const Arguments& arguments, Json& result) {
  ProgressBar bar;
  Context context(arguments.context_options(bar));
  print_device_in_use(context);
  const VerifiedProof proof = verify_mersenne_proof(context, arguments.text("FILE"));
  bar.clear();
  result = to_json(proof.report);
  result.update({{"exponent", proof.exponent},
                 {"power", proof.power},
                 {"known_factors", proof.known_factors},
                 {"res64", fmt::format("{:016x}", proof.res64)},
                 {"status", proof.is_prime ? "P" : "C"}});
  print_summary(proof.report);
  fmt::print("The proof holds: M{}{}{} is {}, res64 {:016x}\n", proof.exponent, proof.known_factors.empty() ? "" : "/",
             fmt::join(proof.known_factors, "/"), proof.is_prime ? "a probable prime" : "composite", proof.res64);
}

}  // namespace

Command verify_proof_command() {
  return {.name = "verify-proof",
          .summary = "Check a PRP proof of a Mersenne number, certa's or another program's",
          .example = "certa verify-proof proof/9941-4.proof",
          .parameters = {{"FILE", "FILE", "A proof of version 2"}},
          .run = run_verify_proof};
}

}  // namespace certa::cli
