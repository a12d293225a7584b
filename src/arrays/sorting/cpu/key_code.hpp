// Converts numbers to unsigned keys in the same order, and back. The CPU sorts these keys, because Highway's sort of
// floats would lose the sign of a zero, and refuses NaN.
#pragma once

#include <limits>
#include <type_traits>

namespace certa::arrays::sorting {

/// Maps the bits of a number one to one to an unsigned key of the same size, which rises with the number.
template <class Key>
struct KeyCode {
  /// The bits that are inverted in a negative number. Floats need that, as their negative half runs backwards.
  Key inverted_if_negative;
  /// This is subtracted from every key, so that the negative NaNs, which would be lowest, wrap round to the top.
  Key rotation;

  static KeyCode for_integers() { return {.inverted_if_negative = 0, .rotation = 0}; }

  static KeyCode for_floats() {
    using Float = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
    constexpr int fraction_bits = std::numeric_limits<Float>::digits - 1;
    // There is one negative NaN for each fraction other than zero.
    constexpr Key negative_nans = (Key{1} << fraction_bits) - 1;
    return {.inverted_if_negative = ~Key{0}, .rotation = negative_nans};
  }

  Key encode(Key bits) const { return (bits ^ mask_for(bits)) - rotation; }

  Key decode(Key key) const {
    const Key masked = key + rotation;
    // The mask always inverts the sign bit, so `~masked` has the sign of the number.
    return masked ^ mask_for(~masked);
  }

  /// The bits to invert in a number with the sign of `bits`. It has no branch, because signs are unpredictable.
  Key mask_for(Key bits) const {
    constexpr int sign_position = std::numeric_limits<Key>::digits - 1;
    const Key ones_if_negative = -(bits >> sign_position);
    return (ones_if_negative & inverted_if_negative) | (Key{1} << sign_position);
  }
};

}  // namespace certa::arrays::sorting
