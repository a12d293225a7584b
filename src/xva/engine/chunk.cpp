// Builds a Chunk on the host. It describes the netting sets for the kernels, lists their trades and options, and
// decides which sparse columns each time bucket has. exposure/basis_expansion.hpp defines the terms.
#include "xva/engine/chunk.hpp"

#include <mutex>

#include "xva/engine/valuation.hpp"
#include "xva/model/options.hpp"
#include "xva/table_checks.hpp"

namespace certa::xva {
namespace {

/// The part of a bucket in which paths are valued from `begin` to before `end`. The cast rounds down, so the margins of
/// -1 and 2 leave at least one unit to spare on each side.
BucketWindow window_of(const TimeBucket& bucket, double begin, double end) {
  const auto units = [&](double time, double margin) {
    return static_cast<std::uint16_t>(std::clamp<double>(
        (time - bucket.begin) / bucket.length * BucketWindow::whole + margin, 0, BucketWindow::whole));
  };
  return {.from = bucket.first >= begin ? std::uint16_t{0} : units(begin, -1),
          .to = bucket.last < end ? std::uint16_t{BucketWindow::whole} : units(end, 2)};
}

}  // namespace

Chunk::Chunk(const RunInputs& run_inputs, const ExposureGrid& exposure_grid, const Market& valuation_market,
             std::span<const NettingSet> netting_sets)
    : inputs(run_inputs),
      grid(exposure_grid),
      sets(netting_sets),
      market(valuation_market.view(run_inputs.book.notionals.data(), exposure_grid.model.horizon())),
      set_count(static_cast<int>(netting_sets.size())),
      simulation_grid(exposure_grid.simulation_grid) {
  describe_sets();
  list_members();
  const double end = last_end_of(sets);
  timelines.reserve(2);
  timelines.emplace_back(inputs, grid, market, grid.buckets(end, 0), end);
  // With collateral, each valuation has a margin call one margin period of risk earlier. A call on a date needs a node
  // of the simulation grid, and takes that node's time.
  if (const int days = sets.front().margin_period(); days >= 0) {
    std::vector<TimeBucket> calls = grid.buckets(end, days / days_per_year);
    if (!grid.has_spans()) {
      for (TimeBucket& call : calls) {
        call.node = simulation_grid.add(call.first);
        call.begin = simulation_grid.time(call.node);
        call.first = call.begin;
        call.last = call.begin;
      }
    }
    timelines.emplace_back(inputs, grid, market, std::move(calls), end);
  }
  add_options();
  const std::vector<CashFlowKey> keys = find_cash_flows();
  for (Timeline& timeline : std::span(timelines).first(simulated_timelines().size())) {
    add_columns(timeline, keys);
  }
  simulation_grid.finish(inputs.host);
}

void Chunk::describe_sets() {
  // The sets that pad the chunk have no weights, but the kernels look up their hazard curve, so it must be a valid one.
  const std::size_t unit = set_count >= min_sets_for_tensor_cores ? sets_per_tensor_block : group_size;
  const std::size_t padded_sets = (sets.size() + unit - 1) / unit * unit;
  term_memory_ = host_array<NettingSetTerms>(static_cast<std::int64_t>(padded_sets));
  terms = {term_memory_.get(), padded_sets};
  NettingSetTerms padding{};
  padding.hazard = inputs.credits.bank_curve();
  std::ranges::fill(terms.subspan(sets.size()), padding);

  std::vector<Offsets> offsets(sets.size());
  for (int set = 0; set < set_count; ++set) {
    offsets[set] = {.set = set, .member = member_count, .credit = credit_pillars};
    member_count += sets[set].member_count;
    credit_pillars += inputs.credits.curve(sets[set].counterparty).count;
  }
  // A value on a path may exceed the set's gross size today, so the sums get this much room.
  constexpr double headroom = 4;
  const Collateral none;
  constexpr std::int64_t set_cost = 256;
  const auto describe = [&](std::int64_t i) {
    const NettingSet& set = sets[i];
    const Collateral& collateral = set.collateral != nullptr ? *set.collateral : none;
    const MarginTerms margin{.threshold_receive = collateral.threshold_receive,
                             .threshold_pay = collateral.threshold_pay,
                             .minimum_transfer = collateral.minimum_transfer,
                             .independent_amount = collateral.independent_amount,
                             .opening_balance = collateral.opening_balance.value_or(0),
                             .end = set.metrics.maturity,
                             .has_opening_balance = collateral.opening_balance.has_value()};
    const double gross = set.metrics.gross + std::fabs(margin.independent_amount) + std::fabs(margin.opening_balance);
    terms[i] = {.first_member = static_cast<int>(offsets[i].member),
                .member_count = set.member_count,
                .base_distance = set.base_distance,
                .is_held = set.id >= 0 && set.id < std::ssize(inputs.book.held),
                .counterparty_row = set.counterparty_row,
                .gross = gross,
                .weights = PreRounding::for_sums_up_to(headroom * gross),
                .exposures = PreRounding::for_sums_up_to(headroom * gross * static_cast<double>(grid.plan.points)),
                .maturity = set.metrics.maturity,
                .loss = 1 - inputs.run.counterparties[set.counterparty].credit.recovery,
                .hazard = inputs.credits.curve(set.counterparty),
                .first_credit = static_cast<int>(offsets[i].credit),
                .margin = margin};
  };
  TableChecksum checksum(inputs.host);
  inputs.host.for_ranges(set_count, set_cost, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      describe(i);
    }
    checksum.add(terms.data(), begin, end);
  });
  checksum.verify(terms.first(set_count));
}

void Chunk::list_members() {
  const Book& book = inputs.book;
  members = host_array<Member>(member_count);
  std::mutex lock;
  constexpr std::int64_t member_cost = 16;
  // It returns the number of the next set's first member.
  const auto list = [&](std::int64_t set) {
    int member = terms[set].first_member;
    for (const int trade : book.members_of(sets[set])) {
      if (sets[set].metrics.options > 0 && book.details[trade].option >= 0) {
        const std::scoped_lock held(lock);
        option_members_.push_back(member);
      }
      members[member++] = {.trade = trade, .set = static_cast<int>(set), .option = -1};
    }
    return member;
  };
  TableChecksum checksum(inputs.host);
  inputs.host.for_ranges(set_count, member_cost * member_count / set_count, [&](std::int64_t begin, std::int64_t end) {
    int end_member = 0;
    for (std::int64_t set = begin; set < end; ++set) {
      end_member = list(set);
    }
    checksum.add(members.get(), terms[begin].first_member, end_member);
  });
  checksum.verify(std::span(members.get(), member_count));
  std::ranges::sort(option_members_);
}

std::vector<bool> Chunk::find_schedules() const {
  const Book& book = inputs.book;
  constexpr std::int64_t min_members_per_thread = 4096;
  const Partition partition(inputs.host, member_count, min_members_per_thread);
  std::vector<bool> is_used(book.cash_flows.schedules());
  std::mutex lock;
  inputs.host.parallel_for(partition.parts(), [&](std::int64_t part) {
    std::vector<bool> is_met(is_used.size());
    std::vector<int> met;
    // Most books have few schedules, and once all of them have been met no more trades need be looked up.
    const std::int64_t end = partition.first_of(part + 1);
    for (std::int64_t member = partition.first_of(part); member < end && met.size() < is_met.size(); ++member) {
      prefetch(book.schedules[2 * members[std::min(member + scattered_prefetch_distance, end - 1)].trade]);
      for (const int schedule : std::span(&book.schedules[2 * members[member].trade], 2)) {
        if (schedule >= 0 && !is_met[schedule]) {
          is_met[schedule] = true;
          met.push_back(schedule);
        }
      }
    }
    const std::scoped_lock held(lock);
    for (const int schedule : met) {
      is_used[schedule] = true;
    }
  });
  return is_used;
}

std::vector<CashFlowKey> Chunk::find_cash_flows() const {
  const CashFlowKeys& book_keys = inputs.book.cash_flows;
  const std::vector<bool> uses_schedule = find_schedules();
  if (std::ranges::all_of(uses_schedule, std::identity())) {
    return book_keys.all();
  }
  std::vector<std::atomic<bool>> is_used(book_keys.all().size());
  constexpr std::int64_t schedule_cost = 64;
  inputs.host.for_each(book_keys.schedules(), schedule_cost, [&](std::int64_t schedule) {
    if (!uses_schedule[schedule]) {
      return;
    }
    for (const int key : book_keys.of_schedule(schedule)) {
      if (!is_used[key].load(std::memory_order_relaxed)) {
        is_used[key].store(true, std::memory_order_relaxed);
      }
    }
  });
  std::vector<CashFlowKey> keys;
  for (std::size_t key = 0; key < is_used.size(); ++key) {
    if (is_used[key]) {
      keys.push_back(book_keys.all()[key]);
    }
  }
  return keys;
}

void Chunk::add_options() {
  for (const int member : option_members_) {
    inputs.host.throw_if_cancelled();
    EuropeanOption option =
        std::visit([&](const auto& instrument) { return lower_option(instrument, market, cash_flows); },
                   inputs.book.option_of(members[member].trade));
    // An option that outlives its expiry needs each path's state at the swap's fixings, and at its exercise.
    if (option.end > option.expiry) {
      for (PathCashFlow& cash_flow : std::span(cash_flows).subspan(option.first_cash_flow)) {
        cash_flow.node = cash_flow.flow.rolls() ? simulation_grid.add(cash_flow.flow.time) : 0;
      }
      option.node = simulation_grid.add(option.expiry);
    }
    members[member].option = static_cast<int>(options.size());
    options.push_back(option);
  }
  constexpr std::int64_t options_per_block = 16;
  validate_each(inputs.host, std::ssize(options), options_per_block, [&](std::int64_t i) {
    if (!fit_to_model(grid.model, market, options[i], cash_flows.data())) {
      Source::of(inputs.run, inputs.run.trades[members[option_members_[i]].trade])
          .refuse("its swap is worth exercising in several separate ranges of rates", "Check its notionals and rates.",
                  ErrorCode::unsupported);
    }
  });
}

void Chunk::add_columns(Timeline& timeline, const std::vector<CashFlowKey>& keys) {
  using Kind = SparseColumn::Kind;
  constexpr BucketWindow whole{.from = 0, .to = BucketWindow::whole};
  const BasisExpansion expansion = timeline.expansion();
  std::vector<std::vector<SparseColumn>> by_bucket(expansion.bucket_count);
  for (const CashFlowKey& key : keys) {
    const auto [first, end] = expansion.buckets_with_column(key);
    if (first == end) {
      continue;
    }
    if (timeline.keys.size() % 1024 == 0) {
      inputs.host.throw_if_cancelled();
    }
    const CashFlow flow = key.flow();
    const double bond_end = expansion.clock.bond_end(flow);
    for (int bucket = first; bucket < end; ++bucket) {
      const BucketWindow window = flow.rolls()
                                      ? window_of(expansion.bucket_at(bucket), bond_end, flow.until - time_tolerance)
                                      : window_of(expansion.bucket_at(bucket), 0, bond_end);
      by_bucket[bucket].push_back({.kind = Kind::cash_flow,
                                   .bucket = bucket,
                                   .key = static_cast<int>(timeline.keys.size()),
                                   .index = static_cast<int>(cash_flows.size()),
                                   .set = -1,
                                   .window = window});
    }
    timeline.keys.push_back(key);
    cash_flows.push_back(cash_flow_of(market, flow, key.rolled_currency));
    cash_flows.back().node = flow.rolls() ? simulation_grid.add(flow.time) : 0;
  }
  const int first_option_key = static_cast<int>(timeline.keys.size());
  for (int option = 0; option < std::ssize(options); ++option) {
    const int set = members[option_members_[option]].set;
    for (int bucket = 0;
         bucket < expansion.bucket_count && expansion.bucket_at(bucket).first < options[option].end - time_tolerance;
         ++bucket) {
      by_bucket[bucket].push_back({.kind = Kind::option,
                                   .bucket = bucket,
                                   .key = first_option_key + option,
                                   .index = option,
                                   .set = set,
                                   .window = whole});
    }
  }
  // A base gets a column in each bucket when its first proposal is met.
  const int first_base_key = first_option_key + static_cast<int>(options.size());
  for (int set = 1; set < set_count; ++set) {
    if (terms[set].base_distance != 1) {
      continue;
    }
    for (int bucket = 0; bucket < expansion.bucket_count; ++bucket) {
      by_bucket[bucket].push_back({.kind = Kind::base,
                                   .bucket = bucket,
                                   .key = first_base_key + set,
                                   .index = 0,
                                   .set = set - 1,
                                   .window = whole});
    }
  }
  for (const std::vector<SparseColumn>& columns : by_bucket) {
    timeline.first_columns.push_back(static_cast<int>(timeline.sparse.size()));
    for (const SparseColumn& column : columns) {
      if (column.kind == Kind::base) {
        timeline.base_columns.push_back(static_cast<int>(timeline.sparse.size()));
      }
      timeline.sparse.push_back(column);
    }
  }
  timeline.first_columns.push_back(static_cast<int>(timeline.sparse.size()));
}

std::int64_t Chunk::table_bytes() const {
  return std::ssize(terms) * std::max(std::ssize(timelines.front().keys), std::ssize(timelines.back().keys)) *
         CashFlowTable::bytes_per_place;
}

}  // namespace certa::xva
