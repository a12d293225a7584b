// Mersenne arithmetic by plain division, sharing nothing with the product's.
#pragma once

#include <gmpxx.h>

#include "certa/mersenne.hpp"

namespace certa::testing {

inline mpz_class mersenne_number(std::int64_t exponent) { return (mpz_class(1) << exponent) - 1; }

/// For a value in (-M, M^2]. Folding once leaves a division with a quotient of a few bits.
inline mpz_class modulo_mersenne(const mpz_class& value, std::int64_t exponent) {
  const mpz_class modulus = mersenne_number(exponent);
  return ((value & modulus) + (value >> exponent) + modulus) % modulus;
}

inline std::uint64_t reference_res64(MersenneTest test, std::int64_t exponent, std::int64_t iterations) {
  mpz_class value = test == MersenneTest::ll ? 4 : 3;
  for (std::int64_t i = 0; i < iterations; ++i) {
    value = modulo_mersenne(value * value - (test == MersenneTest::ll ? 2 : 0), exponent);
  }
  return std::stoull(mpz_class(value % (mpz_class(1) << 64)).get_str());
}

}  // namespace certa::testing
