// What an option's inputs say about its contract: its kind, its sign, its quanto adjustment and its seasoning.
// An Asian is seasoned if its averaging has begun.
#pragma once

#include "pricing/schema.hpp"

namespace certa::pricing {

/// Whether an optional input is present. Both a blank, which is NaN, and 0 mean that it is not.
CERTA_INLINE bool is_given(double input) { return input < 0 || input > 0; }
CERTA_INLINE double or_zero(double input) { return is_given(input) ? input : 0; }

/// Whether low <= x <= high, which is false for NaN. `Real` is a double or SIMD lanes.
template <class Real>
CERTA_INLINE auto within(Real x, double low, double high) {
  return x >= low && x <= high;
}

CERTA_INLINE bool is_asian(Contract contract) {
  return contract == Contract::asian_arithmetic || contract == Contract::asian_geometric;
}

CERTA_INLINE bool is_down_barrier(Contract contract) {
  return contract == Contract::barrier_down_in || contract == Contract::barrier_down_out;
}

CERTA_INLINE bool is_barrier(Contract contract) {
  return is_down_barrier(contract) || contract == Contract::barrier_up_in || contract == Contract::barrier_up_out;
}

CERTA_INLINE bool is_lookback(Contract contract) {
  return contract == Contract::lookback_fixed || contract == Contract::lookback_floating;
}

/// 1 for a call, and -1 for a put.
CERTA_INLINE double sign_of(const Option& option) { return option.type == OptionType::call ? 1 : -1; }

/// 1 if a lookback follows the highest spot, and -1 if it follows the lowest.
CERTA_INLINE double side_of_lookback(const Option& option) {
  return option.contract == Contract::lookback_fixed ? sign_of(option) : -sign_of(option);
}

/// The weight, in an Asian's average, of the part that is still to come. `Number` is a double or a dual number.
template <class Number>
CERTA_INLINE Number remaining_weight(const Option& option, const Number& expiry) {
  if (is_given(option.elapsed)) {
    return expiry / (expiry + option.elapsed);
  }
  return Number(is_given(option.past_fixings) ? option.fixings / (option.fixings + option.past_fixings) : 1.0);
}

// A quanto is `exchange_rate` times the same contract on a spot that has an adjusted dividend yield.

CERTA_INLINE bool is_quanto(const Option& option) { return is_given(option.exchange_rate); }

/// A quanto's fixed exchange rate, or 1 for any other option.
CERTA_INLINE double exchange_rate_of(const Option& option) { return is_quanto(option) ? option.exchange_rate : 1; }

/// What a quanto adds to the dividend yield. The rate and the volatility are passed so that they can be dual numbers.
template <class Number>
CERTA_INLINE Number quanto_adjustment(const Option& option, const Number& rate, const Number& volatility) {
  return is_quanto(option) ? rate - option.foreign_rate + option.correlation * option.exchange_volatility * volatility
                           : Number(0.0);
}

/// The ordinary option whose price, times `exchange_rate_of(option)`, is that of `option`.
CERTA_INLINE Option without_quanto(Option option) {
  option.dividend += quanto_adjustment(option, option.rate, option.volatility);
  option.exchange_rate = blank;
  return option;
}

}  // namespace certa::pricing
