#include "xva/book.hpp"

#include <fmt/core.h>

#include <bit>
#include <unordered_map>

#include "io/text.hpp"
#include "math/hash.hpp"
#include "xva/deal.hpp"
#include "xva/inputs.hpp"
#include "xva/runner.hpp"

namespace certa::xva {
namespace {

auto schedule_of(const Leg& leg) {
  const bool floats = leg.floats();
  return std::tuple(leg.start, leg.end, leg.periods, leg.per_year, leg.is_dated, leg.rolls_on_month_ends, leg.currency,
                    leg.notional_currency, leg.is_running_period_known, leg.exchanges_notional, floats);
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
  Bulk bulk{0, deal.legs[0].end, 0, deal.is_option ? 1 : 0, 0, !deal.is_option};
  for (const Leg& leg : std::span(deal.legs, deal.leg_count)) {
    bulk.gross += gross_of(leg, market) * market.economies[leg.notional_currency].spot;
    bulk.maturity = std::max(bulk.maturity, leg.end);
    bulk.floating_legs += leg.floats() && !deal.is_option ? 1 : 0;
    bulk.flows += deal.is_option ? 0 : (leg.periods - leg.first_live + 1) * (leg.floats() ? 3 : 1) + 1;
    bulk.is_linear = bulk.is_linear && !leg.resets();
  }
  return bulk;
}

bool has_spans(const CvaRun& run) { return run.simulation.integration == Integration::continuous; }

/// Reading a large book waits mostly for memory, so its loops ask for their data this many items ahead.
constexpr int prefetch_distance = 8;

template <class T>
void prefetch(const T& object) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < sizeof(T); offset += cache_line) {
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
  }
}

void require_distinct_ids(const CvaRun& run, const std::uint64_t* hashes, int threads) {
  const std::vector<Trade>& trades = run.trades;
  Distinct ids(std::ssize(trades), threads);
  for_blocks(threads, std::ssize(trades), 4096, [&](std::int64_t index) {
    const int i = static_cast<int>(index);
    ids.prefetch(hashes[std::min(index + prefetch_distance, std::ssize(trades) - 1)]);
    const auto is_same = [&](int other) { return hashes[other] == hashes[i] && trades[other].id == trades[i].id; };
    if (const int twin = ids.insert(i, hashes[i], is_same); twin != i) {
      const Trade& earlier = trades[std::min(i, twin)];
      Source::of(run, trades[std::max(i, twin)])
          .refuse(earlier.line > 0 ? fmt::format("its id is a duplicate of that on line {}", earlier.line)
                                   : "its id is a duplicate",
                  "Give each trade an id of its own.");
    }
  });
}

/// Fills the book's deals and facts. Returns, for each trade, one trade that stands for its netting set.
std::shared_ptr<int[]> read_trades(Book& book, const CvaRun& run, const Market& market, const Credits& credits,
                                   int threads) {
  const std::vector<Trade>& trades = run.trades;
  const std::int64_t count = std::ssize(trades);
  const DealMaker maker(run, market);
  const std::hash<std::string_view> hash;
  const std::shared_ptr<std::uint64_t[]> id_hashes = host_array<std::uint64_t>(count);
  Distinct sets(count, threads);
  Distinct schedules(count, threads);
  std::shared_ptr<int[]> leaders = host_array<int>(count);
  // One more than the leader of the set that is named after each counterparty, once that is known.
  std::vector<std::atomic<int>> default_leaders(run.counterparties.size());
  std::array<double, max_currencies> latest{};
  std::mutex notionals_lock;

  for_blocks(threads, count, 1024, [&](std::int64_t index) {
    const int i = static_cast<int>(index);
    const Trade& trade = trades[i];
    const Source source = Source::of(run, trade);
    if (index + prefetch_distance < count) {
      prefetch(trades[index + prefetch_distance]);
    }
    if (trade.id.empty()) {
      source.refuse("it has no id", "Give each trade an id of its own.");
    }
    id_hashes[i] = hash(trade.id);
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
      math::atomic_max(latest[leg.currency], leg.end);
      if ((leg.floats() || has_spans(run)) && !deal.is_option) {
        const std::uint64_t key = math::mix(math::mix(std::bit_cast<std::uint64_t>(leg.start) + leg.per_year) ^
                                            std::bit_cast<std::uint64_t>(leg.end));
        // A listed leg shares its schedule with no other.
        facts.schedules[side] = leg.is_listed ? 2 * i + side : schedules.insert(2 * i + side, key, [&](int other) {
          return schedule_of(book.deals[other / 2].legs[other % 2]) == schedule_of(leg);
        });
      }
    }
    leaders[i] = trade.netting_set.empty() ? default_leaders[counterparty].load(std::memory_order_relaxed) - 1 : -1;
    if (leaders[i] < 0) {
      const std::string& set = netting_set_of(trade);
      leaders[i] = sets.insert(i, hash(set), [&](int other) { return netting_set_of(trades[other]) == set; });
      if (trade.netting_set.empty()) {
        default_leaders[counterparty].store(leaders[i] + 1, std::memory_order_relaxed);
      }
    }
  });
  require_distinct_ids(run, id_hashes.get(), threads);
  book.latest.assign(latest.begin(), latest.begin() + std::ssize(market.currencies));
  return leaders;
}

/// Until now a schedule was known by one of its legs. Returns those legs, by their schedules' new numbers.
std::vector<const Leg*> number_schedules(Book& book, std::int64_t trades, int threads) {
  const std::shared_ptr<int[]> numbers = host_array<int>(2 * trades);
  std::atomic<int> count = 0;
  for_blocks(threads, 2 * trades, 1 << 14, [&](std::int64_t leg) {
    if (book.facts[leg / 2].schedules[leg % 2] == leg) {
      numbers[leg] = count++;
    }
  });
  std::vector<const Leg*> schedules(count);
  for_blocks(threads, 2 * trades, 1 << 14, [&](std::int64_t leg) {
    int& schedule = book.facts[leg / 2].schedules[leg % 2];
    if (schedule == leg) {
      schedules[numbers[leg]] = &book.deals[leg / 2].legs[leg % 2];
    }
    schedule = schedule < 0 ? -1 : numbers[schedule];
  });
  return schedules;
}

/// In the order of their first trades, with proposed ones.
std::vector<NettingSet> gather_sets(Book& book, const std::shared_ptr<int[]>& leaders, std::int64_t trades) {
  const std::shared_ptr<int[]> numbers = host_array<int>(trades);
  std::fill_n(numbers.get(), trades, -1);
  // At first the size of each set, and then where its next member goes.
  std::vector<int> places;
  for (std::int64_t i = 0; i < trades; ++i) {
    int& number = numbers[leaders[i]];
    if (number < 0) {
      number = static_cast<int>(places.size());
      places.push_back(0);
    }
    ++places[number];
  }
  std::vector<NettingSet> all;
  all.reserve(places.size());
  int first = 0;
  for (int& place : places) {
    all.push_back({.first_member = first, .members = place});
    place = std::exchange(first, first + place);
  }
  book.members = host_array<int>(trades);
  for (int i = 0; i < trades; ++i) {
    book.members[places[numbers[leaders[i]]]++] = i;
  }
  return all;
}

void attach_collateral(std::vector<NettingSet>& all, const Book& book, const CvaRun& run) {
  std::unordered_map<std::string_view, NettingSet*> named;
  for (std::size_t i = 0; i < all.size() && !run.collateral.empty(); ++i) {
    named.emplace(netting_set_of(run.trades[book.members[all[i].first_member]]), &all[i]);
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
}

/// Moves each set's proposed trades behind its held ones, and measures those.
void measure_sets(std::vector<NettingSet>& all, std::vector<int>& held_counts, Book& book, const CvaRun& run,
                  int threads) {
  for_blocks(threads, std::ssize(all), 128, [&](std::int64_t i) {
    NettingSet& set = all[i];
    const std::span members = std::span(book.members.get() + set.first_member, set.members);
    const int first = members.front();
    set.counterparty = book.facts[first].counterparty;
    set.bulk = {0, 0, 0, 0, 0, set.collateral == nullptr};
    for (const int trade : members) {
      const TradeFacts& facts = book.facts[trade];
      if (!facts.is_proposed) {
        const Bulk& own = facts.bulk;
        set.bulk = {set.bulk.gross + own.gross,
                    std::max(set.bulk.maturity, own.maturity),
                    set.bulk.floating_legs + own.floating_legs,
                    set.bulk.options + own.options,
                    set.bulk.flows + own.flows,
                    set.bulk.is_linear && own.is_linear};
        ++held_counts[i];
      }
      if (facts.counterparty != set.counterparty) {
        Source::of(run, run.trades[trade])
            .refuse(fmt::format(
                        "it is with {}, and its netting set {} is with {}", io::quoted(run.trades[trade].counterparty),
                        io::quoted(netting_set_of(run.trades[trade])), io::quoted(run.trades[first].counterparty)),
                    "Give each counterparty netting sets of its own.");
      }
    }
    if (held_counts[i] < set.members) {
      std::ranges::stable_partition(members, [&](int trade) { return !book.facts[trade].is_proposed; });
    }
  });
}

/// Fills the book's held sets and proposals.
void separate_proposals(const std::vector<NettingSet>& all, const std::vector<int>& held_counts, Book& book) {
  // A set's first held trade gives its place. That is its first trade, unless a proposed one came before.
  std::vector<std::pair<int, int>> order(all.size());
  for (int i = 0; i < std::ssize(all); ++i) {
    order[i] = {book.members[all[i].first_member], i};
  }
  if (!std::ranges::is_sorted(order)) {
    std::ranges::sort(order);
  }
  book.held.reserve(all.size());
  for (const auto& [first_trade, i] : order) {
    NettingSet set = all[i];
    const int end = set.first_member + std::exchange(set.members, held_counts[i]);
    if (set.members > 0) {
      set.id = static_cast<int>(book.held.size());
      book.held.push_back(set);
    }
    for (int member = set.first_member + set.members; member < end; ++member) {
      Bulk bulk = book.facts[book.members[member]].bulk;
      bulk.gross += set.bulk.gross;
      bulk.maturity = std::max(bulk.maturity, set.bulk.maturity);
      book.proposals.push_back({-1, member, 1, set.counterparty, set.collateral, bulk, set.id});
    }
  }
  int id = static_cast<int>(book.held.size());
  for (NettingSet& proposal : book.proposals) {
    proposal.id = id++;
  }
}

void number_counterparty_rows(Book& book, std::size_t counterparties) {
  std::vector<int> counts(counterparties);
  for (const NettingSet& set : book.held) {
    ++counts[set.counterparty];
  }
  std::vector<int> rows(counterparties, -1);
  for (NettingSet& set : book.held) {
    if (counts[set.counterparty] > 1 && rows[set.counterparty] < 0) {
      rows[set.counterparty] = book.counterparty_rows++;
    }
    set.counterparty_row = rows[set.counterparty];
  }
}

}  // namespace

Book::Book(const CvaRun& run, const Market& market, const Credits& credits, int threads) {
  const std::int64_t count = std::ssize(run.trades);
  const Source source{run, run.sources.trades, 0};
  if (count == 0) {
    source.refuse("there are no trades", "Give at least one.");
  }
  source.within("the number of trades", static_cast<double>(count), 1, max_trades);
  deals = host_array<Deal>(count);
  facts = host_array<TradeFacts>(count);
  std::vector<NettingSet> all = gather_sets(*this, read_trades(*this, run, market, credits, threads), count);
  claims = ClaimKeys(number_schedules(*this, count, threads), market.view(notionals.data()), has_spans(run), threads);
  attach_collateral(all, *this, run);
  std::vector<int> held_counts(all.size());
  measure_sets(all, held_counts, *this, run, threads);
  separate_proposals(all, held_counts, *this);
  number_counterparty_rows(*this, run.counterparties.size());
}

}  // namespace certa::xva
