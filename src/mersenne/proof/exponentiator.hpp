// The two kinds of power modulo 2^p - 1 that proofs and certificates are made of.
#pragma once

#include "mersenne/arithmetic/slice_timer.hpp"
#include "mersenne/run/run.hpp"

namespace certa::mersenne {

class Exponentiator {
 public:
  /// Of `options`, it takes the transform length and the notices. `square_repeatedly` stops if the assignment is
  /// withdrawn.
  Exponentiator(Backend backend, std::int64_t exponent, const MersenneOptions& options, Assignment assignment = {});

  /// Returns base^power times factor. A fault that the round-off or a transfer's checksum shows is retried. Other
  /// faults go unseen, so the caller must verify what it builds from these.
  mpz_class power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor);

  /// Takes `start` from iteration `from` of a PRP test to iteration `to`, under Gerbicz's check.
  mpz_class square_repeatedly(const mpz_class& start, std::int64_t from, std::int64_t to,
                              const SnapshotSink& sink = {});

  /// These two describe the last call of `square_repeatedly`.
  const runtime::AttemptReport& last_report() const { return last_report_; }
  const MersenneStatus& last_status() const { return last_status_; }

  /// Both powers call this themselves. It is public for the caller's own work between them.
  void throw_if_cancelled() const;

 private:
  mpz_class try_power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor);
  Error cancelled_error() const;

  Backend backend_;
  std::int64_t exponent_;
  MersenneOptions options_;
  Assignment assignment_;
  /// The length that `power_times` uses, followed by those to move to.
  std::vector<std::int64_t> lengths_;
  std::unique_ptr<Arithmetic> arithmetic_;
  SliceTimer slices_;
  runtime::AttemptReport last_report_;
  MersenneStatus last_status_;
};

}  // namespace certa::mersenne
