#include "cva/chunk.hpp"

#include <unordered_set>

#include "core/hash.hpp"
#include "cva/deal.hpp"
#include "cva/inputs.hpp"
#include "cva/options.hpp"
#include "cva/product.hpp"

namespace certa::xva {
namespace {

struct PeriodHash {
  std::size_t operator()(const Period& period) const {
    return core::mix(std::bit_cast<std::uint64_t>(period.start) * 31 + std::bit_cast<std::uint64_t>(period.end) +
                     period.currency);
  }
};

/// Those that span a stage, in order.
std::vector<Period> periods_of(const std::vector<const Leg*>& schedules, const Sheet& sheet, const MarketView& market,
                               int threads) {
  std::vector<std::unordered_set<Period, PeriodHash>> found(std::min<std::size_t>(threads, schedules.size() / 64 + 1));
  core::parallel_for(threads, std::ssize(found), [&](std::int64_t part) {
    for (std::size_t i = part; i < schedules.size(); i += found.size()) {
      const Leg& leg = *schedules[i];
      const auto note = [&](const Flow& flow) {
        if (const Sheet::Life life = sheet.life_of(flow); life.first < life.end) {
          found[part].insert(Period::of(flow, leg, life));
        }
      };
      if (leg.is_listed) {
        for_each_flow(market, leg, note);
        continue;
      }
      const int first = leg.first_live + (leg.is_running_period_known ? 1 : 0);
      Flow flow{1, 0, period_start(leg, market.today, first), leg.notional_currency};
      for (int period = first; period < leg.periods && flow.until < sheet.time(sheet.stages - 1); ++period) {
        flow.time = std::exchange(flow.until, period_start(leg, market.today, period + 1));
        note(flow);
      }
    }
  });
  for (std::size_t part = 1; part < found.size(); ++part) {
    found[0].insert(found[part].begin(), found[part].end());
  }
  std::vector<Period> periods(found[0].begin(), found[0].end());
  std::sort(periods.begin(), periods.end());
  return periods;
}

}  // namespace

Chunk::Chunk(const Setting& shared, const Market& own_market, const Portfolio& portfolio,
             std::span<const NettingSet> sets)
    : setting(shared),
      market(own_market.view(shared.book.notionals.data())),
      set_count(static_cast<int>(sets.size())),
      lattice(shared.model, own_market.times, shared.run.simulation.seed) {
  describe_sets(sets);
  const std::vector<const Leg*> schedules = list_members(portfolio, sets);
  std::vector<Stage> stages = stages_of_dates(own_market);
  timelines.emplace_back(setting, market, stages);
  if (const int days = sets.front().margin_period(); days >= 0) {
    for (Stage& stage : stages) {
      stage.node = lattice.add(std::max(stage.time - days / days_per_year, 0.0));
      stage.time = lattice.time(stage.node);
    }
    timelines.emplace_back(setting, market, stages);
  }
  add_choices();
  for (Timeline& timeline : timelines) {
    add_columns(timeline, schedules);
  }
  lattice.finish(setting.threads);
}

void Chunk::describe_sets(std::span<const NettingSet> sets) {
  terms.reserve(sets.size() + group_size);
  for (const NettingSet& set : sets) {
    const Collateral none;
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
    terms.push_back({slots, set.bulk.slots, member_count, set.members, gross, Rounder::for_sums_up_to(4 * gross),
                     Rounder::for_sums_up_to(4 * gross * static_cast<double>(setting.points)), set.bulk.maturity,
                     1 - setting.run.counterparties[set.counterparty].credit.recovery, hazard, credit_pillars, margin});
    slots += set.bulk.slots;
    member_count += set.members;
    credit_pillars += hazard.count;
  }
  terms.resize((sets.size() + group_size - 1) / group_size * group_size);
}

std::vector<const Leg*> Chunk::list_members(const Portfolio& portfolio, std::span<const NettingSet> sets) {
  const Book& book = setting.book;
  members = host_array<Member>(member_count);
  std::vector<std::atomic<bool>> is_used(book.schedules.size());
  std::mutex lock;
  for_blocks(setting.threads, set_count, 128, [&](std::int64_t set) {
    int member = terms[set].first_member;
    int slot = 0;
    for (const int trade : portfolio.members_of(sets[set])) {
      const TradeFacts& facts = book.facts[trade];
      for (const int schedule : facts.schedules) {
        if (schedule >= 0 && !is_used[schedule]) {
          is_used[schedule] = true;
        }
      }
      if (facts.is_option) {
        const std::scoped_lock held(lock);
        choice_members.push_back(member);
      }
      members[member++] = {trade, static_cast<int>(set), slot};
      slot += facts.bulk.slots;
    }
  });
  std::ranges::sort(choice_members);
  std::vector<const Leg*> schedules;
  for (std::size_t i = 0; i < is_used.size(); ++i) {
    if (is_used[i]) {
      schedules.push_back(book.schedules[i]);
    }
  }
  return schedules;
}

void Chunk::add_choices() {
  for (const int member : choice_members) {
    const int index = members[member].deal;
    const Trade& trade = setting.run.trades[index];
    const bool is_swaption = trade.type != TradeType::fx_option;
    const double end = setting.book.facts[index].bulk.maturity;
    const double expiry = is_swaption ? expiry_of(setting.run, trade) : end;
    const int first = static_cast<int>(claims.size());
    append_claims(claims, market, setting.book.deals[index]);
    for (Claim& claim : std::span(claims).subspan(first)) {
      claim.node = claim.flow.rolls() && end > expiry ? lattice.add(claim.flow.time) : -1;
    }
    if (!is_swaption && claims[first].flow.value < 0) {
      std::swap(claims[first], claims[first + 1]);
    }
    choices.push_back({first, static_cast<int>(claims.size()) - first,
                       trade.direction == Direction::bought ? 1.0 : -1.0, expiry, end, is_swaption, 0, 0,
                       end > expiry ? lattice.add(expiry) : -1});
  }
  choice_variances.resize(choices.size());
  for_blocks(setting.threads, std::ssize(choices), 16, [&](std::int64_t i) {
    Choice& choice = choices[i];
    choice_variances[i] =
        deciding_variance(setting.model, choice, claims.data(), setting.model.covariance(0, choice.expiry));
    if (choice.is_swaption && !find_boundary(market, choice, claims.data(), choice_variances[i])) {
      Source::of(setting.run, setting.run.trades[members[choice_members[i]].deal])
          .refuse("its swap is worth exercising in several separate ranges of rates", "Check its notionals and rates.",
                  ErrorCode::unsupported);
    }
  });
}

double Chunk::variance_left(const Timeline& timeline, int stage, int choice) const {
  return choice_variances[choice] -
         deciding_variance(setting.model, choices[choice], claims.data(), timeline.covariances[stage]);
}

void Chunk::add_columns(Timeline& timeline, const std::vector<const Leg*>& schedules) {
  const Sheet sheet = timeline.sheet();
  timeline.periods = periods_of(schedules, sheet, market, setting.threads);
  for (const Period& period : timeline.periods) {
    timeline.period_columns.push_back(sheet.first_sparse() + static_cast<int>(timeline.sparse.size()));
    for (int stage = period.first_stage; stage < period.end_stage; ++stage) {
      timeline.sparse.push_back({stage, static_cast<int>(claims.size()), -1, 0, 0});
    }
    claims.push_back(claim_of(market, {1, period.start, period.end, period.currency}, period.rolled_currency));
    claims.back().node = lattice.add(period.start);
  }
  for (int choice = 0; choice < std::ssize(choices); ++choice) {
    const Member member = members[choice_members[choice]];
    for (int stage = 0; stage < sheet.stages && sheet.time(stage) < choices[choice].end - tie; ++stage) {
      timeline.sparse.push_back({stage, choice, member.set, member.first_slot, variance_left(timeline, stage, choice)});
    }
  }
}

std::int64_t Chunk::bytes_per_path() const {
  std::int64_t numbers = lattice.states_per_path();
  for (const Timeline& timeline : timelines) {
    numbers += timeline.sheet().first_sparse() + std::ssize(timeline.sparse);
  }
  return numbers * static_cast<std::int64_t>(sizeof(double));
}

}  // namespace certa::xva
