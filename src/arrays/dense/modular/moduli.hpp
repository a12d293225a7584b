// The residue number system of a modular product (product.hpp): from integers to bytes, and back by the Chinese
// remainder theorem. It uses no division, since a GPU has no instruction for that.
#pragma once

#include <algorithm>
#include <array>

#include "certa/detail/architecture.hpp"
#include "math/element.hpp"

namespace certa::arrays::dense::modular {

/// The largest pairwise coprime numbers whose residues fit in a byte, taken greedily.
inline constexpr std::array<std::uint32_t, 16> all_moduli{256, 255, 253, 251, 247, 241, 239, 233,
                                                          229, 227, 223, 217, 211, 199, 197, 193};

/// The first `count` moduli, whose product M is below 2^64 for single precision and 2^128 for double. It holds integers
/// of up to `max_share` M in magnitude.
template <class Real>
class Moduli {
 public:
  using Unsigned = std::conditional_t<sizeof(Real) == sizeof(float), std::uint64_t, unsigned __int128>;
  using Signed = std::conditional_t<sizeof(Real) == sizeof(float), std::int64_t, __int128>;

  static constexpr int max_count = sizeof(Unsigned);
  /// This is short of 1/2 by more than the error of the quotient in `combine`, which is below 1/64.
  static constexpr double max_share = 0.48;

  explicit Moduli(int count) : count_(count) {
    for (int p = 0; p < count; ++p) {
      product_ *= all_moduli[p];
    }
    for (int p = 0; p < count; ++p) {
      moduli_[p] = describe(all_moduli[p]);
    }
  }

  CERTA_INLINE int count() const { return count_; }

  /// By Cauchy and Schwarz, two vectors with no larger norms have a dot product that the moduli can hold. Their entries
  /// also fit in a signed integer of the size of a Real, which `residue` needs.
  double max_norm() const {
    return std::min(std::sqrt(max_share * static_cast<double>(product_)), 0.99 * static_cast<double>(sign_bit));
  }

  /// The residue of `x` for modulus number `p`, from -128 to 127. It sums the bytes of x times the powers of 256.
  CERTA_INLINE std::uint8_t residue(std::int64_t x, int p) const {
    const Modulus& modulus = moduli_[p];
    const auto bits = static_cast<std::uint64_t>(x) ^ sign_bit;
    std::uint32_t sum =
        certa::detail::dot_of_bytes(static_cast<std::uint32_t>(bits), modulus.powers[0], modulus.sign_offset);
    if constexpr (sizeof(Real) == sizeof(double)) {
      sum = certa::detail::dot_of_bytes(static_cast<std::uint32_t>(bits >> 32), modulus.powers[1], sum);
    }
    const auto nearest = static_cast<std::uint32_t>((std::uint64_t{sum} * modulus.reciprocal + (1U << 31)) >> 32);
    return static_cast<std::uint8_t>(sum - nearest * modulus.value);
  }

  /// The integer x that is congruent to `sums[p]` for each modulus p. With the basis W_p, which is 1 modulo p and 0
  /// modulo the others, x = sum r_p W_p - q M for the nearest integer q to sum r_p W_p / M.
  CERTA_INLINE Signed combine(const std::int32_t (&sums)[max_count]) const {
    std::uint64_t limb_sums[limbs] = {};
    std::uint32_t quotient = 1U << (fraction_bits - 1);
    CERTA_UNROLL
    for (int p = 0; p < max_count; ++p) {
      // The sum is made positive, and reduced to below twice the modulus. An unused modulus has only zeros.
      const Modulus& modulus = moduli_[p];
      const std::uint32_t positive = static_cast<std::uint32_t>(sums[p]) + modulus.large_multiple;
      const auto below = static_cast<std::uint32_t>(std::uint64_t{positive} * modulus.reciprocal >> 32);
      const std::uint32_t reduced = positive - below * modulus.value;
      quotient += reduced * modulus.basis_fraction;
      CERTA_UNROLL
      for (int limb = 0; limb < limbs; ++limb) {
        limb_sums[limb] += std::uint64_t{reduced} * modulus.basis[limb];
      }
    }
    Unsigned x = -product_ * (quotient >> fraction_bits);
    CERTA_UNROLL
    for (int limb = 0; limb < limbs; ++limb) {
      x += static_cast<Unsigned>(limb_sums[limb]) << 32 * limb;
    }
    return static_cast<Signed>(x);
  }

 private:
  static constexpr int limbs = sizeof(Unsigned) / sizeof(std::uint32_t);
  static constexpr int fraction_bits = 18;
  /// Inverting this bit adds its value to an integer, and so makes that positive.
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << (8 * sizeof(Real) - 1);

  struct Modulus {
    std::uint32_t value;
    /// 2^32 / value, rounded down.
    std::uint32_t reciprocal;
    /// The residues of 256^k for k from 0 to 7, a byte each, and that of -sign_bit.
    std::uint32_t powers[2];
    std::uint32_t sign_offset;
    /// The multiple of the modulus just below 2^31.
    std::uint32_t large_multiple;
    /// W_p in limbs of 32 bits, and W_p / M as a fixed-point number.
    std::uint32_t basis[limbs];
    std::uint32_t basis_fraction;
  };

  Modulus describe(std::uint32_t value) const {
    Modulus modulus{};
    modulus.value = value;
    modulus.reciprocal = static_cast<std::uint32_t>((std::uint64_t{1} << 32) / value);
    for (int k = 0; k < 8; ++k) {
      modulus.powers[k / 4] |= static_cast<std::uint32_t>((std::uint64_t{1} << 8 * k) % value) << 8 * (k % 4);
    }
    modulus.sign_offset = value - static_cast<std::uint32_t>(sign_bit % value);
    modulus.large_multiple = (1U << 31) / value * value;
    const Unsigned others = product_ / value;
    const auto others_residue = static_cast<std::uint32_t>(others % value);
    std::uint32_t inverse = 1;
    while (inverse * others_residue % value != 1) {
      ++inverse;
    }
    for (int limb = 0; limb < limbs; ++limb) {
      modulus.basis[limb] = static_cast<std::uint32_t>(others * inverse >> 32 * limb);
    }
    modulus.basis_fraction = ((inverse << fraction_bits) + value / 2) / value;
    return modulus;
  }

  int count_;
  Unsigned product_ = 1;
  Modulus moduli_[max_count] = {};
};

/// Arithmetic modulo the prime 2^31 - 1, in which the product is checked.
namespace check_prime {

inline constexpr std::uint64_t value = (std::uint64_t{1} << 31) - 1;

/// A number below 2^34 that is congruent to `x`.
CERTA_INLINE std::uint64_t fold(std::uint64_t x) { return (x & value) + (x >> 31); }

/// One below 2^32.
CERTA_INLINE std::uint32_t reduce(std::uint64_t x) { return static_cast<std::uint32_t>(fold(fold(x))); }

/// The same for signed numbers, of which the first must be above -2^63 + 2^32.
CERTA_INLINE std::uint32_t reduce(std::int64_t x) { return reduce(static_cast<std::uint64_t>(x) + (value << 32)); }
CERTA_INLINE std::uint32_t reduce(__int128 x) {
  // 2^64 is congruent to 4.
  return reduce(reduce(static_cast<std::uint64_t>(x)) + 4 * std::uint64_t{reduce(static_cast<std::int64_t>(x >> 64))});
}

/// A number below 2^34 that is congruent to the product.
CERTA_INLINE std::uint64_t multiply(std::uint32_t a, std::uint32_t b) { return fold(std::uint64_t{a} * b); }

}  // namespace check_prime

}  // namespace certa::arrays::dense::modular
