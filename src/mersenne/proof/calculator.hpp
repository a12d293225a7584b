// The two operations that proofs and certificates are made of.
#pragma once

#include "mersenne/run.hpp"

namespace certa::mersenne {

class Calculator {
 public:
  /// Of `options`, it takes the length and the notices.
  Calculator(runtime::Executor& executor, Backend backend, std::int64_t exponent, const MersenneOptions& options);

  /// base^power factor. A fault that round-off or a transfer's checksum shows is retried; others go unseen.
  mpz_class power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor);

  /// Takes `start` from iteration `from` to iteration `to`, under the Gerbicz check.
  mpz_class squared(const mpz_class& start, std::int64_t from, std::int64_t to, const Keeper& keeper = {});

  /// `squared` stops if it is withdrawn.
  Assignment assignment;

  /// Of the last call of `squared`.
  runtime::AttemptReport verdict;
  MersenneStatus status;

 private:
  runtime::Executor& executor_;
  Backend backend_;
  std::int64_t exponent_;
  MersenneOptions options_;
  std::vector<std::int64_t> lengths_;
  std::unique_ptr<Arithmetic> arithmetic_;
};

}  // namespace certa::mersenne
