// The IBDWT's work between two FFTs, for one pair of words: unweighting, rounding, carrying and the exact checksum.
// layout.hpp defines a word's first bit o, its excess e and its weight, and ibdwt_arithmetic.cpp the checksum. The same
// templates serve the GPU's scalars and the CPU's SIMD vectors.
//
// A table of every word's factors would be larger than the residue. But excesses add modulo N, so word i + k takes its
// factors from two small tables, as products of those of an origin i and of a step k. When the sum of the two excesses
// wraps past N, each product is halved.
#pragma once

#include <type_traits>

#include "math/complex.hpp"

namespace certa::mersenne {

using math::Complex;
using math::fma;
using math::select;

/// The checksum's prime m. The order of 2 modulo m is the prime (m - 1) / 2, so g^N = 2 has a solution g for every
/// length N. And m is small enough that 32 products of balanced residues, some of them halved, add up exactly in a
/// double.
inline constexpr std::int64_t checksum_modulus = 23'705'519;

/// Adding this, 1.5 times 2^52, and subtracting it again rounds a number below 2^51 in magnitude to the nearest
/// integer, since doubles from 2^52 to 2^53 have no fraction.
inline constexpr double rounding_constant = 0x1.8p52;

/// What the kernels need to know of an origin or of a step.
template <class Real, class Index>
struct WordFactors {
  /// 2^(e / N), and its reciprocal.
  Real weight;
  Real inverse_weight;
  /// g^e and 2^o modulo the checksum's prime. They multiply the word in the transform sum and in the value sum.
  Real transform_factor;
  Real value_factor;
  /// This is e in an origin and e - N in a step, so the sign of their sum tells whether it wraps.
  Index excess;
};

struct WordSizes {
  int length;
  /// p mod N. A word whose excess is below this has one bit more than the rest.
  int remainder;
  /// 2^floor(p / N), which is the radix of the smaller words, and its reciprocal.
  double small_radix;
  double inverse_small_radix;
};

/// Returns x 2^Power where the condition holds, and otherwise x. Power is 1 or -1. `x` must be a normal number, which
/// lets the GPU change its exponent in one integer instruction.
template <int Power, class Mask, class Real>
CERTA_INLINE Real scale_if(Mask condition, Real x) {
#ifdef __CUDA_ARCH__
  // The exponent's field starts at bit 20 of a double's upper half.
  return __hiloint2double(__double2hiint(x) + (condition ? Power * (1 << 20) : 0), __double2loint(x));
#else
  return select(condition, x * (Power > 0 ? 2.0 : 0.5), x);
#endif
}

/// Reduces an integer modulo m, into about [-m / 2, m / 2].
template <class Real>
CERTA_INLINE Real checksum_residue(Real x) {
  const Real quotient = fma(x, Real(1.0 / checksum_modulus), Real(rounding_constant)) - rounding_constant;
  return fma(quotient, Real(-static_cast<double>(checksum_modulus)), x);
}

/// The two sums of the checksum over some words, each without the factor of their origin.
template <class Real>
struct ChecksumSums {
  Real transform{0.0};
  Real value{0.0};

  /// Multiplies by the origin's factors, and reduces. Doubling makes the halved terms whole, and the host undoes it.
  template <class Index>
  CERTA_INLINE ChecksumSums times(const WordFactors<Real, Index>& origin) const {
    return {checksum_residue(checksum_residue(transform + transform) * origin.transform_factor),
            checksum_residue(checksum_residue(value + value) * origin.value_factor)};
  }
};

/// The word that lies one step from an origin.
template <class Real, class Index>
class Word {
 public:
  CERTA_INLINE Word(const WordFactors<Real, Index>& origin, const WordFactors<double, int>& step,
                    const WordSizes& sizes)
      : origin_(origin), step_(step), sizes_(sizes), overshoot_(origin.excess + Index(step.excess)) {}

  CERTA_INLINE Real weight() const { return scale_if<-1>(wraps(), origin_.weight) * step_.weight; }
  CERTA_INLINE Real inverse_weight() const {
    return scale_if<1>(wraps(), origin_.inverse_weight) * step_.inverse_weight;
  }
  /// Two to the power of the word's bits, and its reciprocal.
  CERTA_INLINE Real radix() const { return scale_if<1>(is_large(), Real(sizes_.small_radix)); }
  CERTA_INLINE Real inverse_radix() const { return scale_if<-1>(is_large(), Real(sizes_.inverse_small_radix)); }

  /// Adds the word's terms to the checksum. `small` is its value, whose magnitude must be below m.
  CERTA_INLINE void add_to(ChecksumSums<Real>& sums, Real small) const {
    const Real halved = small * scale_if<-1>(wraps(), Real(1.0));
    sums.transform = fma(halved, Real(step_.transform_factor), sums.transform);
    sums.value = fma(halved, Real(step_.value_factor), sums.value);
  }

 private:
  CERTA_INLINE auto wraps() const { return overshoot_ >= Index(0); }
  CERTA_INLINE auto is_large() const {
    if constexpr (std::is_integral_v<Index>) {
      return overshoot_ < (wraps() ? sizes_.remainder : sizes_.remainder - sizes_.length);
    } else {
      return overshoot_ < select(wraps(), Index(sizes_.remainder), Index(sizes_.remainder - sizes_.length));
    }
  }

  const WordFactors<Real, Index>& origin_;
  const WordFactors<double, int>& step_;
  const WordSizes& sizes_;
  /// The sum of the two excesses, less N.
  Index overshoot_;
};

/// Unweights a word and rounds it. `error` gets the distance that it moved.
template <class Real, class Index>
CERTA_INLINE Real round_word(Real weighted, const Word<Real, Index>& word, Real& error) {
  const Real inverse_weight = word.inverse_weight();
  const Real rounded = fma(weighted, inverse_weight, Real(rounding_constant)) - rounding_constant;
  error = fma(weighted, inverse_weight, -rounded);
  return rounded;
}

/// Removes from a pair of words the carry into the next pair, and returns it. That depends on no incoming carry, so all
/// pairs can do this at once.
template <class Real, class Index>
CERTA_INLINE Real split_carry(Complex<Real>& pair, const Word<Real, Index>& low, const Word<Real, Index>& high) {
  const Real carry = fma(fma(pair.re, low.inverse_radix(), pair.im), high.inverse_radix(), Real(rounding_constant)) -
                     rounding_constant;
  pair.im = fma(-carry, high.radix(), pair.im);
  return carry;
}

/// Brings the low word within half its radix of zero, once the incoming carry has been added to it. The high word takes
/// the rest, and may end a little past that range.
template <class Real, class Index>
CERTA_INLINE void balance(Complex<Real>& pair, const Word<Real, Index>& low) {
  const Real carry = fma(pair.re, low.inverse_radix(), Real(rounding_constant)) - rounding_constant;
  pair = {fma(-carry, low.radix(), pair.re), pair.im + carry};
}

/// What one column pass (passes.hpp) found, for the host to check.
struct PassRecord {
  /// The checksum's sums before and after the carries. They are doubled, and not yet reduced.
  enum Sum { transform_before, value_before, transform_after, value_after, sum_count };
  std::int64_t sums[sum_count];
  /// The carry out of the last word, which goes into the first.
  double top_carry;
  /// The upper 32 bits of the largest round-off error. Compared as integers, these put NaN above every number.
  std::uint32_t roundoff_bits;
  /// Whether the top carry reached the first word, or a block gave up waiting for its carries. A GPU keeps the largest.
  enum : std::uint32_t { not_recorded = 0, wrapped_around = 1, stalled = 2 };
  std::uint32_t carry_status;
};

/// What a column pass is to do.
struct ColumnJob {
  enum Kind {
    /// Ends a squaring or a product: inverse FFT, carries, forward FFT.
    carry,
    /// Fills a register, which holds one residue, from the buffer of digits (its words as integers): weights, forward
    /// FFT.
    load,
    /// Fills the buffer of digits from a register, which stays as it is: inverse FFT, carries.
    read,
  };
  Kind kind = carry;
  /// Whether to record the checksum's sums.
  bool checksum = false;
  /// The index of a pair of words from which to subtract `amount`, or -1 for none.
  int subtract_from = -1;
  double amount = 0;
};

}  // namespace certa::mersenne
