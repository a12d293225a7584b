// Exact sums of the integers that users' functors give. Nothing here is for users to call.
#pragma once

#include <cstdint>
#include <type_traits>

#include "certa/host_device.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

/// A 128-bit integer in two's complement. A functor is called at most 2^56 times, so a sum of its 64-bit values fits.
struct IntegerSum {
  std::uint64_t low = 0;
  std::int64_t high = 0;

  IntegerSum() = default;

  template <class Term>
  CERTA_HOST_DEVICE explicit IntegerSum(const Term& term)
      : low(static_cast<std::uint64_t>(term)),
        high(!std::is_unsigned_v<Term> && static_cast<std::int64_t>(term) < 0 ? -1 : 0) {}

  CERTA_HOST_DEVICE friend IntegerSum operator+(IntegerSum sum, const IntegerSum& term) {
    sum.low += term.low;
    const int carry = sum.low < term.low ? 1 : 0;
    sum.high += term.high + carry;
    return sum;
  }

  friend bool operator==(const IntegerSum&, const IntegerSum&) = default;
};

[[noreturn]] void throw_integer_overflow(const char* operation, IntegerSum sum, int bits, bool is_signed);

/// The sum as an `Integer`. Throws if it does not fit.
template <class Integer>
Integer narrowed_sum(const char* operation, IntegerSum sum) {
  const auto narrowed = static_cast<Integer>(sum.low);
  if (IntegerSum(narrowed) != sum) {
    throw_integer_overflow(operation, sum, 8 * sizeof(Integer), std::is_signed_v<Integer>);
  }
  return narrowed;
}

}  // namespace certa::detail
#pragma GCC visibility pop
