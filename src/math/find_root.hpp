// A bracketing solver of f(x) = 0, for the host and for kernels.
#pragma once

#include "math/portable.hpp"

namespace certa::math {

/// A zero of `f`, which has opposite signs at `a` and `b`, by the Illinois method (Dowell and Jarratt 1971). Each step
/// takes the zero of the secant, as in false position. When an end of the bracket is kept, its value is halved, so that
/// it cannot be kept for ever. The search stops once |f| is at most `small_enough` or the bracket is as narrow as
/// rounding allows.
template <class Function>
CERTA_MAY_INLINE double find_root(const Function& f, double a, double b, double small_enough = 0) {
  constexpr int max_rounds = 200;
  constexpr double relative_width = 1e-15;
  double at_a = f(a);
  double at_b = f(b);
  for (int round = 0; round < max_rounds && fabs(at_b) > small_enough && fabs(b - a) > relative_width * fabs(b);
       ++round) {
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
