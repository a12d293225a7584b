// What the closed forms share. `Number` is double, or a Jet for the Greeks.
#pragma once

#include "pricing/fields.hpp"
#include "pricing/jet.hpp"

namespace certa::pricing {

/// The inputs that Greeks are taken by. Amounts are in units of the option's own spot, so `spot` is 1.
template <class Number>
struct Diffusion {
  Number spot, log_spot;
  /// Volatility, carry and rate, over the whole time to expiry.
  Number spread, growth, interest;
  Number expiry;

  CERTA_INLINE Number discount() const { return exp(-interest); }
  CERTA_INLINE Number forward() const { return spot * exp(growth - interest); }
};

/// A value with its no-arbitrage limits.
template <class Number>
struct Formula {
  Number value;
  /// The sizes of its terms and their sensitivity to rounded inputs, in units of epsilon.
  double rounding;
  double low, high;
};

/// For today's values of what a call receives and pays. A put's sign is -1.
template <class Number>
CERTA_NO_INLINE Number black(double sign, const Number& forward, const Number& strike, const Number& deviation) {
  if (value_of(strike) == 0) {
    return fmax(sign, 0.0) * forward;
  }
  const Number distance = (log(forward) - log(strike)) / deviation;
  return sign * (forward * normal_cdf(sign * (distance + 0.5 * deviation)) -
                 strike * normal_cdf(sign * (distance - 0.5 * deviation)));
}

/// How far a probability can move, in units of epsilon, when its distance `d` is a rounded `size` over `spread`.
CERTA_INLINE double rounding_of_chance(double d, double size, double spread) {
  const double slip = 4 * epsilon * size / spread;
  return normal_density(fmax(fabs(d) - slip, 0.0)) * fmin(slip, 2.6) / epsilon;
}

/// exp(exponent) Phi(d), where the first may overflow as the second underflows. `joint` is exponent - d^2 / 2, in a
/// form that does not cancel.
template <class Number>
CERTA_NO_INLINE Number scaled_chance(const Number& exponent, const Number& d, const Number& joint) {
  if (value_of(d) > -20) {
    return exp(exponent) * normal_cdf(d);
  }
  const Number inverse = 1.0 / d;
  Number mills(1.0);
  for (int odd = 21; odd > 0; odd -= 2) {
    mills = 1.0 - odd * (inverse * inverse * mills);
  }
  return -normal_density(0) * (exp(joint) * inverse * mills);
}

/// With g(t) = exp(c t) Phi(c + t): (g(t) + g(-t)) / 2 if `parity` is 0, and (g(t) - g(-t)) / (2 t) if it is 1, by
/// their series in `square`, which is t^2 and may be negative. `size` gains the sizes of the terms.
template <class Number>
CERTA_NO_INLINE Number mirrored_series(int parity, const Number& c, const Number& square, double& size) {
  const Number density = normal_density(0) * exp(-0.5 * (c * c));
  const Number chance = normal_cdf(c);
  Number term = parity == 0 ? chance : c * chance + density;
  Number source = parity == 0 ? c * density * square : -(density * square);
  Number sum = term;
  const Number growth = c * c * square;
  // g' = c g + density exp(-t^2 / 2). Rounding in the first term grows as the solution without that source does.
  double unsourced = value_of(chance) * (1 + fabs(value_of(c)));
  double total = unsourced;
  for (int k = parity; k < 2000 && (k < 6 || fabs(value_of(term)) + fabs(value_of(source)) + unsourced > 1e-18 * total);
       k += 2) {
    const double step = 1.0 / ((k + 1) * (k + 2));
    term = step * (growth * term + source);
    source = -1.0 / (k + 2 - parity) * (source * square);
    sum = sum + term;
    unsourced *= step * fabs(value_of(growth));
    total += unsourced + fabs(value_of(term));
  }
  size += total * (8 + value_of(c) * value_of(c));
  return sum;
}

}  // namespace certa::pricing
