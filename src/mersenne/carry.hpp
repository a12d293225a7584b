// Unweighting, rounding, carrying and the exact checksum, for one pair of words.
//
// Word j of N starts at bit o = ceil(p j / N), and its excess e = N o - p j settles all else about it.
// Excesses add modulo N, so a word's Place is had from two small tables: a base and a step. When the
// sum wraps, every factor is halved.
#pragma once

#include <type_traits>

#include "math/complex.hpp"

namespace certa::mersenne {

using math::Complex;
using math::fma;
using math::select;

/// A prime m with 2 of prime order (m - 1) / 2, so that g^N = 2 has a root g for every length. It is
/// small enough that 32 products of balanced residues, halves included, add up exactly in a double.
inline constexpr std::int64_t checksum_modulus = 23'705'519;

/// Adding this and taking it away again rounds to an integer.
inline constexpr double rounder = 0x1.8p52;

template <class Real, class Index>
struct Place {
  /// 2^(e / N), and its reciprocal.
  Real weight;
  Real unweight;
  /// g^e and 2^o modulo the checksum's prime.
  Real transform_factor;
  Real value_factor;
  /// e in a base, e - N in a step.
  Index excess;
};

struct WordSizes {
  int length;
  /// p mod N. A word whose excess is below this has one bit more than the rest.
  int remainder;
  double base;
  double inverse_base;
};

/// `x` is a normal number, which lets the GPU change its exponent in one integer instruction.
template <int Power, class Mask, class Real>
CERTA_INLINE Real scale_if(Mask condition, Real x) {
#ifdef __CUDA_ARCH__
  return __hiloint2double(__double2hiint(x) + (condition ? Power * (1 << 20) : 0), __double2loint(x));
#else
  return select(condition, x * (Power > 0 ? 2.0 : 0.5), x);
#endif
}

/// The balanced residue of an integer.
template <class Real>
CERTA_INLINE Real residue(Real x) {
  const Real quotient = fma(x, Real(1.0 / checksum_modulus), Real(rounder)) - rounder;
  return fma(quotient, Real(-static_cast<double>(checksum_modulus)), x);
}

/// The two sums of the checksum over some words, each without its base's factor.
template <class Real>
struct WordSums {
  Real transform{0.0};
  Real value{0.0};

  /// Times the base's factors and reduced. Doubling clears the halves; the host takes it out again.
  template <class Index>
  CERTA_INLINE WordSums at(const Place<Real, Index>& base) const {
    return {residue(residue(transform + transform) * base.transform_factor),
            residue(residue(value + value) * base.value_factor)};
  }
};

template <class Real, class Index>
class Word {
 public:
  CERTA_INLINE Word(const Place<Real, Index>& base, const Place<double, int>& step, const WordSizes& sizes)
      : base_(base), step_(step), sizes_(sizes), overshoot_(base.excess + Index(step.excess)) {}

  CERTA_INLINE Real weight() const { return scale_if<-1>(wraps(), base_.weight) * step_.weight; }
  CERTA_INLINE Real unweight() const { return scale_if<1>(wraps(), base_.unweight) * step_.unweight; }
  /// Two to the power of the word's bits, and its reciprocal.
  CERTA_INLINE Real radix() const { return scale_if<1>(is_large(), Real(sizes_.base)); }
  CERTA_INLINE Real inverse_radix() const { return scale_if<-1>(is_large(), Real(sizes_.inverse_base)); }

  /// `small` is within the checksum's modulus.
  CERTA_INLINE void add_to(WordSums<Real>& sums, Real small) const {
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

  const Place<Real, Index>& base_;
  const Place<double, int>& step_;
  const WordSizes& sizes_;
  Index overshoot_;
};

/// Unweights a word and rounds it. `error` gets the distance that it moved.
template <class Real, class Index>
CERTA_INLINE Real round_word(Real weighted, const Word<Real, Index>& word, Real& error) {
  const Real unweight = word.unweight();
  const Real rounded = fma(weighted, unweight, Real(rounder)) - rounder;
  error = fma(weighted, unweight, -rounded);
  return rounded;
}

/// Takes out of a pair what belongs to the next one, and returns it. It depends on no incoming carry,
/// so all pairs do this at once.
template <class Real, class Index>
CERTA_INLINE Real split_carry(Complex<Real>& pair, const Word<Real, Index>& low, const Word<Real, Index>& high) {
  const Real carry = fma(fma(pair.re, low.inverse_radix(), pair.im), high.inverse_radix(), Real(rounder)) - rounder;
  pair.im = fma(-carry, high.radix(), pair.im);
  return carry;
}

/// Balances the low word, once the incoming carry has been added to it. The high word takes the rest,
/// and may end a little past its balanced range.
template <class Real, class Index>
CERTA_INLINE void balance(Complex<Real>& pair, const Word<Real, Index>& low) {
  const Real carry = fma(pair.re, low.inverse_radix(), Real(rounder)) - rounder;
  pair = {fma(-carry, low.radix(), pair.re), pair.im + carry};
}

/// What one column pass found. The sums are doubled, and not yet reduced.
struct PassRecord {
  enum Sum { transform_before, value_before, transform_after, value_after, sum_count };
  std::int64_t sums[sum_count];
  /// Out of the last word, and so into the first.
  double top_carry;
  /// The upper half of the largest round-off's bits. As integers these put NaN above all else.
  std::uint32_t roundoff_bits;
  /// Whether the carries came round from the last word to the first, or a block gave up waiting.
  enum : std::uint32_t { never_ran, came_round, stalled };
  std::uint32_t carries;
};

/// One pass down the columns: inverse transform, carry, forward transform.
struct ColumnJob {
  enum Kind {
    /// After a squaring or a product.
    carry,
    /// Only the forward half, from the digits.
    load,
    /// Only as far as the digits, from a residue at rest, which stays as it is.
    read,
  };
  Kind kind = carry;
  bool checksum = false;
  /// Take `amount` from this pair of words, unless it is negative.
  int subtract_from = -1;
  double amount = 0;
};

}  // namespace certa::mersenne
