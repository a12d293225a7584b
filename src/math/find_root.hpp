#pragma once

#include "math/portable.hpp"

namespace certa::math {

/// A zero of `f`, which has opposite signs at `a` and `b`, by the Illinois form of false position.
template <class Function>
CERTA_MAY_INLINE double find_root(const Function& f, double a, double b, double small_enough = 0) {
  double at_a = f(a);
  double at_b = f(b);
  for (int round = 0; round < 200 && fabs(at_b) > small_enough && fabs(b - a) > 1e-15 * fabs(b); ++round) {
    const double next = b - at_b * (b - a) / (at_b - at_a);
    const double at_next = f(next);
    if ((at_next > 0) == (at_b > 0)) {
      at_a /= 2;
    } else {
      a = b;
      at_a = at_b;
    }
    b = next;
    at_b = at_next;
  }
  return b;
}

}  // namespace certa::math
