// The words and weights of the irrational-base discrete weighted transform (IBDWT), which multiplies modulo 2^p - 1 by
// a cyclic convolution with no zero padding. See R. Crandall and B. Fagin, "Discrete weighted transforms and
// large-integer arithmetic", Mathematics of Computation 62 (1994).
//
// A residue is cut into N words x_j. Word j starts at bit o_j = ceil(p j / N), so it has floor(p / N) bits or one more.
// Its excess e_j = N o_j - p j lies in [0, N), and its weight is 2^(e_j / N). The cyclic convolution of two sequences
// of weighted words, divided by the weights, gives the words of the product before carrying. Words are balanced, which
// means that they lie on both sides of zero, as that makes the round-off error much smaller.
#pragma once

#include <gmpxx.h>

#include <span>
#include <vector>

#include "math/roots.hpp"
#include "mersenne/arithmetic/carry.hpp"

namespace certa::mersenne {

using math::RootTable;

/// Returns base^power modulo the checksum's prime.
std::int64_t checksum_power(std::int64_t base, std::int64_t power);

/// The largest round-off error of a pass, with its mantissa cut to 20 bits.
double roundoff_in(const PassRecord& record);

class Layout {
 public:
  Layout(std::int64_t exponent, std::int64_t length);

  std::int64_t exponent() const { return exponent_; }
  std::int64_t length() const { return length_; }
  WordSizes sizes() const;
  std::int64_t first_bit(std::int64_t word) const { return (exponent_ * word + length_ - 1) / length_; }

  /// The factors of a word, and those of a step of `words` from it. carry.hpp combines the two. A step's inverse weight
  /// is also divided by `gain`, the factor by which the unnormalised FFTs have scaled the words.
  WordFactors<double, int> origin(std::int64_t word) const { return factors(word, 1); }
  WordFactors<double, int> step(std::int64_t words, std::int64_t gain) const;

  /// Returns the job, changed so that it also subtracts 2^bit.
  ColumnJob subtracting(std::int64_t bit, ColumnJob job) const;

  /// Cuts a value in [0, 2^p) into balanced digits. They stand for value + k (2^p - 1), and it returns k.
  int split(const mpz_class& value, std::span<std::int32_t> digits) const;
  /// Adds up digits of any sign and size. The result may lie a little outside [0, 2^p).
  mpz_class join(std::span<const std::int32_t> digits) const;

 private:
  WordFactors<double, int> factors(std::int64_t word, std::int64_t gain) const;

  std::int64_t exponent_;
  std::int64_t length_;
  /// The number g with g^N = 2 modulo the checksum's prime.
  std::int64_t root_of_two_;
};

}  // namespace certa::mersenne
