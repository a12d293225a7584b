// Reduction, division, validation and storage of integers modulo M = 2^p - 1, by GMP on the host. Throughout,
// `exponent` is p.
#include "mersenne/arithmetic/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "certa/mersenne.hpp"
#include "io/text/text.hpp"

namespace certa::mersenne {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t max_factor_digits = 2000;

[[noreturn]] void refuse(const std::string& problem, const std::string& remedy) {
  throw Error(ErrorCode::invalid_argument, "mersenne: " + problem, remedy);
}

}  // namespace

mpz_class reduced(mpz_class value, std::int64_t exponent) {
  // As 2^p = 1, the bits from p on can be added to the low ones.
  while (value < 0 || static_cast<std::int64_t>(mpz_sizeinbase(value.get_mpz_t(), 2)) > exponent) {
    const mpz_class high = value >> exponent;
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), exponent);
    value += high;
  }
  const bool equals_modulus = static_cast<std::int64_t>(mpz_scan0(value.get_mpz_t(), 0)) == exponent;
  if (equals_modulus) {
    value = 0;
  }
  return value;
}

mpz_class rotated(const mpz_class& value, std::int64_t bits, std::int64_t exponent) {
  return reduced(value << bits, exponent);
}

std::uint64_t fingerprint(const mpz_class& value) {
  constexpr std::uint64_t largest_64_bit_prime = 0xffffffffffffffc5;
  return remainder_of(value, largest_64_bit_prime);
}

std::int64_t power_modulo(std::int64_t base, std::int64_t power, std::int64_t modulus) {
  std::int64_t result = 1;
  for (; power > 0; power /= 2) {
    if (power % 2 == 1) {
      result = result * base % modulus;
    }
    base = base * base % modulus;
  }
  return result;
}

std::int64_t least_factor(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) {
      return factor;
    }
  }
  return number;
}

void require_exponent(std::int64_t exponent) {
  if (exponent < 3 || exponent > largest_mersenne_exponent) {
    refuse(fmt::format("the exponent {} is out of range", exponent),
           fmt::format("Give a prime from 3 to {}.", largest_mersenne_exponent));
  }
  if (const std::int64_t factor = least_factor(exponent); factor < exponent) {
    refuse(fmt::format("M{0} is composite because its exponent is: {0} = {1} x {2}, so 2^{1} - 1 divides it", exponent,
                       factor, exponent / factor),
           "Give a prime exponent. Nothing was tested.");
  }
}

mpz_class product_of_factors(std::span<const std::string> factors, std::int64_t exponent) {
  mpz_class product = 1;
  std::size_t digits = 0;
  for (const std::string& text : factors) {
    digits += text.size();
    if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos || digits > max_factor_digits) {
      refuse(fmt::format("a known factor is {}, which is not a decimal number or is too long", io::quoted(text)),
             fmt::format("Give factors in decimal, with at most {} digits in all.", max_factor_digits));
    }
    const mpz_class factor(text, 10);
    product *= factor;
    // The product divides M if 2^p is 1 modulo it.
    mpz_class power;
    if (factor > 1) {
      mpz_powm_ui(power.get_mpz_t(), mpz_class(2).get_mpz_t(), exponent, product.get_mpz_t());
    }
    if (power != 1) {
      refuse(fmt::format("the known factor {} does not divide what is left of M{}", text, exponent),
             "Correct it, and list each factor once.");
    }
  }
  if (static_cast<std::int64_t>(mpz_sizeinbase(product.get_mpz_t(), 2)) >= exponent) {
    refuse(fmt::format("the known factors of M{} leave no cofactor", exponent), "Leave the largest one out.");
  }
  return product;
}

mpz_class divided(const mpz_class& value, std::int64_t small_divisor, std::int64_t exponent) {
  const mpz_class divisor = big_integer(small_divisor);
  const mpz_class modulus = mersenne_number(exponent);
  mpz_class inverse;
  if (mpz_invert(inverse.get_mpz_t(), mpz_class(modulus % divisor).get_mpz_t(), divisor.get_mpz_t()) == 0) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("mersenne: the base {} shares a factor with M{}", small_divisor, exponent),
                "So M is composite, and needs no test.");
  }
  // Adding k M, with k = -value / M modulo the divisor, makes the division exact.
  const mpz_class multiple = (divisor - value % divisor) * inverse % divisor;
  return (value + modulus * multiple) / divisor;
}

bool is_probable_prime(const mpz_class& residue, const mpz_class& factors, std::int64_t exponent, std::int64_t base) {
  if (factors == 1) {
    return residue == 1;
  }
  const mpz_class cofactor = mersenne_number(exponent) / factors;
  mpz_class expected;
  mpz_powm(expected.get_mpz_t(), big_integer(base).get_mpz_t(), mpz_class(factors - 1).get_mpz_t(),
           cofactor.get_mpz_t());
  return residue % cofactor == expected;
}

std::string to_bytes(const mpz_class& value, std::int64_t exponent) {
  std::string bytes(residue_bytes(exponent), '\0');
  std::memcpy(bytes.data(), mpz_limbs_read(value.get_mpz_t()),
              std::min(bytes.size(), mpz_size(value.get_mpz_t()) * sizeof(mp_limb_t)));
  return bytes;
}

mpz_class from_bytes(std::string_view bytes) {
  mpz_class value;
  const auto count = static_cast<mp_size_t>(bytes.size() / sizeof(mp_limb_t) + 1);
  mp_limb_t* const limbs = mpz_limbs_write(value.get_mpz_t(), count);
  limbs[count - 1] = 0;
  bytes.copy(reinterpret_cast<char*>(limbs), bytes.size());
  mpz_limbs_finish(value.get_mpz_t(), count);
  return value;
}

}  // namespace certa::mersenne
