// The host's plan for some netting sets that are valued together: their members, options, nodes and columns.
#pragma once

#include "xva/timeline.hpp"

namespace certa::xva {

struct Chunk {
  /// The sets have one margin period, and each proposal comes with its base. `own_market` may be a shifted one.
  Chunk(const Setting& shared, const TimeGrid& own_grid, const Market& own_market,
        std::span<const NettingSet> own_sets);

  /// Of the table of claims, which exists for one timeline at a time.
  std::int64_t table_bytes() const;

  const Setting& setting;
  const TimeGrid& grid;
  std::span<const NettingSet> sets;
  MarketView market;
  int set_count;
  /// Padded to whole groups, or to whole blocks of the tensor cores if there are enough for those.
  std::vector<SetTerms> terms;
  std::shared_ptr<Member[]> members;
  int member_count = 0;
  int credit_pillars = 0;
  Lattice lattice;
  /// The valuations, and then any margin calls.
  std::vector<Timeline> timelines;
  /// Whether the sets have collateral and are valued every day. The margin calls are then earlier valuations, and only
  /// the check uses their timeline.
  bool calls_reuse_valuations() const { return timelines.size() > 1 && grid.plan.is_daily; }
  /// Those that the device values.
  std::span<const Timeline> simulated_timelines() const {
    return {timelines.data(), calls_reuse_valuations() ? 1 : timelines.size()};
  }

  std::vector<Claim> claims;
  std::vector<Choice> choices;

 private:
  void describe_sets();
  void list_members();
  /// The claims that their flows can become.
  std::vector<ClaimKey> find_claims() const;
  void add_choices();
  void add_columns(Timeline& timeline, const std::vector<ClaimKey>& keys);

  /// Of each choice.
  std::vector<int> choice_members_;
  std::vector<std::atomic<bool>> uses_schedule_;
};

}  // namespace certa::xva
