// The benchmark's bank: a random book of swaps and FX forwards in two currencies. docs/performance.md describes it.
#include <fmt/core.h>

#include <cmath>

#include "certa/cva.hpp"
#include "certa/random.hpp"
#include "xva/source.hpp"

namespace certa {
namespace {

using namespace std::chrono;

constexpr year_month_day today = 2026y / December / 1;
/// Counterparties fall into this many classes of credit quality.
constexpr int ratings = 5;
constexpr int swaps_per_set = 25;
constexpr int forwards_per_set = 10;
constexpr int max_sets = 200'000;

/// The run without its counterparties and trades. The fixings cover any monthly period that is running today.
CvaRun market_of(const BenchmarkBank& bank) {
  const std::vector<Time> pillars{1.0, 2.0, 5.0, 10.0, 30.0};
  CvaRun run{.currency = "USD", .valuation_date = today, .simulation = {.paths = 10'000, .seed = bank.seed}};
  run.rates["USD"] = {.curve = {.times = pillars, .zero_rates = {0.045, 0.047, 0.05, 0.052, 0.053}},
                      .mean_reversion = 0.03,
                      .volatility = {{0.01}}};
  run.rates["EUR"] = {.curve = {.times = pillars, .zero_rates = {0.04, 0.043, 0.046, 0.049, 0.05}},
                      .mean_reversion = 0.05,
                      .volatility = {{0.009}}};
  run.fx["EURUSD"] = {.spot = 1.4, .volatility = {{0.12}}};
  run.correlation = {{"USD", "EUR", "EURUSD"}, {{1, 0.5, 0.2}, {0.5, 1, -0.3}, {0.2, -0.3, 1}}};
  run.bank = {
      .credit = Credit{.hazard_rates = {0.01}, .recovery = 0.4}, .borrowing_spread = 0.005, .lending_spread = 0.003};
  for (int month = 1; month <= 60; ++month) {
    run.simulation.times.emplace_back(today + months(month));
  }
  for (int day = 1; day <= 31 && bank.starts_on_any_day; ++day) {
    run.fixings.push_back({"USD", year_month_day(sys_days(today) - days(day)), 0.045});
    run.fixings.push_back({"EUR", run.fixings.back().date, 0.04});
  }
  return run;
}

}  // namespace

CvaRun benchmark_bank(const BenchmarkBank& bank) {
  CvaRun run = market_of(bank);
  const xva::Source source{.run = run, .file = "benchmark_bank", .line = 0};
  const int sets = static_cast<int>(source.within("netting_sets", bank.netting_sets, 1, max_sets));
  for (int set = 0; set < sets; ++set) {
    const double hazard = 0.02 * (1 + set % ratings);
    run.counterparties.push_back(
        {.id = fmt::format("CP{:05}", set),
         .credit = {.times = {0.5, 1.0, 3.0, 5.0, 10.0}, .hazard_rates = std::vector(5, hazard), .recovery = 0.4}});
    if (bank.collateral) {
      run.collateral.push_back({.netting_set = run.counterparties.back().id,
                                .threshold_receive = 100'000,
                                .threshold_pay = 100'000,
                                .minimum_transfer = 25'000});
    }
  }
  run.trades.resize((swaps_per_set + forwards_per_set) * std::int64_t{sets});
  for (int i = 0; i < std::ssize(run.trades); ++i) {
    const auto uniform = [&](int draw) { return random_uniform(bank.seed, i, draw); };
    const bool is_swap = i < swaps_per_set * sets;
    // Each set gets a trade of each kind, and the rest go to the ratings in the ratio 1:2:4:8:16.
    const int rank = is_swap ? i : i - swaps_per_set * sets;
    const int rating = std::ilogb(1 + 31 * uniform(0));
    const int set = rank < sets ? rank : (static_cast<int>(uniform(1) * sets) / ratings * ratings + rating) % sets;
    // A trade starts today, or within half a year on either side, and lasts from 24 to 60 months.
    const year_month_day start =
        sys_days(today) - days(bank.starts_on_any_day ? static_cast<int>(365 * uniform(2)) - 182 : 0);
    const year_month_day end = start + months(24 + static_cast<int>(37 * uniform(3)));
    Trade& trade = run.trades[i];
    trade.id = fmt::format("T{:07}", i);
    trade.counterparty = run.counterparties[set].id;
    trade.notional = 800'000 + 400'000 * uniform(4);
    trade.maturity = end.ok() ? end : year_month_day(end.year() / end.month() / last);
    trade.currency = !is_swap || uniform(5) < 0.5 ? "EUR" : "USD";
    if (is_swap) {
      trade.direction = uniform(6) < 0.45 ? Direction::payer : Direction::receiver;
      trade.start = start;
      trade.fixed_rate = 0.02 + 0.06 * uniform(7);
      trade.payments_per_year = 12;
    } else {
      trade.type = TradeType::fx_forward;
      trade.direction = uniform(6) < 0.6 ? Direction::bought : Direction::sold;
      trade.strike = 1.3 + 0.2 * uniform(7);
    }
  }
  return run;
}

}  // namespace certa
