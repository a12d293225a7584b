// The functions of certa.h for Mersenne numbers: one test, a GIMPS work folder, and the check of a proof. A res64 is
// the low 64 bits of the residue. session.hpp has the wrapper `guarded`.
#include "capi/session.hpp"
#include "certa/certa.h"
#include "certa/mersenne_work.hpp"

using namespace certa;
using namespace certa::capi;

int32_t certa_mersenne(uint64_t context, int64_t exponent, int32_t test, int64_t iterations, const char* folder,
                       uint64_t* res64, int32_t* verdict) {
  return guarded(context, [&](Session& session) {
    output(verdict, "verdict") = CERTA_UNFINISHED;
    output(res64, "res64") = 0;
    auto [status, report, res2048, proof] =
        test_mersenne(session.context(), exponent,
                      {.test = choice<MersenneTest>(mersenne_tests, test, "test"),
                       .iterations = iterations == 0 ? std::nullopt : std::optional(iterations),
                       .directory = text(folder, "folder")});
    *res64 = status.res64;
    if (status.is_prime) {
      *verdict = *status.is_prime ? CERTA_PRIME : CERTA_COMPOSITE;
    }
    session.report = std::move(report);
  });
}

int32_t certa_mersenne_work(uint64_t context, const char* folder, int64_t* results) {
  return guarded(context, [&](Session& session) {
    output(results, "results") = 0;
    const MersenneWorkOptions options{.folder = text(folder, "folder"),
                                      .on_result = [&](const std::string&) { ++*results; }};
    session.report = do_mersenne_work(session.context(), options).report;
  });
}

int32_t certa_verify_proof(uint64_t context, const char* path, int64_t* exponent, uint64_t* res64, int32_t* verdict) {
  return guarded(context, [&](Session& session) {
    output(verdict, "verdict") = CERTA_UNFINISHED;
    output(exponent, "exponent") = 0;
    output(res64, "res64") = 0;
    VerifiedProof proof = verify_mersenne_proof(session.context(), text(path, "path"));
    *exponent = proof.exponent;
    *res64 = proof.res64;
    *verdict = proof.is_prime ? CERTA_PRIME : CERTA_COMPOSITE;
    session.report = std::move(proof.report);
  });
}
