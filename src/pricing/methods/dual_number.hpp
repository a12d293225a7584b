// Forward-mode automatic differentiation. A dual number carries through a formula exactly the derivatives that the ten
// Greeks need: three by the spot, one by the rate, and one each by the volatility and the expiry together with their
// first two by the spot. Products follow Leibniz's rule, and functions the chain rule (Faa di Bruno's formula).
#pragma once

#include "math/portable.hpp"

namespace certa::pricing {

struct Dual {
  /// The derivative by one input, and the first two derivatives of that by the spot.
  struct Mixed {
    double first, by_spot, by_spot_twice;
  };

  double value;
  /// The first, second and third derivatives.
  double by_spot[3] = {};
  Mixed by_volatility{}, by_expiry{};
  double by_rate = 0;

  CERTA_INLINE Dual(double constant = 0) : value(constant) {}

  /// Applies a function, given its value `f` and its first three derivatives at `value`.
  CERTA_MAY_INLINE Dual chain(double f, double f1, double f2, double f3) const {
    const double s = by_spot[0];
    const auto chain_mixed = [&](const Mixed& d) {
      return Mixed{.first = f1 * d.first,
                   .by_spot = f1 * d.by_spot + f2 * s * d.first,
                   .by_spot_twice =
                       f1 * d.by_spot_twice + f2 * (by_spot[1] * d.first + 2 * s * d.by_spot) + f3 * s * s * d.first};
    };
    Dual result(f);
    result.by_spot[0] = f1 * s;
    result.by_spot[1] = f1 * by_spot[1] + f2 * s * s;
    result.by_spot[2] = f1 * by_spot[2] + 3 * f2 * s * by_spot[1] + f3 * s * s * s;
    result.by_volatility = chain_mixed(by_volatility);
    result.by_expiry = chain_mixed(by_expiry);
    result.by_rate = f1 * by_rate;
    return result;
  }

  /// Each component of the result is `combine` of this number's component and the other's.
  template <class Combine>
  CERTA_INLINE Dual componentwise(const Dual& other, const Combine& combine) const {
    const auto combine_mixed = [&](const Mixed& a, const Mixed& b) {
      return Mixed{.first = combine(a.first, b.first),
                   .by_spot = combine(a.by_spot, b.by_spot),
                   .by_spot_twice = combine(a.by_spot_twice, b.by_spot_twice)};
    };
    Dual result(combine(value, other.value));
    CERTA_UNROLL
    for (int i = 0; i < 3; ++i) {
      result.by_spot[i] = combine(by_spot[i], other.by_spot[i]);
    }
    result.by_volatility = combine_mixed(by_volatility, other.by_volatility);
    result.by_expiry = combine_mixed(by_expiry, other.by_expiry);
    result.by_rate = combine(by_rate, other.by_rate);
    return result;
  }

  friend CERTA_MAY_INLINE Dual operator*(const Dual& a, const Dual& b) {
    const auto add_cross_terms = [](Mixed& sum, const Mixed& d, const Dual& other) {
      sum.by_spot += d.first * other.by_spot[0];
      sum.by_spot_twice += d.first * other.by_spot[1] + 2 * d.by_spot * other.by_spot[0];
    };
    // First come the terms in which only one factor is differentiated, and then those in which both are.
    Dual result = a.componentwise(b, [&](double x, double y) { return b.value * x + a.value * y; });
    result.value = a.value * b.value;
    result.by_spot[1] += 2 * a.by_spot[0] * b.by_spot[0];
    result.by_spot[2] += 3 * (a.by_spot[1] * b.by_spot[0] + a.by_spot[0] * b.by_spot[1]);
    add_cross_terms(result.by_volatility, a.by_volatility, b);
    add_cross_terms(result.by_volatility, b.by_volatility, a);
    add_cross_terms(result.by_expiry, a.by_expiry, b);
    add_cross_terms(result.by_expiry, b.by_expiry, a);
    return result;
  }

  friend CERTA_MAY_INLINE Dual operator+(const Dual& a, const Dual& b) {
    return a.componentwise(b, [](double x, double y) { return x + y; });
  }
  friend CERTA_MAY_INLINE Dual operator-(const Dual& a, const Dual& b) {
    return a.componentwise(b, [](double x, double y) { return x - y; });
  }
  friend CERTA_MAY_INLINE Dual operator*(double a, const Dual& b) {
    return b.componentwise(b, [a](double x, double) { return a * x; });
  }
  friend CERTA_INLINE Dual operator-(const Dual& a) { return -1.0 * a; }

  // These three scale their argument to a value of 1, and use the function's derivatives there. At a tiny argument the
  // derivatives themselves would overflow.
  friend CERTA_MAY_INLINE Dual operator/(const Dual& a, const Dual& b) {
    const double inverse = 1 / b.value;
    return inverse * (a * (inverse * b).chain(1, -1, 2, -6));
  }
  friend CERTA_MAY_INLINE Dual log(const Dual& a) { return (1 / a.value * a).chain(std::log(a.value), 1, -1, 2); }
  friend CERTA_MAY_INLINE Dual sqrt(const Dual& a) {
    return std::sqrt(a.value) * (1 / a.value * a).chain(1, 0.5, -0.25, 0.375);
  }

  friend CERTA_MAY_INLINE Dual exp(const Dual& a) {
    const double f = std::exp(a.value);
    return a.chain(f, f, f, f);
  }
  friend CERTA_MAY_INLINE Dual normal_cdf(const Dual& a) {
    const double x = a.value;
    const double density = math::normal_density(x);
    return a.chain(math::normal_cdf(x), density, -x * density, (x * density) * x - density);
  }
};

CERTA_INLINE double value_of(double x) { return x; }
CERTA_INLINE double value_of(const Dual& x) { return x.value; }

}  // namespace certa::pricing
