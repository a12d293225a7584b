// The one rule for which options are valid. It runs in kernels too, and validation.cpp puts what it finds into words.
#pragma once

#include "pricing/contracts.hpp"

namespace certa::pricing {

/// Whether a contract takes an input.
enum class Use { unused, optional, required };

CERTA_INLINE Use use_of(const Option& option, Field field) {
  const auto optional_if = [](bool applies) { return applies ? Use::optional : Use::unused; };
  const auto required_if = [](bool applies) { return applies ? Use::required : Use::unused; };
  const bool asian = is_asian(option.contract);
  const bool heston = option.contract == Contract::heston;
  switch (field) {
    case Field::strike: return required_if(option.contract != Contract::lookback_floating);
    case Field::barrier: return required_if(is_barrier(option.contract));
    case Field::rebate: return optional_if(is_barrier(option.contract));
    case Field::fixings: return optional_if(asian);
    case Field::past_fixings: return optional_if(asian && is_given(option.fixings));
    case Field::elapsed: return optional_if(asian && !is_given(option.fixings));
    case Field::average: return required_if(asian && (is_given(option.past_fixings) || is_given(option.elapsed)));
    case Field::extreme: return optional_if(is_lookback(option.contract));
    case Field::exchange_rate: return optional_if(!heston);
    case Field::exchange_volatility:
    case Field::foreign_rate: return required_if(is_quanto(option));
    case Field::correlation: return required_if(heston || is_quanto(option));
    case Field::mean_reversion:
    case Field::long_run_volatility:
    case Field::volatility_of_variance: return required_if(heston);
    default: return Use::required;
  }
}

/// What is wrong with one input of an option. The public OptionFault is the same in words.
struct InputFault {
  enum Kind {
    none,
    unknown_code,
    unused,
    missing,
    out_of_range,
    fractional,
    /// Today's spot is past the running extreme that was given.
    beyond_extreme,
    quanto_yield_out_of_range,
    no_implied_volatility
  };
  Kind kind;
  Field field;
  double value;
};

CERTA_INLINE bool has_implied_volatility(Contract contract) {
  return contract == Contract::european || contract == Contract::american || is_asian(contract);
}

CERTA_INLINE InputFault::Kind fault_of_number(const Option& option, Field field, double value, bool implied) {
  const Use use = use_of(option, field);
  if (use != Use::required && !is_given(value)) {
    return InputFault::none;
  }
  if (use == Use::unused) {
    return InputFault::unused;
  }
  const FieldSpec spec = spec_of(field, implied);
  if (spec.presence == Presence::optional && std::isnan(value)) {
    return InputFault::missing;
  }
  if (!within(value, spec.low, spec.high)) {
    return InputFault::out_of_range;
  }
  return spec.quantity == Quantity::count && value != std::floor(value) ? InputFault::fractional : InputFault::none;
}

/// The kind is `none` for a valid option. If `implied`, the option's `volatility` holds its quote.
CERTA_INLINE InputFault first_fault(const Option& option, bool implied) {
  const auto contract_code = static_cast<double>(option.contract);
  if (static_cast<int>(option.contract) >= contract_count) {
    return {.kind = InputFault::unknown_code, .field = Field::contract, .value = contract_code};
  }
  if (option.type != OptionType::call && option.type != OptionType::put) {
    return {.kind = InputFault::unknown_code, .field = Field::type, .value = static_cast<double>(option.type)};
  }
  if (implied && !has_implied_volatility(option.contract)) {
    return {.kind = InputFault::no_implied_volatility, .field = Field::contract, .value = contract_code};
  }
  InputFault fault{};
  for_each_number(option, [&](Field field, double value) {
    if (fault.kind == InputFault::none) {
      fault = {.kind = fault_of_number(option, field, value, implied), .field = field, .value = value};
    }
  });
  if (fault.kind != InputFault::none) {
    return fault;
  }
  if (is_given(option.extreme) && side_of_lookback(option) * (option.extreme - option.spot) < 0) {
    return {.kind = InputFault::beyond_extreme, .field = Field::extreme, .value = option.extreme};
  }
  if (implied && is_quanto(option)) {
    return {.kind = InputFault::no_implied_volatility, .field = Field::exchange_rate, .value = option.exchange_rate};
  }
  if (std::fabs(option.dividend + quanto_adjustment(option, option.rate, option.volatility)) > limit::rate) {
    return {.kind = InputFault::quanto_yield_out_of_range,
            .field = Field::exchange_volatility,
            .value = option.exchange_volatility};
  }
  return {};
}

}  // namespace certa::pricing
