// The parts that instruments are made of, read from a trade's fields: schedules, notionals and floating rates.
#pragma once

#include "runtime/queue.hpp"
#include "xva/instruments/instrument.hpp"

namespace certa::xva {

inline constexpr double min_fx_rate = 1e-9;
inline constexpr double max_fx_rate = 1e9;

/// The run's past fixings of rates and of FX pairs.
class Fixings {
 public:
  Fixings(const CvaRun& run, const runtime::Queue& host);

  bool empty() const { return fixings_.empty(); }
  /// The fixing on the day that contains `time`, or null.
  const double* find(std::string_view index, double time) const;

 private:
  /// By index and day.
  std::map<std::string, std::map<int, double>, std::less<>> fixings_;
};

/// Fixed and floating legs take their day counts and frequencies from different fields.
enum class RateKind : std::uint8_t { fixed, floating };

/// Reads one trade that is not listed. Each function throws an error that names the trade if its fields are invalid.
class TradeReader {
 public:
  /// The frequency of a leg whose only period runs from the start to the maturity.
  static constexpr int one_period = 0;

  /// Validates the maturity and the currency.
  TradeReader(const TradeContext& context, const Trade& trade, std::vector<double>& notionals);

  const Trade& trade() const { return trade_; }
  const Source& source() const { return source_; }
  int currency() const { return currency_; }
  int other_currency() const;
  double amount(std::string_view what, double value) const {
    return source_.within(what, value, 1e-9, largest_amount, "The direction gives the sign.");
  }
  double first_notional() const;
  /// The payments in a year.
  int frequency(RateKind kind) const;

  /// One payment at the maturity.
  Leg payment(int currency, double notional) const;
  /// A leg from the start to the maturity, with its periods laid out and no rate yet.
  Leg accruing_leg(int currency, double notional, RateKind kind, int per_year) const;
  /// If the trade amortises, gives each of the leg's periods the notional of the period of `pattern` that it starts in.
  void amortise(Leg& leg, const Leg& pattern) const;
  /// Makes the leg pay an index plus a spread, and looks up the fixings of its running period.
  void float_on(Leg& leg, const std::string& index, double spread) const;

 private:
  double read_maturity() const;
  double fixing(std::string_view index, double time) const;

  const Market& market_;
  const Fixings& fixings_;
  const Trade& trade_;
  Source source_;
  std::vector<double>& notionals_;
  double maturity_;
  int currency_;
};

}  // namespace certa::xva
