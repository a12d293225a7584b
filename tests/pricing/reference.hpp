// Reference prices by methods that share no code with the product's.
#pragma once

#include "certa/pricing.hpp"

namespace certa::testing {

struct ReferencePrice {
  double value;
  double error;
};

/// Europeans by quadrature of the payoff. Asians by Carverhill and Clewlow's (1990) recursion on the
/// density of a trapezoid average, extrapolated in the step, or of the fixings themselves. `fineness` multiplies the
/// step counts.
ReferencePrice reference_price(const Option& option, int fineness = 1);

/// Any contract that has a closed form, with some volatility and time, by quadrature in extended precision.
ReferencePrice price_by_quadrature(const Option& option);
/// On three grids, the finest of 2000 x 600 times `fineness`.
ReferencePrice american_by_differences(const Option& option, int fineness);
ReferencePrice heston_by_quadrature(const Option& option);

}  // namespace certa::testing
