// Checks a GPU's results by recomputing a sample of rows on the CPU. A slow row is one that neither the fast pass
// (methods/fast_pass.hpp) nor a closed form can price.
#include "pricing/cuda/cross_check.hpp"

#include <optional>

#include "pricing/cpu/solvers.hpp"
#include "pricing/methods/asian/embedded_table.hpp"
#include "pricing/methods/fast_pass.hpp"
#include "pricing/validation.hpp"

namespace certa::pricing {
namespace {

/// A slow row costs the CPU about as much as the whole slice costs the GPU, so only this many are recomputed.
constexpr int slow_row_budget = 4;

/// Laplace inversion and the search for a volatility are slower still, so one such row uses up the budget.
int cost_of_slow_row(Family family, const Request& request) {
  return request.implied || family == Family::continuous_asian ? slow_row_budget : 1;
}

/// The price that the fast pass gives a row, or nothing if it would defer the row.
std::optional<Valuation<double>> price_by_fast_pass(const Option& option, const Request& request) {
  const PlainOption<double> plain = plain_option_of(option);
  const bool has_plain_contract =
      option.contract == Contract::european || option.contract == Contract::asian_arithmetic;
  bool is_eligible =
      !request.implied && has_plain_contract && first_fault(option, /*implied=*/false).kind == InputFault::none;
  for_each_number(
      option, [&](Field field, double value) { is_eligible = is_eligible && !(is_given(value) && is_exotic(field)); });
  if (!is_eligible) {
    return std::nullopt;
  }
  const Valuation<double> price = fast_price(embedded_table(), plain);
  return is_acceptable(price, plain.spot, request) ? std::optional(price) : std::nullopt;
}

bool lacks_volatility(PriceStatus status) {
  return status == PriceStatus::below_floor || status == PriceStatus::above_ceiling ||
         status == PriceStatus::undetermined;
}

runtime::CheckResult compare(const SampledRow& sample, double value, double error_bound) {
  return check_within(fabs(sample.value - value), sample.error_bound + error_bound);
}

}  // namespace

runtime::CheckResult cross_check_on_cpu(std::span<const SampledRow> samples, Request request) {
  request.greeks = GreekSet::none;
  request.checks = false;
  runtime::CheckResult result{};
  int budget = slow_row_budget;
  for (const SampledRow& sample : samples) {
    if (const std::optional<Valuation<double>> price = price_by_fast_pass(sample.option, request)) {
      result.merge(compare(sample, price->value, price->error_bound));
      continue;
    }
    const Family family = family_of(sample.option.contract, sample.option.fixings);
    if (!has_closed_forms(family)) {
      if (budget <= 0) {
        continue;
      }
      budget -= cost_of_slow_row(family, request);
    }
    const Solution expected = solve_on_cpu(sample.option, request);
    // A quote at the very edge of having an implied volatility may fall either way.
    if (lacks_volatility(expected.status) == lacks_volatility(sample.status)) {
      result.merge(compare(sample, expected.value, expected.error_bound));
    }
  }
  return result;
}

}  // namespace certa::pricing
