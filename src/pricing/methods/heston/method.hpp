// The method for Europeans under Heston's model.
#pragma once

#include "pricing/methods/heston/greeks.hpp"
#include "pricing/methods/heston/price.hpp"

namespace certa::pricing {

struct HestonMethod {
  using Memo = heston::Memo;
  Memo* memo = nullptr;

  /// The quadrature gets half of the tolerance, which leaves room for its truncation and for rounding.
  CERTA_INLINE Valuation<double> price(const Option& option, double tolerance) const {
    Memo empty{};
    return heston::price(option, 0.5 * tolerance, memo != nullptr ? *memo : empty);
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double /*tolerance*/) const {
    return heston::greeks(option);
  }
};

}  // namespace certa::pricing
