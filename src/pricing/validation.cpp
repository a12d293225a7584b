// Puts the faults that validation.hpp finds into words.
#include "pricing/validation.hpp"

#include <fmt/format.h>

#include "pricing/names.hpp"

namespace certa::pricing {
namespace {

struct Explanation {
  std::string problem;
  std::string remedy;
};

/// Completes "is not used by CONTRACT" where the contract would use the input if another input were different.
std::string_view condition_of_use(const Option& option, Field field) {
  const bool asian = is_asian(option.contract);
  switch (field) {
    case Field::past_fixings: return asian ? " without fixings" : "";
    case Field::elapsed: return asian ? " with fixings, which takes past_fixings" : "";
    case Field::average: return asian ? " without elapsed or past_fixings" : "";
    case Field::exchange_volatility:
    case Field::foreign_rate:
    case Field::correlation: return option.contract == Contract::heston ? "" : " without exchange_rate";
    default: return "";
  }
}

const char* range_problem(double value, const FieldSpec& spec) {
  if (!std::isfinite(value)) {
    return "is not a finite number";
  }
  if (value < 0 && spec.low >= 0) {
    return "is negative";
  }
  return value > spec.high ? "is too large" : "is too small";
}

std::string range_remedy(const FieldSpec& spec) {
  return fmt::format("Give the {} as {}, from {} to {}.", spec.name, spec.meaning, spec.low, spec.high);
}

Explanation explain(const Option& option, const InputFault& fault, bool implied) {
  const FieldSpec spec = spec_of(fault.field, implied);
  switch (fault.kind) {
    case InputFault::unknown_code:
      return {.problem = "is unknown",
              .remedy = fault.field == Field::type
                            ? "Give call or put."
                            : fmt::format("Give one of {}.", fmt::join(base::all_names<Contract>(), ", "))};
    case InputFault::unused:
      return {
          .problem = fmt::format("is not used by {}{}", name(option.contract), condition_of_use(option, fault.field)),
          .remedy = "Leave it blank, or correct the contract."};
    case InputFault::missing:
      return {.problem = fmt::format("is blank, and this {} needs it", name(option.contract)), .remedy = "Fill it in."};
    case InputFault::out_of_range: return {.problem = range_problem(fault.value, spec), .remedy = range_remedy(spec)};
    case InputFault::fractional: return {.problem = "is not a whole number", .remedy = range_remedy(spec)};
    case InputFault::beyond_extreme: {
      const bool follows_highest = side_of_lookback(option) > 0;
      return {
          .problem = follows_highest ? "is below the spot" : "is above the spot",
          .remedy = fmt::format("Give the {} spot so far, today's included.", follows_highest ? "highest" : "lowest")};
    }
    case InputFault::quanto_yield_out_of_range:
      return {.problem = "takes the quanto's effective dividend beyond 200%",
              .remedy = "Check the rates and both volatilities."};
    case InputFault::no_implied_volatility:
      return {.problem = "has no implied volatility, as its price need not rise with it",
              .remedy = "Give Europeans, Americans and Asians that are not quantos."};
    case InputFault::none: break;
  }
  return {};
}

}  // namespace
}  // namespace certa::pricing

std::optional<certa::OptionFault> certa::find_fault(const Option& option, std::optional<double> quote) {
  const bool implied = quote.has_value();
  Option asked = option;
  asked.volatility = quote.value_or(option.volatility);
  const pricing::InputFault fault = pricing::first_fault(asked, implied);
  if (fault.kind == pricing::InputFault::none) {
    return std::nullopt;
  }
  pricing::Explanation explanation = pricing::explain(asked, fault, implied);
  return OptionFault{.column = pricing::field_name(fault.field, implied),
                     .value = fault.value,
                     .problem = std::move(explanation.problem),
                     .remedy = std::move(explanation.remedy)};
}
