// Europeans, digitals, geometric Asians, barriers and lookbacks, with their Greeks.
#pragma once

#include "pricing/barrier.hpp"
#include "pricing/greeks.hpp"

namespace certa::pricing {

template <class Number>
CERTA_NO_INLINE Formula<Number> lognormal_option(double sign, const Number& forward, const Number& strike,
                                                 const Number& deviation) {
  const double most = value_of(sign > 0 ? forward : strike);
  return {black(sign, forward, strike, deviation), value_of(forward) + most,
          fmax(sign * value_of(forward - strike), 0.0), most};
}

template <class Number>
CERTA_NO_INLINE Formula<Number> digital(const Option& option, const Diffusion<Number>& diffusion) {
  const bool pays_cash = option.contract == Contract::digital_cash;
  const double log_strike = log(fmax(option.strike / option.spot, 1e-300));
  const Number d = (diffusion.log_spot - log_strike + diffusion.growth) / diffusion.spread +
                   (pays_cash ? -0.5 : 0.5) * diffusion.spread;
  const Number payout = pays_cash ? 1 / option.spot * diffusion.discount() : diffusion.forward();
  const double size = fabs(log_strike) + fabs(value_of(diffusion.growth)) + (option.strike == option.spot ? 0 : 1);
  const Number chance = option.strike == 0 ? Number(fmax(sign_of(option), 0.0)) : normal_cdf(sign_of(option) * d);
  return {payout * chance,
          value_of(payout) * (1 + rounding_of_chance(value_of(d), size, value_of(diffusion.spread)) / 16), 0,
          value_of(payout)};
}

/// The share of an Asian's average that is still to come.
template <class Number>
CERTA_INLINE Number share_to_come(const Option& option, const Number& expiry) {
  return is_given(option.elapsed)
             ? expiry / (expiry + option.elapsed)
             : Number(is_given(option.past_fixings) ? option.fixings / (option.fixings + option.past_fixings) : 1.0);
}

template <class Number>
CERTA_NO_INLINE Formula<Number> geometric_asian(const Option& option, const Diffusion<Number>& diffusion) {
  const double step = is_given(option.fixings) ? 1 / option.fixings : 0;
  const Number share = share_to_come(option, diffusion.expiry);
  const Number deviation = sqrt((1 + step) * (2 + step) / 6) * (share * diffusion.spread);
  const Number to_come =
      diffusion.log_spot + 0.5 * (1 + step) * (diffusion.growth - 0.5 * (diffusion.spread * diffusion.spread));
  const double so_far = is_given(option.average) ? log(option.average / option.spot) : 0;
  const Number exponent = share * to_come + so_far * (1.0 - share) + 0.5 * (deviation * deviation) - diffusion.interest;
  Formula<Number> formula =
      lognormal_option<Number>(sign_of(option), value_of(exponent) > -600 ? exp(exponent) : Number(1e-260),
                               option.strike / option.spot * diffusion.discount(), deviation);
  formula.rounding *= 1 + (fabs(so_far) + fabs(value_of(to_come))) / 16;
  return formula;
}

/// Goldman, Sosin and Gatto (1979), and Conze and Viswanathan (1991).
template <class Number>
CERTA_NO_INLINE Formula<Number> lookback(const Option& option, const Diffusion<Number>& diffusion) {
  const double side = side_of_lookback(option);
  const bool is_fixed = option.contract == Contract::lookback_fixed;
  const double strike = is_fixed ? option.strike / option.spot : 0;
  const Number extreme = is_given(option.extreme) ? Number(option.extreme / option.spot) : diffusion.spot;
  // A tie goes to the strike, so that a new option at the money has the gamma of one whose extreme is given.
  const Number level = is_fixed && side * (strike - value_of(extreme)) >= 0 ? Number(fmax(strike, 1e-200)) : extreme;
  const Number discount = diffusion.discount();
  const Number& spread = diffusion.spread;

  // What passing `level` is worth, beyond a European struck there. It has the carry as a divisor.
  const Number drift = side * (diffusion.growth / spread);
  const Number distance = side * ((diffusion.log_spot - log(level)) / spread + 0.5 * spread);
  double size = 0;
  Number bonus(0.0);
  if (fabs(value_of(drift)) * fmax(fabs(value_of(distance)), 1.0) < 0.25) {
    bonus = exp(-(drift * distance)) * mirrored_series(1, distance, drift * drift, size);
  } else {
    const Number direct = normal_cdf(distance + drift);
    const Number reflected = scaled_chance<Number>(-2.0 * (drift * distance), distance - drift,
                                                   -0.5 * ((distance + drift) * (distance + drift)));
    bonus = 0.5 * ((direct - reflected) / drift);
    size = value_of(direct + reflected) / fabs(value_of(drift));
  }
  const Number forward = diffusion.forward();
  const Number locked_in = side * (level * discount - (is_fixed ? strike * discount : forward));
  const Number least = black<Number>(side, forward, level * discount, spread) + locked_in;
  const double amounts = value_of(level * discount) * (is_fixed && side > 0 && value_of(locked_in) == 0 ? 0 : 1);
  return {least + forward * spread * bonus,
          value_of(forward) * (1 + value_of(spread) * (size + value_of(bonus))) + amounts, value_of(least),
          side > 0 ? HUGE_VAL : value_of(is_fixed ? strike * discount : forward)};
}

/// In units of the spot, and for a quanto before the exchange.
template <class Number>
CERTA_NO_INLINE Formula<Number> closed_form(const Option& option, const Number& spot, const Number& volatility,
                                            const Number& expiry, const Number& rate) {
  const Number carry = rate - option.dividend - quanto_yield(option, rate, volatility);
  const Diffusion<Number> diffusion{spot, log(spot), volatility * sqrt(expiry), carry * expiry, rate * expiry, expiry};
  if (is_barrier(option.contract)) {
    return Barrier<Number>(option, diffusion).price();
  }
  if (is_lookback(option.contract)) {
    return lookback(option, diffusion);
  }
  if (option.contract == Contract::asian_geometric) {
    return geometric_asian(option, diffusion);
  }
  return option.contract == Contract::european
             ? lognormal_option<Number>(sign_of(option), diffusion.forward(),
                                        option.strike / option.spot * diffusion.discount(), diffusion.spread)
             : digital(option, diffusion);
}

/// `option` is no quanto.
CERTA_NO_INLINE Quote<double> closed_form_quote(const Option& option) {
  // The floors stand in for zero, far below any rounding error.
  const Formula<double> formula =
      closed_form<double>(option, 1, fmax(option.volatility, 1e-30), fmax(option.expiry, 1e-40), option.rate);
  const double rounding = epsilon * conditioning_of(option.rate, option.dividend, option.expiry) * formula.rounding;
  return limited({option.spot * formula.value, option.spot * rounding}, option.spot * formula.low,
                 option.spot * formula.high);
}

CERTA_NO_INLINE Greeks<double> closed_form_greeks(Option option) {
  // The share of an average that is still to come must not vanish in rounding.
  option.expiry = fmax(option.expiry, 1e-9 * or_zero(option.elapsed));
  // At the strike, the derivatives have a relative rounding error of epsilon over the spread.
  const JetInputs inputs(with_least_spread(option, 1e-9));
  return greeks_of(
      exchange_of(option) * closed_form(option, inputs.spot, inputs.volatility, inputs.expiry, inputs.rate).value,
      option.spot);
}

}  // namespace certa::pricing
