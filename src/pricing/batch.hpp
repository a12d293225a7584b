// A run of rows in memory, and the bookkeeping of each, as both back ends see them.
#pragma once

#include "pricing/row.hpp"

namespace certa::pricing {

/// `step` is 1, or 0 where one element serves all rows.
template <class T>
struct Column {
  const T* data;
  std::int64_t step;

  CERTA_INLINE double operator[](std::int64_t row) const { return data[row * step]; }
};

/// What became of a row. The first three are the codes of PriceStatus.
enum class Fate : std::uint8_t { ok, tolerance_not_met, invalid, needs_general_method };

struct Batch {
  Column<std::uint8_t> contract, type;
  Column<double> spot, strike, expiry, rate, dividend, volatility;
  double* value;
  double* error_bound;
  Fate* fate;
  std::int64_t rows;
  double tolerance;

  CERTA_INLINE Row<double> row(std::int64_t i) const {
    return {contract[i], type[i], spot[i], strike[i], expiry[i], rate[i], dividend[i], volatility[i]};
  }

  template <class Visit>
  void for_each_input(const Visit& visit) {
    visit(contract), visit(type), visit(spot), visit(strike), visit(expiry), visit(rate), visit(dividend),
        visit(volatility);
  }

  Batch slice(std::int64_t begin, std::int64_t count) const {
    Batch part = *this;
    part.for_each_input([begin](auto& column) { column.data += begin * column.step; });
    part.value += begin;
    part.error_bound += begin;
    part.fate += begin;
    part.rows = count;
    return part;
  }
};

/// Counts that a back end gathers as it goes. All zeros is the empty tally.
struct Tally {
  std::uint64_t visited;
  std::uint64_t generalised;
  /// Rows that the general method finished.
  std::uint64_t finished;
  std::uint64_t invalid;
  std::uint64_t inaccurate;
  /// The largest excursion or disagreement, over the bound that should cover it.
  double worst;

  void add(const Tally& other) {
    visited += other.visited;
    generalised += other.generalised;
    finished += other.finished;
    invalid += other.invalid;
    inaccurate += other.inaccurate;
    worst = fmax(worst, other.worst);
  }
};

/// `distance` over `bound`, and infinity if either is not a number.
CERTA_INLINE double excess_ratio(double distance, double bound) {
  if (distance == 0 && bound < HUGE_VAL) {
    return 0;
  }
  return distance < HUGE_VAL && bound < HUGE_VAL ? distance / bound : HUGE_VAL;
}

struct Recorded {
  Fate fate;
  double ratio;
};

/// Writes row `i`. An Asian above the tolerance is marked for the general method unless `last_try`.
CERTA_INLINE Recorded record(const Batch& batch, std::int64_t i, bool valid, const Quote<double>& quote,
                             bool last_try) {
  Fate fate = Fate::invalid;
  if (valid && quote.error_bound <= batch.tolerance * batch.spot[i]) {
    fate = Fate::ok;
  } else if (valid) {
    fate = last_try || batch.contract[i] == 0 ? Fate::tolerance_not_met : Fate::needs_general_method;
  }
  batch.value[i] = valid ? quote.value : 0;
  batch.error_bound[i] = valid ? quote.error_bound : 0;
  batch.fate[i] = fate;
  return {fate, valid ? excess_ratio(quote.excursion, quote.error_bound) : 0};
}

/// Prices a marked row by the general method, and keeps the table's price where that is better.
CERTA_SHARED Recorded record_general(const Batch& batch, std::int64_t i) {
  const Quote<double> general = general_quote(batch.row(i));
  const Quote<double> fast{batch.value[i], batch.error_bound[i], 0};
  return record(batch, i, true, fast.error_bound < general.error_bound ? fast : general, true);
}

}  // namespace certa::pricing
