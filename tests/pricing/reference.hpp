// Reference prices by methods that share no code or idea with the product's.
#pragma once

#include "certa/pricing.hpp"

namespace certa::testing {

struct ReferencePrice {
  double value;
  double error;
};

/// Europeans by quadrature of the payoff. Asians by Carverhill and Clewlow's (1990) recursion on the
/// density of a trapezoid average, extrapolated in the step. `fineness` multiplies the step counts.
ReferencePrice reference_price(const Option& option, int fineness = 1);

}  // namespace certa::testing
