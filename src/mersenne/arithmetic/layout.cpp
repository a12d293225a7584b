// Computes the weights and checksum factors of the words that layout.hpp defines, and converts between those words and
// GMP's integers. carry.hpp defines the checksum's prime m.
#include "mersenne/arithmetic/layout.hpp"

#include <bit>

#include "mersenne/arithmetic/numbers.hpp"

namespace certa::mersenne {
namespace {

static_assert(GMP_NUMB_BITS == 64);

/// Moves a residue of the checksum from [0, m) into [-m / 2, m / 2].
double balanced(std::int64_t residue) {
  return static_cast<double>(residue > checksum_modulus / 2 ? residue - checksum_modulus : residue);
}

/// Gives the width of each word in turn. It follows the excess, which falls by p modulo N from word to word.
class WordBits {
 public:
  explicit WordBits(const Layout& layout)
      : least_(static_cast<int>(layout.exponent() / layout.length())), sizes_(layout.sizes()) {}

  int next() {
    excess_ -= sizes_.remainder;
    const int large = excess_ < 0 ? 1 : 0;
    excess_ += large * sizes_.length;
    return least_ + large;
  }

 private:
  int least_;
  WordSizes sizes_;
  int excess_ = 0;
};

}  // namespace

std::int64_t checksum_power(std::int64_t base, std::int64_t power) {
  return power_modulo(base, power, checksum_modulus);
}

double roundoff_in(const PassRecord& record) {
  return std::bit_cast<double>(std::uint64_t{record.roundoff_bits} << 32);
}

Layout::Layout(std::int64_t exponent, std::int64_t length) : exponent_(exponent), length_(length) {
  constexpr std::int64_t order_of_two = checksum_modulus / 2;
  // The order of 2 is prime, so Fermat's little theorem gives the inverse of N modulo it. 2 to that power is an Nth
  // root of 2.
  const std::int64_t inverse_length = power_modulo(length % order_of_two, order_of_two - 2, order_of_two);
  root_of_two_ = checksum_power(2, inverse_length);
}

WordSizes Layout::sizes() const {
  const auto bits = static_cast<int>(exponent_ / length_);
  return {.length = static_cast<int>(length_),
          .remainder = static_cast<int>(exponent_ % length_),
          .small_radix = std::ldexp(1.0, bits),
          .inverse_small_radix = std::ldexp(1.0, -bits)};
}

WordFactors<double, int> Layout::factors(std::int64_t word, std::int64_t gain) const {
  const std::int64_t excess = length_ * first_bit(word) - exponent_ * word;
  const long double weight = std::exp2(static_cast<long double>(excess) / length_);
  return {.weight = static_cast<double>(weight),
          .inverse_weight = static_cast<double>(1 / (weight * gain)),
          .transform_factor = balanced(checksum_power(root_of_two_, excess)),
          .value_factor = balanced(checksum_power(2, first_bit(word))),
          .excess = static_cast<int>(excess)};
}

WordFactors<double, int> Layout::step(std::int64_t words, std::int64_t gain) const {
  WordFactors<double, int> result = factors(words, gain);
  result.excess -= static_cast<int>(length_);
  return result;
}

ColumnJob Layout::subtracting(std::int64_t bit, ColumnJob job) const {
  // The bit lies in word floor(bit N / p), and a job subtracts from the low word of a pair.
  const std::int64_t pair = bit * length_ / exponent_ / 2;
  job.subtract_from = static_cast<int>(pair);
  job.amount = std::ldexp(1.0, static_cast<int>(bit - first_bit(2 * pair)));
  return job;
}

int Layout::split(const mpz_class& value, std::span<std::int32_t> digits) const {
  const mp_limb_t* limbs = mpz_limbs_read(value.get_mpz_t());
  const std::size_t halves = 2 * mpz_size(value.get_mpz_t());
  WordBits word_bits(*this);
  // The window holds the value's next `held` bits, and is refilled with half a limb at a time.
  std::uint64_t window = 0;
  int held = 0;
  std::size_t next = 0;
  std::int32_t carry = 0;
  for (std::int32_t& digit : digits) {
    const int bits = word_bits.next();
    if (held < 32) {
      window |= (next < halves ? (limbs[next / 2] >> (32 * (next % 2))) & 0xffffffff : 0) << held;
      held += 32;
      ++next;
    }
    const auto unbalanced = static_cast<std::int32_t>(window & ((1U << bits) - 1)) + carry;
    carry = (unbalanced + (1 << (bits - 1))) >> bits;
    digit = unbalanced - (carry << bits);
    window >>= bits;
    held -= bits;
  }
  // The carry out of the last word is worth 2^p, which is 1.
  digits[0] += carry;
  return -carry;
}

mpz_class Layout::join(std::span<const std::int32_t> digits) const {
  mpz_class value;
  const auto count = static_cast<mp_size_t>(exponent_ / 64 + 2);
  mp_limb_t* limbs = mpz_limbs_write(value.get_mpz_t(), count);
  mp_limb_t* next = limbs;
  WordBits word_bits(*this);
  // Digits are added to the window above its `held` finished bits, and each full limb is written out.
  __extension__ __int128 window = 0;
  int held = 0;
  for (const std::int32_t digit : digits) {
    window += static_cast<decltype(window)>(digit) << held;
    held += word_bits.next();
    if (held >= 64) {
      *next++ = static_cast<mp_limb_t>(window);
      window >>= 64;
      held -= 64;
    }
  }
  next[0] = static_cast<mp_limb_t>(window);
  next[1] = static_cast<mp_limb_t>(window >> 64);
  // The limbs are in two's complement, and GMP wants a sign and a magnitude.
  if (window < 0) {
    mpn_neg(limbs, limbs, count);
  }
  mpz_limbs_finish(value.get_mpz_t(), window < 0 ? -count : count);
  return value;
}

}  // namespace certa::mersenne
