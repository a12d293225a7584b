#include "xva/chunk.hpp"

#include "xva/deal.hpp"
#include "xva/inputs.hpp"
#include "xva/options.hpp"
#include "xva/tensor_tasks.hpp"

namespace certa::xva {
namespace {

/// The part of a stage in which paths are valued from `begin` to before `end`, rounded outwards.
Window window_of(const Stage& stage, double begin, double end) {
  const auto units = [&](double time, double margin) {
    return static_cast<std::uint16_t>(
        std::clamp<double>((time - stage.begin) / stage.length * Window::whole + margin, 0, Window::whole));
  };
  return {stage.first >= begin ? std::uint16_t{0} : units(begin, -1),
          stage.last < end ? std::uint16_t{Window::whole} : units(end, 2)};
}

}  // namespace

Chunk::Chunk(const Setting& shared, const TimeGrid& own_grid, const Market& own_market,
             std::span<const NettingSet> own_sets)
    : setting(shared),
      grid(own_grid),
      sets(own_sets),
      market(own_market.view(shared.book.notionals.data(), own_grid.model.horizon())),
      set_count(static_cast<int>(own_sets.size())),
      lattice(own_grid.lattice),
      uses_schedule_(shared.book.claims.schedules()) {
  describe_sets();
  list_members();
  const double end = last_end_of(sets);
  timelines.reserve(2);
  timelines.emplace_back(setting, grid, market, grid.stages(end, 0), end);
  if (const int days = sets.front().margin_period(); days >= 0) {
    std::vector<Stage> calls = grid.stages(end, days / days_per_year);
    for (Stage& call : calls) {
      if (!grid.has_spans()) {
        call.node = lattice.add(call.first);
        call.begin = call.first = call.last = lattice.time(call.node);
      }
    }
    timelines.emplace_back(setting, grid, market, std::move(calls), end);
  }
  add_choices();
  const std::vector<ClaimKey> keys = find_claims();
  for (Timeline& timeline : std::span(timelines).first(simulated_timelines().size())) {
    add_columns(timeline, keys);
  }
  lattice.finish(setting.threads);
}

void Chunk::describe_sets() {
  terms.reserve(sets.size() + TensorProduct::block_sets);
  const Collateral none;
  for (const NettingSet& set : sets) {
    const Collateral& collateral = set.collateral != nullptr ? *set.collateral : none;
    const Margin margin{collateral.threshold_receive,
                        collateral.threshold_pay,
                        collateral.minimum_transfer,
                        collateral.independent_amount,
                        collateral.opening_balance.value_or(0),
                        set.bulk.maturity,
                        collateral.opening_balance.has_value()};
    const double gross = set.bulk.gross + std::fabs(margin.independent_amount) + std::fabs(margin.opening_balance);
    const Curve hazard = setting.credits.curve(set.counterparty);
    terms.push_back({.first_member = member_count,
                     .members = set.members,
                     .base_distance = set.base_distance,
                     .is_held = set.id >= 0 && set.id < std::ssize(setting.book.held),
                     .counterparty_row = set.counterparty_row,
                     .gross = gross,
                     .weights = Rounder::for_sums_up_to(4 * gross),
                     .exposures = Rounder::for_sums_up_to(4 * gross * static_cast<double>(grid.plan.points)),
                     .maturity = set.bulk.maturity,
                     .loss = 1 - setting.run.counterparties[set.counterparty].credit.recovery,
                     .hazard = hazard,
                     .first_credit = credit_pillars,
                     .margin = margin});
    member_count += set.members;
    credit_pillars += hazard.count;
  }
  // Padding has no weights, but its survival curve is looked up like any other.
  SetTerms padding{};
  padding.hazard = setting.credits.bank_curve();
  const std::size_t unit = set_count >= TensorProduct::fewest_sets ? TensorProduct::block_sets : group_size;
  terms.resize((sets.size() + unit - 1) / unit * unit, padding);
}

void Chunk::list_members() {
  const Book& book = setting.book;
  members = host_array<Member>(member_count);
  std::mutex lock;
  for_blocks(setting.threads, set_count, 128, [&](std::int64_t set) {
    int member = terms[set].first_member;
    for (const int trade : book.members_of(sets[set])) {
      const TradeFacts& facts = book.facts[trade];
      for (const int schedule : facts.schedules) {
        if (schedule >= 0 && !uses_schedule_[schedule].load(std::memory_order_relaxed)) {
          uses_schedule_[schedule].store(true, std::memory_order_relaxed);
        }
      }
      if (facts.is_option) {
        const std::scoped_lock held(lock);
        choice_members_.push_back(member);
      }
      members[member++] = {trade, static_cast<int>(set), -1};
    }
  });
  std::ranges::sort(choice_members_);
}

std::vector<ClaimKey> Chunk::find_claims() const {
  const ClaimKeys& book = setting.book.claims;
  if (std::ranges::all_of(uses_schedule_, std::identity())) {
    return book.all();
  }
  std::vector<std::atomic<bool>> is_used(book.all().size());
  for_blocks(setting.threads, book.schedules(), 1024, [&](std::int64_t schedule) {
    for (const int key : uses_schedule_[schedule] ? book.of_schedule(schedule) : std::span<const int>()) {
      if (!is_used[key].load(std::memory_order_relaxed)) {
        is_used[key].store(true, std::memory_order_relaxed);
      }
    }
  });
  std::vector<ClaimKey> keys;
  for (std::size_t key = 0; key < is_used.size(); ++key) {
    if (is_used[key]) {
      keys.push_back(book.all()[key]);
    }
  }
  return keys;
}

void Chunk::add_choices() {
  for (const int member : choice_members_) {
    const int index = members[member].deal;
    const Trade& trade = setting.run.trades[index];
    const bool is_swaption = trade.type != TradeType::fx_option;
    const double end = setting.book.facts[index].bulk.maturity;
    const double expiry = is_swaption ? expiry_of(setting.run, trade) : end;
    const int first = static_cast<int>(claims.size());
    append_claims(claims, market, setting.book.deals[index]);
    for (Claim& claim : std::span(claims).subspan(first)) {
      claim.node = claim.flow.rolls() && end > expiry ? lattice.add(claim.flow.time) : 0;
    }
    if (!is_swaption && claims[first].flow.value < 0) {
      std::swap(claims[first], claims[first + 1]);
    }
    members[member].choice = static_cast<int>(choices.size());
    choices.push_back({.first_claim = first,
                       .claims = static_cast<int>(claims.size()) - first,
                       .position = trade.direction == Direction::bought ? 1.0 : -1.0,
                       .expiry = expiry,
                       .end = end,
                       .is_swaption = is_swaption,
                       .node = end > expiry ? lattice.add(expiry) : 0});
  }
  for_blocks(setting.threads, std::ssize(choices), 16, [&](std::int64_t i) {
    Choice& choice = choices[i];
    set_underlying(grid.model, choice, claims.data());
    if (choice.is_swaption && !find_boundary(market, choice, claims.data())) {
      Source::of(setting.run, setting.run.trades[members[choice_members_[i]].deal])
          .refuse("its swap is worth exercising in several separate ranges of rates", "Check its notionals and rates.",
                  ErrorCode::unsupported);
    }
  });
}

void Chunk::add_columns(Timeline& timeline, const std::vector<ClaimKey>& keys) {
  using Kind = SparseColumn::Kind;
  constexpr Window whole{0, Window::whole};
  const Sheet sheet = timeline.sheet();
  std::vector<std::vector<SparseColumn>> by_stage(sheet.stages);
  for (const ClaimKey& key : keys) {
    const auto [first, end] = sheet.stages_with_column(key);
    if (first == end) {
      continue;
    }
    const Flow flow = key.flow();
    const double bond_end = sheet.clock.bond_end(flow);
    for (int stage = first; stage < end; ++stage) {
      const Stage& own = sheet.stage_at(stage);
      by_stage[stage].push_back(
          {Kind::claim, stage, static_cast<int>(timeline.keys.size()), static_cast<int>(claims.size()), -1,
           flow.rolls() ? window_of(own, bond_end, flow.until - tie) : window_of(own, 0, bond_end)});
    }
    timeline.keys.push_back(key);
    claims.push_back(claim_of(market, flow, key.rolled_currency));
    claims.back().node = flow.rolls() ? lattice.add(flow.time) : 0;
  }
  int key = static_cast<int>(timeline.keys.size());
  for (int choice = 0; choice < std::ssize(choices); ++choice, ++key) {
    for (int stage = 0; stage < sheet.stages && sheet.stage_at(stage).first < choices[choice].end - tie; ++stage) {
      by_stage[stage].push_back({Kind::option, stage, key, choice, members[choice_members_[choice]].set, whole});
    }
  }
  for (int set = 1; set < set_count; ++set) {
    for (int stage = 0; stage < sheet.stages && terms[set].base_distance == 1; ++stage) {
      by_stage[stage].push_back({Kind::base, stage, key + set, 0, set - 1, whole});
    }
  }
  for (const std::vector<SparseColumn>& columns : by_stage) {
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
         static_cast<std::int64_t>(sizeof(double) + sizeof(bool));
}

}  // namespace certa::xva
