// The instruments that a trade can be.
//
// The public `Trade` is one struct with the fields of every type. `read_instrument` validates it once, and is the only
// place that reads its type. A linear instrument, which is any but an option, is then lowered, or converted, to legs
// (leg.hpp). An option holds the legs that it delivers, and model/options.hpp lowers it to a closed formula.
//
// To add an instrument, give it a struct here, add that to `Instrument`, and write its reader in instrument.cpp.
#pragma once

#include <variant>

#include "xva/instruments/leg.hpp"
#include "xva/market/market.hpp"

namespace certa::xva {

class Fixings;

inline bool is_listed(TradeType type) { return type == TradeType::listed || type == TradeType::listed_swaption; }

struct Swap {
  Leg fixed, floating;

  Legs lower() const { return Legs::of(fixed, floating); }
};

/// One payment, which is a fixed amount or a floating coupon.
struct SingleFlow {
  Leg payment;

  Legs lower() const { return Legs::of(payment); }
};

/// One payment in the trade's currency against one in its other currency.
struct FxForward {
  Leg payment, other_payment;

  Legs lower() const { return Legs::of(payment, other_payment); }
};

/// Each leg is fixed or floating, and both exchange their notionals. The other leg's notional may reset.
struct CrossCurrencySwap {
  Leg leg, other_leg;

  Legs lower() const { return Legs::of(leg, other_leg); }
};

/// Cash flows that the user listed one by one, grouped by currency and index.
struct ListedFlows {
  Legs legs;

  Legs lower() const { return legs; }
};

/// The right to an FX forward, at the forward's maturity.
struct FxOption {
  /// As the option's holder would have them.
  Legs underlying;
  /// 1 if we bought it, and -1 if we sold it.
  double position;

  double maturity() const { return underlying.end(); }
};

/// The right to enter a swap or listed flows at `expiry`. Its other fields are as in FxOption.
struct Swaption {
  Legs underlying;
  double position;
  double expiry;
  Settlement settlement;

  /// One that is settled by entering the swap has exposure until the swap ends.
  double maturity() const { return settlement == Settlement::cash ? expiry : underlying.end(); }
};

using Instrument = std::variant<Swap, SingleFlow, FxForward, CrossCurrencySwap, ListedFlows, FxOption, Swaption>;
using OptionInstrument = std::variant<FxOption, Swaption>;

template <class T>
concept LinearInstrument = requires(const T& instrument) {
  { instrument.lower() } -> std::same_as<Legs>;
};

/// What a trade is validated against.
struct TradeContext {
  const CvaRun& run;
  const Market& market;
  const Fixings& fixings;
};

/// Throws an error that names the trade if it is invalid. Amortising notionals and listed coupons are appended to
/// `notionals`, into which the legs' indices then point.
Instrument read_instrument(const TradeContext& context, const Trade& trade, std::vector<double>& notionals);

/// The legs of a listed trade, whose amounts are multiplied by `sign`. No flow may be paid or fixed before `earliest`,
/// which is today or an option's expiry.
Legs read_listed_legs(const TradeContext& context, const Trade& trade, double sign, double earliest,
                      std::vector<double>& notionals);

}  // namespace certa::xva
