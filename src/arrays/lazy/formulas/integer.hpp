// The element-wise operations on int64 and uint64. A result that does not exist or does not fit is a "fault". The
// formula then sets `fault`, and returns the result modulo 2^64, or 0 for a division by zero.
#pragma once

#include "arrays/lazy/formulas/number.hpp"
#include "certa/detail/random_formulas.hpp"

namespace certa::arrays::lazy {

template <class T>
CERTA_INLINE bool is_negative(T x) {
  return std::is_same_v<T, Signed> && static_cast<Signed>(x) < 0;
}

template <class T>
CERTA_INLINE T checked_add(T a, T b, bool& fault) {
  const T sum = static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
  // A signed sum has overflowed if its sign differs from both operands'.
  fault |= std::is_same_v<T, Signed> ? is_negative<T>((sum ^ a) & (sum ^ b)) : sum < a;
  return sum;
}

template <class T>
CERTA_INLINE T checked_subtract(T a, T b, bool& fault) {
  const T difference = static_cast<T>(static_cast<Unsigned>(a) - static_cast<Unsigned>(b));
  fault |= std::is_same_v<T, Signed> ? is_negative<T>((a ^ b) & (a ^ difference)) : a < b;
  return difference;
}

template <class T>
CERTA_INLINE T checked_multiply(T a, T b, bool& fault) {
  using Double = std::conditional_t<std::is_same_v<T, Signed>, __int128, unsigned __int128>;
  const Double product = Double{a} * b;
  fault |= product != static_cast<T>(product);
  return static_cast<T>(product);
}

/// By repeated squaring. The base is not squared after the exponent's last bit, where it could overflow unused.
template <class T>
CERTA_MAY_INLINE T checked_power(T base, T exponent, bool& fault) {
  if (is_negative(exponent)) {
    fault = true;
    return 0;
  }
  T power = 1;
  while (exponent != 0) {
    power = (exponent & 1) != 0 ? checked_multiply(power, base, fault) : power;
    exponent >>= 1;
    base = exponent != 0 ? checked_multiply(base, base, fault) : base;
  }
  return power;
}

/// The quotient rounded down, or else the remainder that goes with it.
template <bool WantsQuotient, class T>
CERTA_MAY_INLINE T floored_division(T a, T b, bool& fault) {
  if (b == 0) {
    fault = true;
    return 0;
  }
  // The hardware would trap on the least integer over -1.
  if (is_negative(b) && b + 1 == 0) {
    return WantsQuotient ? checked_subtract(T{0}, a, fault) : 0;
  }
  const T rest = a % b;
  const bool was_rounded_up = rest != 0 && is_negative(rest) != is_negative(b);
  return WantsQuotient ? a / b - (was_rounded_up ? 1 : 0) : rest + (was_rounded_up ? b : 0);
}

template <Operation Op, class T>
CERTA_INLINE auto integer_formula(T a, T b, bool& fault) {
  using enum Operation;
  constexpr Unsigned bits = 64;
  if constexpr (Op == negative) {
    return checked_subtract(T{0}, a, fault);
  } else if constexpr (Op == abs) {
    return is_negative(a) ? checked_subtract(T{0}, a, fault) : a;
  } else if constexpr (Op == sign) {
    return is_negative(a) ? T(-1) : T{a != 0};
  } else if constexpr (Op == bitwise_invert) {
    return ~a;
  } else if constexpr (Op == add) {
    return checked_add(a, b, fault);
  } else if constexpr (Op == subtract) {
    return checked_subtract(a, b, fault);
  } else if constexpr (Op == multiply) {
    return checked_multiply(a, b, fault);
  } else if constexpr (Op == floor_divide || Op == remainder) {
    return floored_division<Op == floor_divide>(a, b, fault);
  } else if constexpr (Op == pow) {
    return checked_power(a, b, fault);
  } else if constexpr (Op == minimum) {
    return b < a ? b : a;
  } else if constexpr (Op == maximum) {
    return b > a ? b : a;
  } else if constexpr (Op == bitwise_and) {
    return a & b;
  } else if constexpr (Op == bitwise_or) {
    return a | b;
  } else if constexpr (Op == bitwise_xor) {
    return a ^ b;
  } else if constexpr (Op == bitwise_left_shift) {
    return static_cast<T>(static_cast<Unsigned>(b) < bits ? static_cast<Unsigned>(a) << b : 0);
  } else if constexpr (Op == bitwise_right_shift) {
    return static_cast<Unsigned>(b) < bits ? a >> b : (is_negative(a) ? T(-1) : T{0});
  } else if constexpr (Op == checked_index) {
    // A bad index becomes 0, so that the load that follows stays inside its array.
    const T index = is_negative(a) ? a + b : a;
    const bool is_inside = static_cast<Unsigned>(index) < static_cast<Unsigned>(b);
    fault |= !is_inside;
    return is_inside ? index : T{0};
  } else if constexpr (Op == random_word || Op == path_word) {
    const auto counter = static_cast<Unsigned>(b);
    const RandomBits random =
        Op == random_word ? random_bits(a, counter, 0) : random_bits(a, counter >> 20, counter & 0xfffff);
    return static_cast<T>(Unsigned{random.word[0]} << 32 | random.word[1]);
  } else if constexpr (Op == sobol_word) {
    const auto fields = static_cast<Unsigned>(b);
    return static_cast<T>(detail::scrambled(fields, a, fields >> 44, static_cast<int>(fields >> 32 & 0xfff)));
  } else {
    return Undefined{};
  }
}

}  // namespace certa::arrays::lazy
