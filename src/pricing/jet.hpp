// A number that carries its derivatives through a formula: to the third by the spot, and the first by volatility,
// expiry and rate, with those mixed ones that have names.
#pragma once

#include "math/portable.hpp"

namespace certa::pricing {

struct Jet {
  /// A derivative by one input, and its first two by the spot.
  struct Mixed {
    double plain, by_spot, by_spot_twice;
  };

  double value;
  double by_spot[3] = {};
  Mixed by_volatility{}, by_expiry{};
  double by_rate = 0;

  CERTA_INLINE Jet(double constant = 0) : value(constant) {}

  /// f of this, given f and its first three derivatives here.
  CERTA_MAY_INLINE Jet through(double f, double f1, double f2, double f3) const {
    const double s = by_spot[0];
    const auto chain = [&](const Mixed& d) {
      return Mixed{f1 * d.plain, f1 * d.by_spot + f2 * s * d.plain,
                   f1 * d.by_spot_twice + f2 * (by_spot[1] * d.plain + 2 * s * d.by_spot) + f3 * s * s * d.plain};
    };
    Jet result(f);
    result.by_spot[0] = f1 * s;
    result.by_spot[1] = f1 * by_spot[1] + f2 * s * s;
    result.by_spot[2] = f1 * by_spot[2] + 3 * f2 * s * by_spot[1] + f3 * s * s * s;
    result.by_volatility = chain(by_volatility);
    result.by_expiry = chain(by_expiry);
    result.by_rate = f1 * by_rate;
    return result;
  }

  /// With each part replaced by `combine(own, other's)`.
  template <class Combine>
  CERTA_INLINE Jet zipped(const Jet& other, const Combine& combine) const {
    const auto zip = [&](const Mixed& a, const Mixed& b) {
      return Mixed{combine(a.plain, b.plain), combine(a.by_spot, b.by_spot), combine(a.by_spot_twice, b.by_spot_twice)};
    };
    Jet result(combine(value, other.value));
    CERTA_UNROLL
    for (int i = 0; i < 3; ++i) {
      result.by_spot[i] = combine(by_spot[i], other.by_spot[i]);
    }
    result.by_volatility = zip(by_volatility, other.by_volatility);
    result.by_expiry = zip(by_expiry, other.by_expiry);
    result.by_rate = combine(by_rate, other.by_rate);
    return result;
  }

  friend CERTA_MAY_INLINE Jet operator*(const Jet& a, const Jet& b) {
    const auto add_cross_terms = [](Mixed& sum, const Mixed& d, const Jet& other) {
      sum.by_spot += d.plain * other.by_spot[0];
      sum.by_spot_twice += d.plain * other.by_spot[1] + 2 * d.by_spot * other.by_spot[0];
    };
    Jet result = a.zipped(b, [&](double x, double y) { return b.value * x + a.value * y; });
    result.value = a.value * b.value;
    result.by_spot[1] += 2 * a.by_spot[0] * b.by_spot[0];
    result.by_spot[2] += 3 * (a.by_spot[1] * b.by_spot[0] + a.by_spot[0] * b.by_spot[1]);
    add_cross_terms(result.by_volatility, a.by_volatility, b);
    add_cross_terms(result.by_volatility, b.by_volatility, a);
    add_cross_terms(result.by_expiry, a.by_expiry, b);
    add_cross_terms(result.by_expiry, b.by_expiry, a);
    return result;
  }

  friend CERTA_MAY_INLINE Jet operator+(const Jet& a, const Jet& b) {
    return a.zipped(b, [](double x, double y) { return x + y; });
  }
  friend CERTA_MAY_INLINE Jet operator-(const Jet& a, const Jet& b) {
    return a.zipped(b, [](double x, double y) { return x - y; });
  }
  friend CERTA_MAY_INLINE Jet operator*(double a, const Jet& b) {
    return b.zipped(b, [a](double x, double) { return a * x; });
  }
  friend CERTA_INLINE Jet operator-(const Jet& a) { return -1.0 * a; }

  friend CERTA_MAY_INLINE Jet operator/(const Jet& a, const Jet& b) {
    const double inverse = 1 / b.value;
    return inverse * (a * (inverse * b).through(1, -1, 2, -6));
  }
  friend CERTA_MAY_INLINE Jet exp(const Jet& a) {
    const double f = std::exp(a.value);
    return a.through(f, f, f, f);
  }
  friend CERTA_MAY_INLINE Jet log(const Jet& a) { return (1 / a.value * a).through(std::log(a.value), 1, -1, 2); }
  friend CERTA_MAY_INLINE Jet sqrt(const Jet& a) {
    return std::sqrt(a.value) * (1 / a.value * a).through(1, 0.5, -0.25, 0.375);
  }
  friend CERTA_MAY_INLINE Jet normal_cdf(const Jet& a) {
    const double x = a.value;
    const double density = math::normal_density(x);
    return a.through(math::normal_cdf(x), density, -x * density, (x * density) * x - density);
  }
};

CERTA_INLINE double value_of(double x) { return x; }
CERTA_INLINE double value_of(const Jet& x) { return x.value; }

}  // namespace certa::pricing
