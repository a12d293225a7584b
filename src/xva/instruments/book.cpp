// Builds the book. On a GPU this takes most of a large run's time, so it is parallel and allocates nothing for a plain
// trade.
//
// Netting sets and schedules are grouped with concurrent hash sets, where the first item to arrive stands for all that
// equal it. Which one that is depends on the threads, so the sets are numbered afterwards in the order of the trades.
//
// netting_set.hpp defines held sets, proposals and a trade's metrics. cash_flow_keys.hpp defines schedules and keys.
#include "xva/instruments/book.hpp"

#include <fmt/core.h>

#include <bit>
#include <mutex>
#include <unordered_map>

#include "io/text/text.hpp"
#include "math/hash.hpp"
#include "xva/instruments/gather_sets.hpp"
#include "xva/instruments/trade_reader.hpp"
#include "xva/table_checks.hpp"

namespace certa::xva {
namespace {

/// Legs that agree in these fields have cash flows with the same keys.
auto schedule_of(const Leg& leg) {
  const bool floats = leg.floats();
  return std::tuple(leg.start, leg.end, leg.periods, leg.per_year, leg.is_dated, leg.rolls_on_month_ends, leg.currency,
                    leg.notional_currency, leg.is_running_period_known, leg.exchanges_notional, floats);
}

/// About the sum of the absolute amounts of a leg's cash flows, in the currency of its notional.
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
  // The flows as large as the notional: two for each floating coupon (cash_flow.hpp), and two for exchanges of it.
  const double flows = leg.floats() ? 2 * (leg.periods - leg.first_unpaid) + 2 : 2;
  return leg.is_listed ? size : size * (flows + std::fabs(leg.rate) * leg.end);
}

double gross_of(const Legs& legs, const MarketView& market) {
  double gross = 0;
  for (const Leg& leg : legs.all()) {
    gross += gross_of(leg, market) * market.economies[leg.notional_currency].spot;
  }
  return gross;
}

TradeMetrics metrics_of(const Legs& legs, const MarketView& market) {
  TradeMetrics metrics{.gross = gross_of(legs, market), .maturity = legs.end()};
  for (const Leg& leg : legs.all()) {
    metrics.floating_legs += leg.floats() ? 1 : 0;
    metrics.flows += (leg.periods - leg.first_unpaid + 1) * (leg.floats() ? 3 : 1) + 1;
    metrics.has_adjoint_sensitivities = metrics.has_adjoint_sensitivities && !leg.resets();
  }
  return metrics;
}

/// Whether the run values trades in spans of time (model/simulated_paths.hpp), and not only on dates. A payment can
/// fall inside a span, so fixed legs then need keys too.
bool has_spans(const CvaRun& run) { return run.simulation.integration == Integration::continuous; }

void require_distinct_ids(const CvaRun& run, const std::uint64_t* hashes, const runtime::Queue& host) {
  const std::vector<Trade>& trades = run.trades;
  ConcurrentHashSet ids(std::ssize(trades), host);
  constexpr std::int64_t ids_per_block = 4096;
  validate_each(host, std::ssize(trades), ids_per_block, [&](std::int64_t index) {
    const int i = static_cast<int>(index);
    ids.prefetch(hashes[std::min(index + prefetch_distance, std::ssize(trades) - 1)]);
    const auto is_same = [&](int other) { return hashes[other] == hashes[i] && trades[other].id == trades[i].id; };
    if (const int duplicate = ids.insert(i, hashes[i], is_same); duplicate != i) {
      const Trade& earlier = trades[std::min(i, duplicate)];
      Source::of(run, trades[std::max(i, duplicate)])
          .refuse(earlier.line > 0 ? fmt::format("its id is a duplicate of that on line {}", earlier.line)
                                   : "its id is a duplicate",
                  "Give each trade an id of its own.");
    }
  });
}

/// Fills in a book's legs, options and details. Several threads may read trades at once.
class BookFiller {
 public:
  BookFiller(Book& book, const TradeContext& context, const Credits& credits, const runtime::Queue& host)
      : book_(book),
        context_(context),
        trades_(context.run.trades),
        credits_(credits),
        sets_(std::ssize(trades_), host),
        schedules_(std::ssize(trades_), host),
        default_sets_(context.run.counterparties.size()) {}

  /// Returns the trade that stands for this one's netting set.
  int read(int index) {
    const Trade& trade = trades_[index];
    const int counterparty = find_counterparty(trade);
    book_.details[index] = {.metrics = {}, .counterparty = counterparty, .option = -1, .is_proposed = trade.proposed};
    std::fill_n(&book_.schedules[2 * index], 2, -1);
    std::vector<double> notionals;
    std::visit([&](const auto& instrument) { add(index, instrument, notionals); },
               read_instrument(context_, trade, notionals));
    return find_set(index, counterparty);
  }

  const std::array<double, max_currencies>& last_flow_times() const { return last_flow_times_; }

 private:
  int find_counterparty(const Trade& trade) const {
    const int counterparty = credits_.find(trade.counterparty);
    if (counterparty < 0) {
      const std::string& table = context_.run.sources.counterparties;
      Source::of(context_.run, trade)
          .refuse(fmt::format("its counterparty {} is missing", io::quoted(trade.counterparty)),
                  fmt::format("Add it to {}.", table.empty() ? "the counterparties" : table));
    }
    return counterparty;
  }

  void add(int index, const LinearInstrument auto& instrument, const std::vector<double>& notionals) {
    // The legs are built in the book's memory, which saves a copy of each trade.
    Legs& legs = *new (&book_.legs[index]) Legs(instrument.lower());
    book_.details[index].metrics = metrics_of(legs, context_.market.view(notionals.data()));
    adopt(legs, notionals);
    find_schedules(index);
  }

  template <class Option>
    requires(!LinearInstrument<Option>)
  void add(int index, Option option, const std::vector<double>& notionals) {
    TradeDetails& details = book_.details[index];
    details.metrics = {.gross = gross_of(option.underlying, context_.market.view(notionals.data())),
                       .maturity = option.maturity(),
                       .options = 1,
                       .has_adjoint_sensitivities = false};
    adopt(option.underlying, notionals);
    book_.legs[index] = {};
    std::vector<OptionInstrument>& options = book_.options[index / Book::trades_per_block];
    details.option = static_cast<std::int16_t>(options.size());
    options.emplace_back(option);
  }

  /// Appends a trade's notionals to the book's, points its legs at them there, and records when the legs end.
  void adopt(Legs& legs, const std::vector<double>& notionals) {
    if (!notionals.empty()) {
      const std::scoped_lock lock(notionals_lock_);
      for (Leg& leg : legs.all()) {
        leg.notionals += static_cast<int>(book_.notionals.size());
      }
      book_.notionals.insert(book_.notionals.end(), notionals.begin(), notionals.end());
    }
    for (const Leg& leg : legs.all()) {
      math::atomic_max(last_flow_times_[leg.currency], leg.end);
    }
  }

  /// Gives each of a trade's legs the leg that stands for its schedule. A leg's number is 2 * trade + side.
  void find_schedules(int index) {
    for (int side = 0; side < book_.legs[index].count; ++side) {
      const Leg& leg = book_.legs[index].items[side];
      if (!leg.floats() && !has_spans(context_.run)) {
        continue;
      }
      const int number = 2 * index + side;
      const std::uint64_t hash = math::mix(math::mix(std::bit_cast<std::uint64_t>(leg.start) + leg.per_year) ^
                                           std::bit_cast<std::uint64_t>(leg.end));
      const auto is_same = [&](int other) {
        return schedule_of(book_.legs[other / 2].items[other % 2]) == schedule_of(leg);
      };
      // A listed leg shares its schedule with no other.
      book_.schedules[number] = leg.is_listed ? number : schedules_.insert(number, hash, is_same);
    }
  }

  /// Returns the trade that stands for this one's netting set. A trade that names no set is in its counterparty's
  /// default set.
  int find_set(int index, int counterparty) {
    const Trade& trade = trades_[index];
    const bool is_default = trade.netting_set.empty();
    if (const int known = is_default ? default_sets_[counterparty].load(std::memory_order_relaxed) : 0; known > 0) {
      return known - 1;
    }
    const std::string& set = netting_set_of(trade);
    const int representative = sets_.insert(index, std::hash<std::string_view>()(set),
                                            [&](int other) { return netting_set_of(trades_[other]) == set; });
    if (is_default) {
      default_sets_[counterparty].store(representative + 1, std::memory_order_relaxed);
    }
    return representative;
  }

  Book& book_;
  const TradeContext context_;
  const std::vector<Trade>& trades_;
  const Credits& credits_;
  ConcurrentHashSet sets_, schedules_;
  /// For each counterparty, one more than the trade that stands for the set of the counterparty's own name, or 0 until
  /// that is known. It saves most trades a look-up.
  std::vector<std::atomic<int>> default_sets_;
  alignas(cache_line_bytes) std::array<double, max_currencies> last_flow_times_{};
  std::mutex notionals_lock_;
};

/// Returns, for each trade, the trade that stands for its netting set.
std::shared_ptr<int[]> read_trades(Book& book, const TradeContext& context, const Credits& credits,
                                   const runtime::Queue& host) {
  const std::vector<Trade>& trades = context.run.trades;
  const std::int64_t count = std::ssize(trades);
  const std::shared_ptr<std::uint64_t[]> id_hashes = host_array<std::uint64_t>(count);
  std::shared_ptr<int[]> representatives = host_array<int>(count);
  BookFiller filler(book, context, credits, host);
  TableChecksum checksum(host);
  validate_each(host, count, Book::trades_per_block, [&](std::int64_t i) {
    if (i + prefetch_distance < count) {
      prefetch(trades[i + prefetch_distance]);
      prefetch(book.legs[i + prefetch_distance]);
    }
    if (trades[i].id.empty()) {
      Source::of(context.run, trades[i]).refuse("it has no id", "Give each trade an id of its own.");
    }
    id_hashes[i] = std::hash<std::string_view>()(trades[i].id);
    representatives[i] = filler.read(static_cast<int>(i));
    if (const std::int64_t end = i + 1; end % Book::trades_per_block == 0 || end == count) {
      const std::int64_t begin = i - i % Book::trades_per_block;
      checksum.add(book.legs.get(), begin, end);
      checksum.add(book.details.get(), begin, end);
      checksum.add(book.schedules.get(), 2 * begin, 2 * end);
      checksum.add(representatives.get(), begin, end);
    }
  });
  checksum.verify(std::span(book.legs.get(), count), std::span(book.details.get(), count),
                  std::span(book.schedules.get(), 2 * count), std::span(representatives.get(), count));
  require_distinct_ids(context.run, id_hashes.get(), host);
  book.last_flow_times.assign(filler.last_flow_times().begin(),
                              filler.last_flow_times().begin() + std::ssize(context.market.currencies));
  return representatives;
}

/// Replaces the legs that stand for the schedules by consecutive numbers. Returns those legs, by the new numbers.
std::vector<const Leg*> number_schedules(Book& book, std::int64_t trades, const runtime::Queue& host) {
  constexpr std::int64_t leg_cost = 4;
  const std::shared_ptr<int[]> numbers = host_array<int>(2 * trades);
  std::atomic<int> count = 0;
  host.for_each(2 * trades, leg_cost, [&](std::int64_t leg) {
    if (book.schedules[leg] == leg) {
      numbers[leg] = count++;
    }
  });
  std::vector<const Leg*> schedules(count);
  host.for_each(2 * trades, leg_cost, [&](std::int64_t leg) {
    int& schedule = book.schedules[leg];
    if (schedule == leg) {
      host.require_that(numbers[leg] >= 0 && numbers[leg] < count, changed_table);
      schedules[numbers[leg]] = &book.legs[leg / 2].items[leg % 2];
    }
    schedule = schedule < 0 ? -1 : numbers[schedule];
  });
  require_in_range(std::span(book.schedules.get(), 2 * trades), -1, count, host);
  host.require_that(std::ranges::count(schedules, nullptr) == 0, changed_table);
  return schedules;
}

/// Validates each collateral agreement, and gives it to the netting set that it names.
void attach_collateral(std::vector<NettingSet>& sets, const Book& book, const CvaRun& run, const runtime::Queue& host) {
  if (run.collateral.empty()) {
    return;
  }
  std::unordered_map<std::string_view, NettingSet*> named;
  for (NettingSet& set : sets) {
    host.throw_if_cancelled();
    named.emplace(netting_set_of(run.trades[book.members[set.first_member]]), &set);
  }
  for (const Collateral& terms : run.collateral) {
    host.throw_if_cancelled();
    const Source source{.run = run,
                        .file = run.sources.collateral,
                        .line = terms.line,
                        .kind = "netting set",
                        .name = terms.netting_set};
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

/// Moves each set's proposed trades behind its held ones, and counts and measures the held ones.
void measure_sets(std::vector<NettingSet>& sets, std::vector<int>& held_counts, Book& book, const CvaRun& run,
                  const runtime::Queue& host) {
  constexpr std::int64_t sets_per_block = 128;
  validate_each(host, std::ssize(sets), sets_per_block, [&](std::int64_t i) {
    NettingSet& set = sets[i];
    const std::span members = std::span(book.members.get() + set.first_member, set.member_count);
    const NettingSet& last = sets[std::min((i / sets_per_block + 1) * sets_per_block, std::ssize(sets)) - 1];
    const int block_end = last.first_member + last.member_count;
    const int first = members.front();
    set.counterparty = book.details[first].counterparty;
    set.metrics = {.has_adjoint_sensitivities = set.collateral == nullptr};
    for (int member = set.first_member; member < set.first_member + set.member_count; ++member) {
      // Another thread may be reordering the members past this block's last set.
      if (member + scattered_prefetch_distance < block_end) {
        prefetch(book.details[book.members[member + scattered_prefetch_distance]]);
      }
      const int trade = book.members[member];
      const TradeDetails& details = book.details[trade];
      if (!details.is_proposed) {
        set.metrics.add(details.metrics);
        ++held_counts[i];
      }
      if (details.counterparty != set.counterparty) {
        Source::of(run, run.trades[trade])
            .refuse(fmt::format(
                        "it is with {}, and its netting set {} is with {}", io::quoted(run.trades[trade].counterparty),
                        io::quoted(netting_set_of(run.trades[trade])), io::quoted(run.trades[first].counterparty)),
                    "Give each counterparty netting sets of its own.");
      }
    }
    if (held_counts[i] < set.member_count) {
      std::ranges::stable_partition(members, [&](int trade) { return !book.details[trade].is_proposed; });
    }
  });
}

/// Fills the book's held sets and proposals.
void separate_proposals(const std::vector<NettingSet>& sets, const std::vector<int>& held_counts, Book& book) {
  // A set's first held trade gives its place. That is its first trade, unless a proposed one came before.
  std::vector<std::pair<int, int>> order(sets.size());
  for (int i = 0; i < std::ssize(sets); ++i) {
    order[i] = {book.members[sets[i].first_member], i};
  }
  if (!std::ranges::is_sorted(order)) {
    std::ranges::sort(order);
  }
  book.held.reserve(sets.size());
  for (const auto& [first_trade, i] : order) {
    NettingSet set = sets[i];
    const int end = set.first_member + set.member_count;
    set.member_count = held_counts[i];
    if (set.member_count > 0) {
      set.id = static_cast<int>(book.held.size());
      book.held.push_back(set);
    }
    for (int member = set.first_member + set.member_count; member < end; ++member) {
      TradeMetrics metrics = book.details[book.members[member]].metrics;
      metrics.gross += set.metrics.gross;
      metrics.maturity = std::max(metrics.maturity, set.metrics.maturity);
      book.proposals.push_back({.first_member = member,
                                .member_count = 1,
                                .counterparty = set.counterparty,
                                .collateral = set.collateral,
                                .metrics = metrics,
                                .base = set.id});
    }
  }
  int id = static_cast<int>(book.held.size());
  for (NettingSet& proposal : book.proposals) {
    proposal.id = id++;
  }
}

/// Numbers the counterparties that have several held sets, whose PFE needs a sum over those sets.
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

Book::Book(const CvaRun& run, const Market& market, const Credits& credits, const runtime::Queue& host) {
  const std::int64_t count = std::ssize(run.trades);
  const Source source{.run = run, .file = run.sources.trades, .line = 0};
  if (count == 0) {
    source.refuse("there are no trades", "Give at least one.");
  }
  source.within("the number of trades", static_cast<double>(count), 1, max_trades);
  legs = host_array<Legs>(count);
  details = host_array<TradeDetails>(count);
  schedules = host_array<int>(2 * count);
  options.resize((count + trades_per_block - 1) / trades_per_block);

  const Fixings fixings(run, host);
  const TradeContext context{.run = run, .market = market, .fixings = fixings};
  const std::shared_ptr<int[]> representatives = read_trades(*this, context, credits, host);
  members = host_array<int>(count);
  std::vector<NettingSet> sets = gather_sets({representatives.get(), run.trades.size()}, members.get(), host);
  cash_flows = CashFlowKeys(number_schedules(*this, count, host), market.view(notionals.data()), has_spans(run), host);
  attach_collateral(sets, *this, run, host);
  std::vector<int> held_counts(sets.size());
  measure_sets(sets, held_counts, *this, run, host);
  require_in_range(std::span(members.get(), count), 0, count, host);
  separate_proposals(sets, held_counts, *this);
  number_counterparty_rows(*this, run.counterparties.size());
}

}  // namespace certa::xva
