// The state of a primality test of M = 2^p - 1.
//
//   PRP (Fermat's test to base 3)   x_0 = 3, and x_(k+1) = x_k^2.       M is a probable prime if x_p = 9.
//   LL (Lucas-Lehmer)               x_0 = 4, and x_(k+1) = x_k^2 - 2.   M is prime exactly if x_(p-2) = 0.
//
// The residue is held as x_k 2^shift, so that two runs with different shifts give the transform different digits. Each
// squaring doubles the shift modulo p.
#pragma once

#include <gmpxx.h>

#include <memory>

#include "certa/mersenne.hpp"

namespace certa::mersenne {

inline constexpr int prp_base = 3;
inline constexpr int ll_seed = 4;

inline std::int64_t total_iterations_of(std::int64_t exponent, MersenneTest test) {
  return test == MersenneTest::ll ? exponent - 2 : exponent;
}

/// The shift at iteration 0 of a run that has `shift` at `iteration`, which is shift / 2^iteration modulo the exponent.
std::int64_t starting_shift_of(std::int64_t exponent, std::int64_t iteration, std::int64_t shift);

/// A test at one iteration. It depends on no transform length and no device.
struct State {
  std::int64_t exponent = 0;
  MersenneTest test = MersenneTest::prp;
  std::int64_t iteration = 0;
  std::int64_t shift = 0;
  /// The residue times 2^shift, reduced. It never changes, so threads may share it.
  std::shared_ptr<const mpz_class> shifted{};
  /// The largest round-off error so far.
  double roundoff = 0;
  MersenneFaults faults{};
  /// False once any iteration has run with checks off, or in another program.
  bool always_checked = true;

  static State start(std::int64_t exponent, MersenneTest test, std::int64_t shift);

  std::int64_t total_iterations() const { return total_iterations_of(exponent, test); }
  bool is_finished() const { return iteration == total_iterations(); }
  std::int64_t starting_shift() const { return starting_shift_of(exponent, iteration, shift); }

  /// The residue without its shift.
  mpz_class residue() const;
  /// The same, except at the end of a PRP test, where GIMPS reports 3^(M - 1) = x_p / 9.
  mpz_class reported_residue() const;
  /// Fills in all but the length and the speed. `factors` is the product of M's known factors.
  MersenneStatus status(const mpz_class& factors = 1) const;

  /// Whether the residue is one that only a fault leads to, and that the test would never leave.
  bool is_stuck() const;
  /// The Jacobi check of an LL test: every true residue x has the Jacobi symbol (x^2 - 4 | M) = -1. Half of all faults
  /// break that for every later iteration. The usual form, (x - 2 | M), shows a fault one iteration later, so it could
  /// pass a state from which every later one fails. GMP takes minutes for a large residue.
  bool passes_jacobi() const;
};

}  // namespace certa::mersenne
