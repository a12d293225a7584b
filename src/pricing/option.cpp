// The names and the valid ranges of an option's fields.
#include <fmt/core.h>

#include "certa/pricing.hpp"
#include "pricing/row.hpp"

namespace certa {

std::string_view name(Contract contract) noexcept {
  return contract == Contract::european ? "european" : "asian_arithmetic";
}

std::string_view name(OptionType type) noexcept { return type == OptionType::call ? "call" : "put"; }

std::string_view name(PriceStatus status) noexcept {
  switch (status) {
    case PriceStatus::ok: return "ok";
    case PriceStatus::tolerance_not_met: return "tolerance_not_met";
    case PriceStatus::invalid: break;
  }
  return "invalid";
}

std::optional<OptionFault> find_fault(const Option& option) {
  namespace limit = pricing::limit;
  struct Field {
    std::string_view column;
    double value, low, high;
    std::string_view meaning;
  };
  constexpr std::string_view yearly = "a fraction a year (0.05 is 5%)";
  for (const Field& field : {
           Field{"contract", static_cast<double>(option.contract), 0, 1, "a certa::Contract"},
           Field{"type", static_cast<double>(option.type), 0, 1, "a certa::OptionType"},
           Field{"spot", option.spot, limit::least_spot, limit::money, "a price"},
           Field{"strike", option.strike, 0, limit::money, "a price"},
           Field{"expiry", option.expiry, 0, limit::expiry, "years from today"},
           Field{"rate", option.rate, -limit::rate, limit::rate, yearly},
           Field{"dividend", option.dividend, -limit::rate, limit::rate, yearly},
           Field{"volatility", option.volatility, 0, limit::volatility, yearly},
       }) {
    if (pricing::within(field.value, field.low, field.high)) {
      continue;
    }
    std::string problem = field.value > field.high ? "is too large" : "is too small";
    if (!std::isfinite(field.value)) {
      problem = "is not a finite number";
    } else if (field.value < 0 && field.low >= 0) {
      problem = "is negative";
    }
    return OptionFault{
        field.column, field.value, problem,
        fmt::format("Give the {} as {}, from {} to {}.", field.column, field.meaning, field.low, field.high)};
  }
  return std::nullopt;
}

}  // namespace certa
