// The second pass (batch.hpp) for one row. It validates the row, and finds its price and Greeks or its implied
// volatility. valuation.hpp says what a method is. The one for Americans is particular to each device, so it is in cpu/
// and in cuda/.
#pragma once

#include "math/element.hpp"
#include "pricing/methods/asian/method.hpp"
#include "pricing/methods/closed_form/method.hpp"
#include "pricing/methods/heston/method.hpp"
#include "pricing/methods/implied/invert.hpp"
#include "pricing/solution.hpp"
#include "pricing/validation.hpp"

namespace certa::pricing {

/// Prices an option that may be a quanto.
template <class Method>
CERTA_INLINE Valuation<double> price_by(const Method& method, const Option& option, double tolerance) {
  const Valuation<double> ordinary = method.price(without_quanto(option), tolerance);
  const double exchange_rate = exchange_rate_of(option);
  return {.value = exchange_rate * ordinary.value,
          .error_bound = exchange_rate * ordinary.error_bound,
          .limit_violation = exchange_rate * ordinary.limit_violation};
}

template <class Method>
CERTA_INLINE Solution solve_once(const Method& method, const Option& option, const Request& request) {
  if (first_fault(option, request.implied).kind != InputFault::none) {
    return {.status = PriceStatus::invalid};
  }
  const double tolerance = request.tolerance_for(option.contract);
  if (request.implied) {
    const Inversion inversion = invert_price(method, option, tolerance);
    return {.value = inversion.volatility,
            .error_bound = inversion.error_bound,
            .limit = inversion.limit,
            .status = inversion.status,
            .check = check_finite(inversion.volatility + inversion.error_bound)};
  }
  const Valuation<double> price = price_by(method, option, tolerance);
  const bool is_accurate = price.error_bound <= tolerance * option.spot * exchange_rate_of(option);
  Solution solution{.value = price.value,
                    .error_bound = price.error_bound,
                    .status = is_accurate ? PriceStatus::ok : PriceStatus::tolerance_not_met,
                    .check = check_within(price.limit_violation, price.error_bound)};
  if (request.greeks != GreekSet::none) {
    solution.greeks = method.greeks(option, tolerance);
    const Greeks<double>& greeks = solution.greeks;
    solution.check.merge(check_finite(fabs(greeks.delta + greeks.gamma + greeks.vega + greeks.theta + greeks.rho)));
  }
  return solution;
}

template <class Method>
CERTA_INLINE Solution solve_repeatedly(const Method& method, const Option& option, const Request& request) {
  Solution solution;
  std::uint64_t checksum = 0;
  CERTA_UNROLL_ON_GPU(1)
  for (int evaluation = 0; evaluation < request.evaluations(); ++evaluation) {
    Option own = option;
    for_each_number(own, [&](Field, double& value) { value = math::disguised(value, evaluation * request.zero); });
    solution = solve_once(method, own, request);
    const std::uint64_t earlier = checksum;
    checksum = checksum_of(solution, 0, [](int /*output*/) { return true; });
    solution.check.merge(runtime::CheckResult::exact(evaluation == 0 || checksum == earlier));
  }
  return solution;
}

/// If the request checks, the solution's check fails unless two evaluations give the same bits.
template <class Method>
CERTA_INLINE Solution solve(Method method, const Option& option, const Request& request) {
  if constexpr (requires { method.memo; }) {
    typename Method::Memo memo{};
    // Greeks and implied volatilities take several prices, of which a memo could hold only one.
    method.memo = request.wants_only_prices() ? &memo : nullptr;
    return solve_repeatedly(method, option, request);
  } else {
    return solve_repeatedly(method, option, request);
  }
}

}  // namespace certa::pricing
