// The residue, the verdict and the sanity checks of a test's state. state.hpp gives the recurrences of the two tests,
// and defines the shift.
#include "mersenne/run/state.hpp"

#include "mersenne/arithmetic/numbers.hpp"

namespace certa::mersenne {

std::int64_t starting_shift_of(std::int64_t exponent, std::int64_t iteration, std::int64_t shift) {
  const std::int64_t inverse_of_two = (exponent + 1) / 2;
  return shift % exponent * power_modulo(inverse_of_two, iteration, exponent) % exponent;
}

State State::start(std::int64_t exponent, MersenneTest test, std::int64_t shift) {
  const int first = test == MersenneTest::ll ? ll_seed : prp_base;
  return {.exponent = exponent,
          .test = test,
          .shift = shift,
          .shifted = std::make_shared<mpz_class>(rotated(first, shift, exponent))};
}

mpz_class State::residue() const { return rotated(*shifted, exponent - shift, exponent); }

mpz_class State::reported_residue() const {
  return test == MersenneTest::prp && is_finished() ? divided(residue(), prp_base * prp_base, exponent) : residue();
}

MersenneStatus State::status(const mpz_class& factors) const {
  const mpz_class value = reported_residue();
  const auto is_prime = [&] {
    return test == MersenneTest::prp ? is_probable_prime(value, factors, exponent) : value == 0;
  };
  return {.iterations = iteration,
          .total_iterations = total_iterations(),
          .res64 = low_64_bits(value),
          .is_prime = is_finished() ? std::optional(is_prime()) : std::nullopt,
          .shift = shift,
          .roundoff = roundoff,
          .faults = faults};
}

bool State::is_stuck() const {
  // A shift only rotates the bits, so counting them rules out nearly every residue at once.
  const auto ones = static_cast<std::int64_t>(mpz_popcount(shifted->get_mpz_t()));
  if (ones == 0) {
    return test == MersenneTest::prp || !is_finished();
  }
  if (test == MersenneTest::prp || is_finished() || (ones != 1 && ones != exponent - 1)) {
    return false;
  }
  // x^2 - 2 keeps 2 and -1 as they are, and takes -2 to 2.
  const mpz_class value = residue();
  return value == 2 || value >= mersenne_number(exponent) - 2;
}

bool State::passes_jacobi() const {
  const mpz_class value = residue();
  // As x_(k+1)^2 - 4 = x_k^2 (x_k^2 - 4), every iteration keeps the symbol of x_0^2 - 4 = 12, which is -1.
  const mpz_class next_less_two = reduced(value * value - 4, exponent);
  return mpz_jacobi(next_less_two.get_mpz_t(), mersenne_number(exponent).get_mpz_t()) == -1;
}

}  // namespace certa::mersenne
