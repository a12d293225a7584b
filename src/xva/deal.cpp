#include "xva/deal.hpp"

#include <fmt/core.h>

#include "io/text.hpp"
#include "xva/inputs.hpp"

namespace certa::xva {
namespace {

/// Less than an hour, which a time typed to four places may be off by.
constexpr double typing_slack = 1e-4;

bool is_month_end(const Time& time) {
  return time.date && time.date->day() == (time.date->year() / time.date->month() / std::chrono::last).day();
}

int day_of(double time) { return static_cast<int>(std::floor((time + tie) * days_per_year + 0.5)); }

}  // namespace

std::string_view name(TradeType type) {
  constexpr std::array<std::string_view, trade_types> names{
      "swap",      "fixed_flow", "floating_flow", "fx_forward",     "cross_currency_swap",
      "fx_option", "swaption",   "listed",        "listed_swaption"};
  return static_cast<std::size_t>(type) < names.size() ? names[static_cast<std::size_t>(type)] : "";
}

double expiry_of(const CvaRun& run, const Trade& trade) {
  return Source::of(run, trade).years("expiry", trade.expiry.value_or(trade.start));
}

void lay_out_periods(Leg& leg, std::chrono::sys_days today) {
  const auto count_after = [&](double time, double slack) {
    int count = std::max(static_cast<int>((leg.end - time) * leg.per_year) - 1, 1);
    while (rolled_back(leg, today, count) > time + slack) {
      ++count;
    }
    return count;
  };
  leg.periods = count_after(leg.start, typing_slack);
  leg.first_live = leg.start < 0 ? std::max(leg.periods - count_after(0, tie), 0) : 0;
}

class TradeReading {
 public:
  TradeReading(const DealMaker& maker, const Trade& trade, std::vector<double>& notionals)
      : maker_(maker),
        market_(maker.market_),
        trade_(trade),
        source_(Source::of(maker.run_, trade)),
        notionals_(notionals) {}

  Deal read() {
    const TradeType type = trade_.type;
    if (name(type).empty()) {
      source_.refuse(fmt::format("its type is {}", static_cast<int>(type)), "Use one of TradeType's values.");
    }
    const bool is_option = type == TradeType::fx_option || type == TradeType::swaption;
    const bool is_bought_or_sold = is_option || type == TradeType::fx_forward || is_listed(type);
    if (is_bought_or_sold != (trade_.direction == Direction::bought || trade_.direction == Direction::sold)) {
      source_.refuse(fmt::format("its direction does not suit {}", name(type)),
                     is_bought_or_sold ? "Write long or short." : "Write payer or receiver.");
    }
    if (is_listed(type) == trade_.flows.empty()) {
      source_.refuse(fmt::format("it is of type {}, and has {} flows", name(type), trade_.flows.size()),
                     "The types listed and listed_swaption, and no others, take rows in the table that `flows` names.");
    }
    if (is_listed(type)) {
      return list_flows(maker_.run_, market_, trade_, notionals_);
    }
    end_ = source_.years("maturity", trade_.maturity);
    if (end_ <= tie) {
      source_.refuse(fmt::format("maturity is {}, which is not after today", text_of(trade_.maturity)),
                     "Remove trades that have matured.");
    }
    snap_to_today();
    const double sign = trade_.direction == Direction::receiver || trade_.direction == Direction::bought ? 1 : -1;
    const int currency = currency_of(trade_.currency);
    switch (type) {
      case TradeType::swap: return swap(currency, sign);
      case TradeType::fixed_flow: return {{payment(currency, sign * amount("notional", trade_.notional))}, 1, false};
      case TradeType::floating_flow: return floating_flow(currency, sign);
      case TradeType::fx_forward: return forward(currency, sign);
      case TradeType::cross_currency_swap: return cross_currency_swap(currency, sign);
      case TradeType::fx_option:
        return as_option(forward(currency, side_of(OptionRight::call, OptionRight::put, "call or put")));
      default: return swaption(currency);
    }
  }

 private:
  double amount(std::string_view what, double value) const {
    return source_.within(what, value, 1e-9, largest_amount, "The direction gives the sign.");
  }

  /// A seasoned trade typed as 4.6667 years, with 3 payments in each, has a period that ends today.
  void snap_to_today() {
    for (const int per_year : {trade_.payments_per_year, trade_.float_payments_per_year}) {
      const double nearest = per_year > 0 ? std::round(end_ * per_year) / per_year : 0;
      end_ = !trade_.maturity.date && trade_.start.years < 0 && nearest > 0 && std::fabs(nearest - end_) < typing_slack
                 ? nearest
                 : end_;
    }
  }

  int currency_of(const std::string& code) const { return market_.currency_of(source_, code); }

  int other_currency(int currency) const {
    const int other = trade_.other_currency.empty() ? 0 : currency_of(trade_.other_currency);
    if (other == currency) {
      source_.refuse(fmt::format("both of its sides are in {}", trade_.currency),
                     "Give an other_currency; blank means the run's.");
    }
    return other;
  }

  double side_of(OptionRight positive, OptionRight negative, std::string_view choices) const {
    if (trade_.option != positive && trade_.option != negative) {
      source_.refuse(fmt::format("its option is not {}", choices),
                     fmt::format("Write {} in the column option.", choices));
    }
    return trade_.option == positive ? 1 : -1;
  }

  static Deal as_option(Deal deal) {
    deal.is_option = true;
    return deal;
  }

  Leg payment(int currency, double notional) const {
    Leg leg{};
    leg.notional = notional;
    leg.end = end_;
    leg.notionals = -1;
    leg.currency = leg.notional_currency = currency;
    return leg;
  }

  /// A frequency of 0 gives one period.
  Leg accruing(int currency, double notional, bool floats, int per_year) const {
    Leg leg = payment(currency, notional);
    leg.start = source_.years("start", trade_.start);
    if (leg.start >= end_ - tie) {
      source_.refuse(fmt::format("start is {}, and maturity {}", text_of(trade_.start), text_of(trade_.maturity)),
                     "Give a start before the maturity.");
    }
    leg.day_count = floats ? trade_.float_day_count : trade_.day_count;
    leg.is_dated = trade_.maturity.date.has_value();
    leg.rolls_on_month_ends = is_month_end(trade_.maturity) && is_month_end(trade_.start);
    leg.per_year = static_cast<std::int16_t>(std::max(per_year, 1));
    leg.periods = 1;
    if (per_year > 0) {
      lay_out_periods(leg, market_.today);
    }
    return leg;
  }

  int frequency(bool floats) const {
    const bool has_own = floats && trade_.float_payments_per_year != 0;
    const std::string_view what = has_own ? "float_payments_per_year" : "payments_per_year";
    const int count = static_cast<int>(
        source_.within(what, has_own ? trade_.float_payments_per_year : trade_.payments_per_year, 1, 365));
    if (trade_.maturity.date && 12 % count != 0) {
      source_.refuse(fmt::format("{} is {}, which is no whole number of months", what, count),
                     "Give 1, 2, 3, 4, 6 or 12, or the maturity in years.");
    }
    return count;
  }

  /// Each period takes the notional of the period of `pattern` that it starts in.
  void amortise(Leg& leg, const Leg& pattern) const {
    if (trade_.notionals.empty()) {
      return;
    }
    source_.require_count("notionals", trade_.notionals.size(), pattern.periods,
                          "Give one for each period from the start, past ones too.");
    leg.notionals = static_cast<int>(notionals_.size());
    for (int period = 0, own = 0; period < leg.periods; ++period) {
      while (own + 1 < pattern.periods &&
             period_start(pattern, market_.today, own + 1) <= period_start(leg, market_.today, period) + tie) {
        ++own;
      }
      notionals_.push_back(leg.notional * source_.within("one of notionals", trade_.notionals[own], 0, largest_amount) /
                           first_notional());
    }
  }

  double first_notional() const {
    if (!trade_.notionals.empty() && trade_.notional != 0 && trade_.notional != trade_.notionals[0]) {
      source_.refuse(fmt::format("notional is {}, and notionals starts with {}", trade_.notional, trade_.notionals[0]),
                     "Leave notional blank, or make them agree.");
    }
    return amount("notional", trade_.notionals.empty() ? trade_.notional : trade_.notionals[0]);
  }

  const double* find_fixing(std::string_view index, double time) const {
    const auto series = maker_.fixings_.find(index);
    return series != maker_.fixings_.end() && series->second.contains(day_of(time)) ? &series->second.at(day_of(time))
                                                                                    : nullptr;
  }

  double fixing(std::string_view index, double time) const {
    const double* const found = find_fixing(index, time);
    if (found == nullptr) {
      const std::string date =
          maker_.run_.valuation_date ? text_of(date_at(market_.today, time + tie)) : fmt::format("{:.6g}", time);
      source_.refuse(fmt::format("the fixing of {} at {} is missing", io::quoted(index), date),
                     "Add it to the table that `fixings` names, whose columns are index, date and value.");
    }
    return *found;
  }

  void float_on(Leg& leg, const std::string& index, double spread) const {
    const std::string& code = market_.currencies[leg.currency];
    leg.projection = market_.projection_of(source_, index, leg.currency);
    leg.rate = source_.rate("spread", spread);

    const std::string& series = index.empty() ? code : index;
    const double start = period_start(leg, market_.today, leg.first_live);
    const std::string pair = leg.resets() ? market_.currencies[leg.notional_currency] + code : "";
    leg.is_running_period_known =
        start < -tie ||
        (start <= tie && (find_fixing(series, start) != nullptr || find_fixing(pair, start) != nullptr));
    if (leg.is_running_period_known) {
      const double end = period_start(leg, market_.today, leg.first_live + 1);
      const double interest = source_.rate("the fixing of its running period", fixing(series, start)) *
                              accrual(leg, market_.today, start, end);
      leg.known_payment = leg.notional_in(market_.view(notionals_.data()), leg.first_live) *
                          (leg.resets() ? (1 + interest) * source_.within("the FX fixing of its running period",
                                                                          fixing(pair, start), 1e-9, 1e9)
                                        : interest);
    }
  }

  Deal swap(int currency, double sign) const {
    if (!trade_.fixed_rate) {
      source_.refuse("it has no fixed_rate", "Fill it in.");
    }
    Leg fixed = accruing(currency, sign * first_notional(), false, frequency(false));
    Leg floating = fixed;
    floating.notional = -fixed.notional;
    floating.day_count = trade_.float_day_count;
    if (const int per_year = frequency(true); per_year != fixed.per_year) {
      floating = accruing(currency, -fixed.notional, true, per_year);
    }
    fixed.rate = source_.rate("fixed_rate", *trade_.fixed_rate);
    amortise(fixed, fixed);
    amortise(floating, fixed);
    float_on(floating, trade_.index, trade_.spread);
    return {{fixed, floating}, 2, false};
  }

  Deal floating_flow(int currency, double sign) const {
    Leg leg = accruing(currency, sign * amount("notional", trade_.notional), true, 0);
    float_on(leg, trade_.index, trade_.spread);
    return {{leg}, 1, false};
  }

  Deal forward(int currency, double sign) const {
    const double notional = sign * amount("notional", trade_.notional);
    return {{payment(currency, notional),
             payment(other_currency(currency), -notional * source_.within("strike", trade_.strike, 1e-9, 1e9))},
            2,
            false};
  }

  Deal cross_currency_swap(int currency, double sign) const {
    const bool floats[] = {!trade_.fixed_rate, !trade_.other_fixed_rate};
    if (trade_.resets && (!floats[1] || trade_.other_spread != 0)) {
      source_.refuse("its resetting leg has a fixed rate or a spread",
                     "Only a leg that floats flat can reset. Put the spread on the first leg.", ErrorCode::unsupported);
    }
    if ((!floats[0] && (trade_.spread != 0 || !trade_.index.empty())) ||
        (!floats[1] && (trade_.other_spread != 0 || !trade_.other_index.empty()))) {
      source_.refuse("a leg has both a fixed rate and an index or a spread",
                     "Leave a floating leg's fixed rate blank.");
    }
    if (trade_.resets && trade_.other_notional != 0) {
      source_.refuse(fmt::format("other_notional is {}, and that leg resets", trade_.other_notional),
                     "Leave it blank: the FX fixings set it.");
    }
    if (floats[0] && floats[1] && trade_.day_count != DayCount::act_365) {
      source_.refuse("it has a day_count, and no fixed leg", "Floating legs take float_day_count.");
    }
    if (!floats[0] && !floats[1] &&
        (trade_.float_day_count != DayCount::act_365 || trade_.float_payments_per_year != 0)) {
      source_.refuse("it has a float_day_count or float_payments_per_year, and no floating leg",
                     "Fixed legs take day_count and payments_per_year.");
    }
    const double other_notional = trade_.resets ? first_notional() : amount("other_notional", trade_.other_notional);
    Deal deal{{accruing(currency, sign * first_notional(), floats[0], frequency(floats[0])),
               accruing(other_currency(currency), -sign * other_notional, floats[1], frequency(floats[1]))},
              2,
              false};
    deal.legs[1].notional_currency = deal.legs[trade_.resets ? 0 : 1].currency;
    for (const int side : {0, 1}) {
      Leg& leg = deal.legs[side];
      leg.exchanges_notional = true;
      amortise(leg, deal.legs[0]);
      if (floats[side]) {
        float_on(leg, side == 0 ? trade_.index : trade_.other_index, side == 0 ? trade_.spread : trade_.other_spread);
      } else {
        leg.rate = side == 0 ? source_.rate("fixed_rate", *trade_.fixed_rate)
                             : source_.rate("other_fixed_rate", *trade_.other_fixed_rate);
      }
    }
    return deal;
  }

  Deal swaption(int currency) const {
    if (const double years = expiry_of(maker_.run_, trade_);
        years <= tie || years > source_.years("start", trade_.start) + tie) {
      source_.refuse(fmt::format("its expiry is {}, and its swap's start {}",
                                 text_of(trade_.expiry.value_or(trade_.start)), text_of(trade_.start)),
                     "Give an expiry after today, and a start no earlier. Book an exercised swaption as a swap.");
    }
    return as_option(swap(currency, side_of(OptionRight::receiver, OptionRight::payer, "payer or receiver")));
  }

  const DealMaker& maker_;
  const Market& market_;
  const Trade& trade_;
  Source source_;
  std::vector<double>& notionals_;
  double end_ = 0;
};

DealMaker::DealMaker(const CvaRun& run, const Market& market) : run_(run), market_(market) {
  for (const Fixing& fixing : run.fixings) {
    const Source source{run, run.sources.fixings, fixing.line, "fixing of", fixing.index};
    const double value = source.within("value", fixing.value, -1, 1e9);
    const auto [place, is_new] = fixings_[fixing.index].emplace(day_of(source.years("date", fixing.date)), value);
    if (!is_new && place->second != value) {
      source.refuse(
          fmt::format("it is {} at {}, and an earlier row has {}", value, text_of(fixing.date), place->second),
          "Keep one of them.");
    }
  }
}

Deal DealMaker::make(const Trade& trade, std::vector<double>& notionals) const {
  return TradeReading(*this, trade, notionals).read();
}

}  // namespace certa::xva
