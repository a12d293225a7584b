// The host's plan for some netting sets that are valued together: their members, options, nodes and columns.
#pragma once

#include "cva/lattice.hpp"
#include "cva/timeline.hpp"

namespace certa::xva {

struct Chunk {
  /// The sets have one margin period. `own_market` may be a shifted one.
  Chunk(const Setting& shared, const Market& own_market, const Portfolio& portfolio, std::span<const NettingSet> sets);

  /// What is left of a choice's variance at a stage.
  double variance_left(const Timeline& timeline, int stage, int choice) const;
  /// Of states and columns.
  std::int64_t bytes_per_path() const;

  const Setting& setting;
  MarketView market;
  int set_count;
  /// Padded to whole groups.
  std::vector<SetTerms> terms;
  std::shared_ptr<Member[]> members;
  int member_count = 0;
  std::int64_t slots = 0;
  int credit_pillars = 0;
  Lattice lattice;
  /// The dates, and then any calls.
  std::vector<Timeline> timelines;

  std::vector<Claim> claims;
  std::vector<Choice> choices;
  /// Of each choice, in the order of the members.
  std::vector<int> choice_members;
  std::vector<double> choice_variances;

 private:
  void describe_sets(std::span<const NettingSet> sets);
  /// Returns the schedules of their floating legs.
  std::vector<const Leg*> list_members(const Portfolio& portfolio, std::span<const NettingSet> sets);
  void add_choices();
  void add_columns(Timeline& timeline, const std::vector<const Leg*>& schedules);
};

}  // namespace certa::xva
