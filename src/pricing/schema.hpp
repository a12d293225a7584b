// The columns of a book of options, and those of its Greeks. The library, the command, C and Python all read them here.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "certa/pricing.hpp"
#include "math/portable.hpp"

namespace certa::pricing {

/// The members of Option and of OptionBook. For implied volatility, `volatility` holds the quote.
enum class Field : int {
  contract,
  type,
  spot,
  strike,
  expiry,
  rate,
  dividend,
  volatility,
  barrier,
  rebate,
  fixings,
  past_fixings,
  elapsed,
  average,
  extreme,
  exchange_rate,
  exchange_volatility,
  foreign_rate,
  correlation,
  mean_reversion,
  long_run_volatility,
  volatility_of_variance,
};

inline constexpr int field_count = 22;

CERTA_INLINE constexpr int index_of(Field field) { return static_cast<int>(field); }

constexpr std::array<Field, field_count> all_fields() {
  std::array<Field, field_count> fields{};
  for (int i = 0; i < field_count; ++i) {
    fields[i] = static_cast<Field>(i);
  }
  return fields;
}

/// The limits of the inputs are wide enough for any market, and narrow enough that no formula overflows.
namespace limit {
inline constexpr double min_spot = 1e-30;
inline constexpr double money = 1e30;
inline constexpr double expiry = 100;
inline constexpr double rate = 2;
inline constexpr double volatility = 10;
inline constexpr double fixings = 1e6;
inline constexpr double mean_reversion = 100;
}  // namespace limit

/// What a column holds. In a file, money may have a currency sign, and a fraction may be written as a percentage.
enum class Quantity { keyword, money, fraction, count, plain_number };

enum class Presence {
  required,
  /// The column may be left out, but if it is there, no row may leave it blank.
  defaulted,
  /// The column may be left out, and a row may leave it blank.
  optional,
};

struct FieldSpec {
  const char* name;
  Presence presence;
  Quantity quantity;
  /// The valid range, with both its ends.
  double low, high;
  /// Completes the remedy "Give the NAME as ...".
  const char* meaning;
};

/// The table of the fields. It is a function because kernels cannot read the host's arrays.
CERTA_INLINE constexpr FieldSpec spec_of(Field field, bool implied = false) {
  constexpr auto required = Presence::required;
  constexpr auto optional = Presence::optional;
  constexpr auto money = Quantity::money;
  constexpr auto fraction = Quantity::fraction;
  constexpr auto plain = Quantity::plain_number;
  constexpr const char* yearly = "a fraction a year (0.05 is 5%)";
  switch (field) {
    case Field::contract: return {"contract", required, Quantity::keyword, 0, contract_count - 1, "a contract"};
    case Field::type: return {"type", required, Quantity::keyword, 0, 1, "call or put"};
    case Field::spot: return {"spot", required, money, limit::min_spot, limit::money, "a price"};
    case Field::strike: return {"strike", required, money, 0, limit::money, "a price"};
    case Field::expiry: return {"expiry", required, plain, 0, limit::expiry, "years from today"};
    case Field::rate: return {"rate", required, fraction, -limit::rate, limit::rate, yearly};
    case Field::dividend: return {"dividend", Presence::defaulted, fraction, -limit::rate, limit::rate, yearly};
    case Field::volatility:
      return implied ? FieldSpec{"quote", required, money, 0, limit::money, "a price"}
                     : FieldSpec{"volatility", required, fraction, 0, limit::volatility, yearly};
    case Field::barrier: return {"barrier", optional, money, limit::min_spot, limit::money, "a price"};
    case Field::rebate: return {"rebate", optional, money, 0, limit::money, "an amount"};
    case Field::fixings: return {"fixings", optional, Quantity::count, 1, limit::fixings, "a whole number"};
    case Field::past_fixings: return {"past_fixings", optional, Quantity::count, 1, limit::fixings, "a whole number"};
    case Field::elapsed: return {"elapsed", optional, plain, 0, limit::expiry, "years"};
    case Field::average: return {"average", optional, money, limit::min_spot, limit::money, "a price"};
    case Field::extreme: return {"extreme", optional, money, limit::min_spot, limit::money, "a price"};
    case Field::exchange_rate: return {"exchange_rate", optional, money, limit::min_spot, limit::money, "a price"};
    case Field::exchange_volatility: return {"exchange_volatility", optional, fraction, 0, limit::volatility, yearly};
    case Field::foreign_rate: return {"foreign_rate", optional, fraction, -limit::rate, limit::rate, yearly};
    case Field::correlation: return {"correlation", optional, fraction, -1, 1, "a fraction"};
    case Field::mean_reversion: return {"mean_reversion", optional, plain, 0, limit::mean_reversion, "a rate a year"};
    case Field::long_run_volatility: return {"long_run_volatility", optional, fraction, 0, limit::volatility, yearly};
    case Field::volatility_of_variance:
      return {"volatility_of_variance", optional, fraction, 0, limit::volatility, "Heston's sigma"};
  }
  return {};
}

CERTA_INLINE constexpr bool is_optional(Field field) { return spec_of(field).presence == Presence::optional; }

constexpr std::string_view field_name(Field field, bool implied = false) { return spec_of(field, implied).name; }

constexpr std::optional<Field> field_named(std::string_view name, bool implied) {
  for (const Field field : all_fields()) {
    if (field_name(field, implied) == name) {
      return field;
    }
  }
  return std::nullopt;
}

/// Calls `visit(field, member)` for each member of an Option or an OptionBook but the contract and the type.
template <class Owner, class Visit>
CERTA_INLINE void for_each_number(Owner& owner, const Visit& visit) {
  visit(Field::spot, owner.spot);
  visit(Field::strike, owner.strike);
  visit(Field::expiry, owner.expiry);
  visit(Field::rate, owner.rate);
  visit(Field::dividend, owner.dividend);
  visit(Field::volatility, owner.volatility);
  visit(Field::barrier, owner.barrier);
  visit(Field::rebate, owner.rebate);
  visit(Field::fixings, owner.fixings);
  visit(Field::past_fixings, owner.past_fixings);
  visit(Field::elapsed, owner.elapsed);
  visit(Field::average, owner.average);
  visit(Field::extreme, owner.extreme);
  visit(Field::exchange_rate, owner.exchange_rate);
  visit(Field::exchange_volatility, owner.exchange_volatility);
  visit(Field::foreign_rate, owner.foreign_rate);
  visit(Field::correlation, owner.correlation);
  visit(Field::mean_reversion, owner.mean_reversion);
  visit(Field::long_run_volatility, owner.long_run_volatility);
  visit(Field::volatility_of_variance, owner.volatility_of_variance);
}

/// Calls `visit(field, member)` for every member of an OptionBook.
template <class Book, class Visit>
void for_each_field(Book& book, const Visit& visit) {
  visit(Field::contract, book.contract);
  visit(Field::type, book.type);
  for_each_number(book, visit);
}

/// The names of the members of Greeks, in the order of every front end's columns.
inline constexpr std::array<std::string_view, 10> greek_names{"delta", "gamma", "vega",  "theta", "rho",
                                                              "charm", "color", "speed", "vanna", "zomma"};

/// Calls `visit(index, member)` for each member of a Greeks, with its index in `greek_names`.
template <class Owner, class Visit>
CERTA_INLINE void for_each_greek(Owner& greeks, const Visit& visit) {
  visit(0, greeks.delta);
  visit(1, greeks.gamma);
  visit(2, greeks.vega);
  visit(3, greeks.theta);
  visit(4, greeks.rho);
  visit(5, greeks.charm);
  visit(6, greeks.color);
  visit(7, greeks.speed);
  visit(8, greeks.vanna);
  visit(9, greeks.zomma);
}

/// The number of Greeks in a set. They are always the first ones in `greek_names`.
constexpr int greek_count(GreekSet set) {
  switch (set) {
    case GreekSet::five: return 5;
    case GreekSet::all: return 10;
    case GreekSet::none: break;
  }
  return 0;
}

/// The columns of the Greeks in `set`, in the order of `greek_names`.
inline std::vector<Array> greek_columns(const Greeks<Array>& greeks, GreekSet set) {
  std::vector<Array> columns;
  for_each_greek(greeks, [&](int index, const Array& column) {
    if (index < greek_count(set)) {
      columns.push_back(column);
    }
  });
  return columns;
}

}  // namespace certa::pricing
