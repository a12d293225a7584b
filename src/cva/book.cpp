#include "cva/book.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "core/hash.hpp"
#include "cva/deal.hpp"
#include "cva/inputs.hpp"
#include "cva/runner.hpp"
#include "io/text.hpp"

namespace certa::xva {
namespace {

/// Finds equal items among those that several threads insert.
class Distinct {
 public:
  Distinct(std::int64_t items, int threads)
      : size_(std::bit_ceil<std::uint64_t>(2 * items + 1)), slots_(host_array<int>(size_)) {
    const std::int64_t piece = std::min<std::int64_t>(size_, 1 << 16);
    core::parallel_for(threads, size_ / piece, [&](std::int64_t i) { std::fill_n(&slots_[i * piece], piece, -1); });
  }

  /// Returns an equal item that came before, or else `item`.
  template <class Equals>
  int insert(int item, std::uint64_t hash, const Equals& equals) {
    for (;; ++hash) {
      const std::atomic_ref slot(slots_[hash & (size_ - 1)]);
      int held = slot.load(std::memory_order_acquire);
      if (held < 0 && slot.compare_exchange_strong(held, item)) {
        return item;
      }
      if (equals(held)) {
        return held;
      }
    }
  }

 private:
  std::int64_t size_;
  std::shared_ptr<int[]> slots_;
};

auto schedule_of(const Leg& leg) {
  return std::tie(leg.start, leg.end, leg.periods, leg.per_year, leg.is_dated, leg.rolls_on_month_ends, leg.currency,
                  leg.notional_currency, leg.is_running_period_known);
}

/// About the sum of the sizes of its flows.
double gross_of(const Leg& leg, const MarketView& market) {
  double size = std::fabs(leg.notional);
  for (int period = 0; leg.notionals >= 0 && period < leg.periods; ++period) {
    if (leg.is_listed) {
      const Coupon coupon = leg.coupon(market, period);
      size += 2 * (std::fabs(coupon.amount) + std::fabs(coupon.notional));
    } else {
      size = std::max(size, std::fabs(leg.notional_in(market, period)));
    }
  }
  const double flows = leg.floats() ? 2 * (leg.periods - leg.first_live) + 2 : 2;
  return leg.is_listed ? size : size * (flows + std::fabs(leg.rate) * leg.end);
}

Bulk bulk_of(const Deal& deal, const MarketView& market) {
  Bulk bulk{0, deal.legs[0].end, deal.is_option ? 1 : 0, !deal.is_option};
  for (const Leg& leg : std::span(deal.legs, deal.leg_count)) {
    bulk.gross += gross_of(leg, market) * market.economies[leg.notional_currency].spot;
    bulk.maturity = std::max(bulk.maturity, leg.end);
    bulk.slots += leg.floats() && !deal.is_option ? 1 : 0;
    bulk.is_linear = bulk.is_linear && !leg.resets();
  }
  return bulk;
}

/// Fills the book's deals and facts. Returns, for each trade, one trade that stands for its netting set.
std::shared_ptr<int[]> read_trades(Book& book, const CvaRun& run, const Market& market, const Credits& credits,
                                   int threads) {
  const std::vector<Trade>& trades = run.trades;
  const std::int64_t count = std::ssize(trades);
  const DealMaker maker(run, market);
  const std::hash<std::string_view> hash;
  Distinct ids(count, threads);
  Distinct sets(count, threads);
  Distinct schedules(count, threads);
  std::shared_ptr<int[]> leaders = host_array<int>(count);
  std::array<double, most_currencies> latest{};
  std::mutex notionals_lock;

  for_blocks(threads, count, 1024, [&](std::int64_t index) {
    const int i = static_cast<int>(index);
    const Trade& trade = trades[i];
    const Source source = Source::of(run, trade);
    if (trade.id.empty()) {
      source.refuse("it has no id", "Give each trade an id of its own.");
    }
    if (const int twin = ids.insert(i, hash(trade.id), [&](int other) { return trades[other].id == trade.id; });
        twin != i) {
      const Trade& earlier = trades[std::min(i, twin)];
      Source::of(run, trades[std::max(i, twin)])
          .refuse(earlier.line > 0 ? fmt::format("its id is a duplicate of that on line {}", earlier.line)
                                   : "its id is a duplicate",
                  "Give each trade an id of its own.");
    }
    const int counterparty = credits.find(trade.counterparty);
    if (counterparty < 0) {
      source.refuse(fmt::format("its counterparty {} is missing", io::quoted(trade.counterparty)),
                    fmt::format("Add it to {}.", run.sources.counterparties.empty() ? "the counterparties"
                                                                                    : run.sources.counterparties));
    }
    std::vector<double> notionals;
    Deal& deal = book.deals[i] = maker.make(trade, notionals);
    TradeFacts& facts = book.facts[i] = {
        bulk_of(deal, market.view(notionals.data())), counterparty, {-1, -1}, deal.is_option, trade.proposed};
    if (trade.proposed) {
      book.has_proposals = true;
    }
    if (is_swaption(trade.type) && trade.settlement == Settlement::cash) {
      facts.bulk.maturity = expiry_of(run, trade);
    }
    if (!notionals.empty()) {
      const std::scoped_lock lock(notionals_lock);
      deal.legs[0].notionals += static_cast<int>(book.notionals.size());
      deal.legs[1].notionals += static_cast<int>(book.notionals.size());
      book.notionals.insert(book.notionals.end(), notionals.begin(), notionals.end());
    }
    for (int side = 0; side < deal.leg_count; ++side) {
      const Leg& leg = deal.legs[side];
      core::raise_to(latest[leg.currency], leg.end);
      if (leg.floats() && !deal.is_option) {
        const std::uint64_t key = core::mix(core::mix(std::bit_cast<std::uint64_t>(leg.start) + leg.per_year) ^
                                            std::bit_cast<std::uint64_t>(leg.end));
        // A listed leg shares its schedule with no other.
        facts.schedules[side] = leg.is_listed ? 2 * i + side : schedules.insert(2 * i + side, key, [&](int other) {
          return schedule_of(book.deals[other / 2].legs[other % 2]) == schedule_of(leg);
        });
      }
    }
    const std::string& set = netting_set_of(trade);
    leaders[i] = sets.insert(i, hash(set), [&](int other) { return netting_set_of(trades[other]) == set; });
  });
  book.latest.assign(latest.begin(), latest.begin() + std::ssize(market.currencies));
  return leaders;
}

/// Until now a schedule was known by one of its legs.
void number_schedules(Book& book, std::int64_t trades, int threads) {
  const std::shared_ptr<int[]> numbers = host_array<int>(2 * trades);
  std::atomic<int> count = 0;
  for_blocks(threads, 2 * trades, 1 << 14, [&](std::int64_t leg) {
    if (book.facts[leg / 2].schedules[leg % 2] == leg) {
      numbers[leg] = count++;
    }
  });
  book.schedules.resize(count);
  for_blocks(threads, 2 * trades, 1 << 14, [&](std::int64_t leg) {
    int& schedule = book.facts[leg / 2].schedules[leg % 2];
    if (schedule == leg) {
      book.schedules[numbers[leg]] = &book.deals[leg / 2].legs[leg % 2];
    }
    schedule = schedule < 0 ? -1 : numbers[schedule];
  });
}

/// In the order of their first trades, with proposed ones.
Portfolio gather_sets(const std::shared_ptr<int[]>& leaders, std::int64_t trades) {
  Portfolio all{{}, std::vector<int>(trades)};
  const std::shared_ptr<int[]> numbers = host_array<int>(trades);
  std::fill_n(numbers.get(), trades, -1);
  for (std::int64_t i = 0; i < trades; ++i) {
    int& number = numbers[leaders[i]];
    if (number < 0) {
      number = static_cast<int>(all.sets.size());
      all.sets.emplace_back();
    }
    leaders[i] = number;
    ++all.sets[number].members;
  }
  int first = 0;
  for (NettingSet& set : all.sets) {
    set.first_member = first;
    first += std::exchange(set.members, 0);
  }
  for (int i = 0; i < trades; ++i) {
    NettingSet& set = all.sets[leaders[i]];
    all.members[set.first_member + set.members++] = i;
  }
  return all;
}

void attach_collateral(Portfolio& all, const CvaRun& run) {
  std::unordered_map<std::string_view, NettingSet*> named;
  for (std::size_t i = 0; i < all.sets.size() && !run.collateral.empty(); ++i) {
    named.emplace(netting_set_of(run.trades[all.members[all.sets[i].first_member]]), &all.sets[i]);
  }
  for (const Collateral& terms : run.collateral) {
    const Source source{run, run.sources.collateral, terms.line, "netting set", terms.netting_set};
    const auto found = named.find(terms.netting_set);
    if (found == named.end() || found->second->collateral != nullptr) {
      source.refuse(found == named.end() ? "it has collateral but no trades" : "it is listed twice",
                    "Correct its name, or remove the row.");
    }
    source.within("threshold_receive", terms.threshold_receive, 0, HUGE_VAL);
    source.within("threshold_pay", terms.threshold_pay, 0, HUGE_VAL);
    source.within("minimum_transfer", terms.minimum_transfer, 0, HUGE_VAL);
    source.within("independent_amount", terms.independent_amount, -largest_amount, largest_amount);
    source.within("opening_balance", terms.opening_balance.value_or(0), -largest_amount, largest_amount);
    source.within("margin_period_days", terms.margin_period_days, 0, days_per_year);
    found->second->collateral = &terms;
  }
  std::ranges::sort(all.sets, {},
                    [](const NettingSet& set) { return std::pair(set.margin_period(), set.first_member); });
}

/// Fills `held`, with its members in the order of its sets, and the proposals.
void sort_out(const Portfolio& all, Book& book, const CvaRun& run) {
  const auto is_proposed = [&](int trade) { return book.has_proposals && book.facts[trade].is_proposed; };
  book.held.members.reserve(all.members.size());
  std::vector<int> trades;
  for (const NettingSet& set : all.sets) {
    trades.clear();
    std::ranges::remove_copy_if(all.members_of(set), std::back_inserter(trades), is_proposed);
    if (!trades.empty()) {
      book.held.add(set, trades);
    }
    for (const int trade : all.members_of(set)) {
      if (is_proposed(trade)) {
        book.proposal_bases.push_back(trades.empty() ? -1 : static_cast<int>(book.held.sets.size()) - 1);
        trades.push_back(trade);
        book.proposals.add(set, trades);
        trades.pop_back();
        Source::of(run, run.trades[trade])
            .within("the number of trades to revalue with proposed ones",
                    static_cast<double>(book.proposals.members.size()), 1, 10 * most_trades);
      }
    }
  }
}

void measure_sets(Portfolio& portfolio, const Book& book, const CvaRun& run, int threads) {
  for_blocks(threads, std::ssize(portfolio.sets), 128, [&](std::int64_t i) {
    NettingSet& set = portfolio.sets[i];
    const int first = portfolio.members[set.first_member];
    set.counterparty = book.facts[first].counterparty;
    set.bulk = {0, 0, 0, set.collateral == nullptr};
    for (const int trade : portfolio.members_of(set)) {
      const Bulk& own = book.facts[trade].bulk;
      set.bulk = {set.bulk.gross + own.gross, std::max(set.bulk.maturity, own.maturity), set.bulk.slots + own.slots,
                  set.bulk.is_linear && own.is_linear};
      if (book.facts[trade].counterparty != set.counterparty) {
        Source::of(run, run.trades[trade])
            .refuse(fmt::format(
                        "it is with {}, and its netting set {} is with {}", io::quoted(run.trades[trade].counterparty),
                        io::quoted(netting_set_of(run.trades[trade])), io::quoted(run.trades[first].counterparty)),
                    "Give each counterparty netting sets of its own.");
      }
    }
  });
}

}  // namespace

void Portfolio::add(NettingSet set, std::span<const int> trades) {
  set.first_member = static_cast<int>(members.size());
  set.members = static_cast<int>(trades.size());
  sets.push_back(set);
  members.insert(members.end(), trades.begin(), trades.end());
}

Book::Book(const CvaRun& run, const Market& market, const Credits& credits, int threads) {
  const std::int64_t count = std::ssize(run.trades);
  const Source source{run, run.sources.trades, 0};
  if (count == 0) {
    source.refuse("there are no trades", "Give at least one.");
  }
  source.within("the number of trades", static_cast<double>(count), 1, most_trades);
  deals = host_array<Deal>(count);
  facts = host_array<TradeFacts>(count);
  Portfolio all = gather_sets(read_trades(*this, run, market, credits, threads), count);
  number_schedules(*this, count, threads);
  attach_collateral(all, run);

  if (has_proposals || !run.collateral.empty()) {
    sort_out(all, *this, run);
  } else {
    held = std::move(all);
  }
  measure_sets(held, *this, run, threads);
  measure_sets(proposals, *this, run, threads);
}

}  // namespace certa::xva
