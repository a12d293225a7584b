// Number theory on the host, for the Mersenne number M = 2^p - 1. Throughout, `exponent` is p.
#pragma once

#include <gmpxx.h>

#include <optional>
#include <span>
#include <string>

#include "certa/error.hpp"

namespace certa::mersenne {

inline mpz_class mersenne_number(std::int64_t exponent) { return (mpz_class(1) << exponent) - 1; }

/// Reduces any integer into [0, M).
mpz_class reduced(mpz_class value, std::int64_t exponent);

/// Returns value 2^bits modulo M, for bits in [0, p]. As 2^p = 1, that rotates the value's p bits.
mpz_class rotated(const mpz_class& value, std::int64_t bits, std::int64_t exponent);

// GMP's own forms of these three take or give a `long`, which has 32 bits on Windows.
inline mpz_class big_integer(std::int64_t value) { return mpz_class(std::to_string(value)); }
/// The low bits of the value's magnitude.
inline std::uint64_t low_64_bits(const mpz_class& value) { return mpz_getlimbn(value.get_mpz_t(), 0); }
/// The remainder in [0, divisor), for a value of either sign.
inline std::uint64_t remainder_of(const mpz_class& value, std::uint64_t divisor) {
  static_assert(GMP_NUMB_BITS == 64);
  const std::uint64_t of_magnitude =
      mpn_mod_1(mpz_limbs_read(value.get_mpz_t()), static_cast<mp_size_t>(mpz_size(value.get_mpz_t())), divisor);
  return value < 0 && of_magnitude != 0 ? divisor - of_magnitude : of_magnitude;
}

/// A hash of all the value's bits.
std::uint64_t fingerprint(const mpz_class& value);

/// Returns base^power modulo a number whose square fits in 63 bits.
std::int64_t power_modulo(std::int64_t base, std::int64_t power, std::int64_t modulus);

/// The smallest prime factor, by trial division.
std::int64_t least_factor(std::int64_t number);
inline bool is_prime_number(std::int64_t number) { return least_factor(number) == number; }

/// Throws invalid_argument unless the exponent is a prime that certa can test.
void require_exponent(std::int64_t exponent);

/// Multiplies factors that are given in decimal. Throws invalid_argument unless the product divides M and leaves a
/// cofactor.
mpz_class product_of_factors(std::span<const std::string> factors, std::int64_t exponent);

/// Returns value / small_divisor modulo M. Throws invalid_input if the divisor shares a factor with M.
mpz_class divided(const mpz_class& value, std::int64_t small_divisor, std::int64_t exponent);

/// Fermat's test of the cofactor C = M / F, where F is `factors` and `residue` is base^(M - 1) modulo M. If C is prime,
/// then base^(M - 1) = base^(F - 1) modulo C. With factors it takes about log2(F) of GMP's modular squarings.
bool is_probable_prime(const mpz_class& residue, const mpz_class& factors, std::int64_t exponent,
                       std::int64_t base = 3);

/// A residue is stored as ceil(p / 8) bytes, lowest first. `to_bytes` drops any higher ones.
inline std::size_t residue_bytes(std::int64_t exponent) { return (exponent + 7) / 8; }
std::string to_bytes(const mpz_class& value, std::int64_t exponent);
mpz_class from_bytes(std::string_view bytes);

}  // namespace certa::mersenne
