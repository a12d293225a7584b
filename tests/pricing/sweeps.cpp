#include "pricing/sweeps.hpp"

#include <fmt/format.h>

#include "pricing/schema.hpp"
#include "support/support.hpp"

namespace certa::testing {

using enum Contract;
using enum OptionType;

std::string text_of(const Option& option) {
  std::string text = fmt::format("{} {}", name(option.contract), name(option.type));
  pricing::for_each_number(option, [&](pricing::Field field, double value) {
    text += std::isnan(value) ? "" : fmt::format(" {} {:.9g}", pricing::field_name(field), value);
  });
  return text;
}

double weight_to_come(const Option& option) {
  if (option.elapsed > 0) {
    return option.expiry / (option.expiry + option.elapsed);
  }
  return option.past_fixings > 0 ? option.fixings / (option.fixings + option.past_fixings) : 1;
}

double parity_of(const Option& option) {
  const double discount = std::exp(-option.rate * option.expiry);
  const double growth = (option.rate - option.dividend) * option.expiry;
  double mean = std::exp(growth);
  if (option.contract == asian_arithmetic) {
    mean = growth == 0 ? 1 : std::expm1(growth) / growth;
    const double weight = weight_to_come(option);
    if (option.fixings > 0) {
      mean = 0;
      for (int i = 1; i <= option.fixings; ++i) {
        mean += std::exp(growth * i / option.fixings) / option.fixings;
      }
    }
    mean = weight == 1 ? mean : weight * mean + (1 - weight) * option.average / option.spot;
  }
  const bool has_parity =
      option.contract == european || option.contract == heston || option.contract == asian_arithmetic;
  return has_parity ? discount * (option.spot * mean - option.strike) : blank;
}

ReferencePrice reference_for(Option option) {
  if (option.contract == american) {
    return american_by_differences(option, is_thorough() ? 8 : 1);
  }
  if (option.contract != asian_arithmetic) {
    return option.contract == heston ? heston_by_quadrature(option) : price_by_quadrature(option);
  }
  const double weight = weight_to_come(option);
  const double parity = parity_of(option);
  option.strike = weight == 1 ? option.strike : (option.strike - (1 - weight) * option.average) / weight;
  if (option.strike <= 0) {
    return {option.type == call ? parity : 0, 1e-14 * parity};
  }
  const ReferencePrice fresh = reference_price(option, is_thorough() ? 4 : 2);
  return {weight * fresh.value, weight * fresh.error};
}

}  // namespace certa::testing
