// How the p bits of a residue are spread over the words of a transform.
#pragma once

#include <gmpxx.h>

#include <span>
#include <vector>

#include "math/roots.hpp"
#include "mersenne/carry.hpp"

namespace certa::mersenne {

using math::RootTable;

/// base^exponent modulo the checksum's prime, from 0 up.
std::int64_t checksum_power(std::int64_t base, std::int64_t exponent);

class Layout {
 public:
  Layout(std::int64_t exponent, std::int64_t length);

  std::int64_t exponent() const { return exponent_; }
  std::int64_t length() const { return length_; }
  WordSizes sizes() const;
  std::int64_t first_bit(std::int64_t word) const { return (exponent_ * word + length_ - 1) / length_; }

  Place<double, int> base(std::int64_t word) const { return place(word, 1); }
  /// The unweight is divided by `gain`, the factor by which the transforms scale the words.
  Place<double, int> step(std::int64_t words, std::int64_t gain) const;

  /// A column job that also subtracts 2^bit.
  ColumnJob subtracting(std::int64_t bit, ColumnJob job) const;

  /// Balanced digits of a value in [0, 2^p). Returns their sum's excess over it in units of 2^p - 1.
  int split(const mpz_class& value, std::span<std::int32_t> digits) const;
  /// The sum of digits of any sign and size, which may lie a little outside [0, 2^p).
  mpz_class join(std::span<const std::int32_t> digits) const;

 private:
  Place<double, int> place(std::int64_t word, std::int64_t gain) const;

  std::int64_t exponent_;
  std::int64_t length_;
  /// The g of the checksum.
  std::int64_t root_of_two_;
};

}  // namespace certa::mersenne
