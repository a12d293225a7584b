// The values of some netting sets at some stages, as weights times columns.
//
// A bond's growth is exp(u x - u^2 / 2) with x standard normal, which is the sum of u^k / sqrt(k!) times the normalised
// Hermite polynomial k of x. So the dense columns are those polynomials, whatever the trades, and a set's weights are
// sums over its flows. Anything else is an entry that names a sparse column: a coupon that has fixed, an option, or a
// payment that falls inside the stage, so that only some of the paths are valued before it.
#pragma once

#include <utility>

#include "xva/claims.hpp"

namespace certa::xva {

inline constexpr int max_terms = 96;
/// A flow's series stops before the first term that is below this share of it.
inline constexpr double least_term = 1e-12;
/// Sets whose weights lie side by side.
inline constexpr int group_size = 8;
/// Sobol points whose exposures are summed before they are rounded. Batches are whole segments.
inline constexpr int segment_points = 32;
/// Points are padded to a multiple of this with columns of zeros.
inline constexpr int max_tile_points = stratum_points;

/// Rounds to a multiple of a power of two, so that sums up to `largest` are exact and their order cannot matter.
struct Rounder {
  double shift;

  static Rounder for_sums_up_to(double largest) { return {std::ldexp(1.5, std::ilogb(largest + 1e-200) + 1)}; }
  CERTA_INLINE double step() const { return shift * math::epsilon; }
  template <class Real>
  CERTA_INLINE Real operator()(Real x) const {
    return (x + shift) - shift;
  }
};

struct Margin {
  double threshold_receive, threshold_pay, minimum_transfer, independent_amount, opening_balance;
  /// When the last trade ends, and all collateral goes back.
  double end;
  bool has_opening_balance;
};

struct SetTerms {
  int first_member, members;
  /// A proposed trade is a set of its own, which adds the value of the set this many places before it. Otherwise 0.
  int base_distance;
  /// Whether it counts in the totals, which a proposal does not.
  bool is_held;
  /// Where its exposure is added to that of its counterparty's other sets, or -1.
  int counterparty_row;
  /// Above any sum of its flows' sizes.
  double gross;
  Rounder weights, exposures;
  double maturity;
  double loss;
  Curve hazard;
  /// Where the sensitivities to its hazard curve begin.
  int first_credit;
  Margin margin;
};

struct Member {
  int deal, set;
  /// Its place among the chunk's options, if it is one.
  int choice;
};

/// A part of a stage, in 65535ths of its length.
struct Window {
  static constexpr int whole = 65535;
  std::uint16_t from, to;

  /// Covers the times of the stratum that has this point.
  CERTA_INLINE static Window of_stratum(const Clock& clock, std::int64_t point) {
    const double length = clock.stratum_share * whole;
    const double begin = length * Clock::stratum_of(point);
    return {static_cast<std::uint16_t>(begin), static_cast<std::uint16_t>(math::fmin(begin + length + 2, 1.0 * whole))};
  }
  CERTA_INLINE bool overlaps(Window other) const { return from <= other.to && to >= other.from; }
};

struct alignas(16) Entry {
  double weight;
  int column;
  /// The column is 0 for paths that are valued outside this.
  Window window;
};

struct EntryRange {
  std::uint32_t first;
  int count;
};

/// Names a claim of one unit. Its times are rounded, so that trades that mean the same one share its columns.
struct ClaimKey {
  double time, until;
  int currency, rolled_currency;

  CERTA_INLINE static ClaimKey as_bond(const Flow& flow) {
    return {rounded_time(flow.time), 0, flow.currency, flow.currency};
  }
  CERTA_INLINE static ClaimKey as_rolled(const Flow& flow, const Leg& leg) {
    return {rounded_time(flow.time), rounded_time(flow.until), flow.currency, leg.currency};
  }
  CERTA_INLINE Flow flow() const { return {1, time, until, currency}; }
  auto operator<=>(const ClaimKey&) const = default;
};

/// A column outside the dense ones, at one stage.
struct SparseColumn {
  enum class Kind : std::uint8_t { claim, option, base };
  Kind kind;
  int stage;
  /// The timeline's claims are numbered first, then the chunk's options, and then the sets that proposals add to.
  int key;
  /// Of the claim or the option in the chunk's lists.
  int index;
  /// The set that holds the option, or whose value this is.
  int set;
  Window window;
};

/// The stages whose columns exist at one time, and the sparse columns of those stages.
struct StageRange {
  int first, count;
  int first_sparse, sparse_count;

  CERTA_INLINE int end() const { return first + count; }
};

struct Sheet {
  int stages, groups, currencies;
  /// A currency's dense columns begin at its offset, and `width` is the offset after the last. Those from `used_width`
  /// on are padding.
  int width, used_width;
  int offsets[max_currencies + 1];
  Clock clock;
  /// Of the rates at each stage's last time, by stage and currency.
  const double* deviations;
  /// 1 / sqrt(k).
  const double* inverse_roots;
  const SetTerms* sets;
  double* weights;
  const SparseColumn* sparse;
  /// Null if no set has any. Those of a cell are in the order of their keys.
  Entry* entries;
  /// By cell.
  EntryRange* entry_ranges;
  /// For one batch of paths: the dense columns of the stages in `filled`, and then their sparse columns.
  double* columns;
  StageRange filled;
  std::int64_t stride;

  CERTA_INLINE const Stage& stage_at(int stage) const { return clock.stages[stage]; }
  CERTA_INLINE int terms(int currency) const { return offsets[currency + 1] - offsets[currency]; }
  CERTA_INLINE int currency_of(int column) const {
    return count_before(currencies, [&](int currency) { return offsets[currency + 1] <= column; });
  }
  CERTA_INLINE std::int64_t cell(int stage, int set) const { return std::int64_t{stage} * groups * group_size + set; }
  CERTA_INLINE double* weight(int stage, int set, int k) const {
    return weights + ((std::int64_t{stage} * groups + set / group_size) * width + k) * group_size + set % group_size;
  }
  CERTA_INLINE EntryRange entries_of(int stage, int set) const {
    return entries != nullptr ? entry_ranges[cell(stage, set)] : EntryRange{0, 0};
  }

  /// After a stage's dense columns come the deflator, its inverse, and the deflator over today's discount factor.
  static constexpr int extra_columns = 3;
  CERTA_INLINE int dense(int stage, int k) const { return stage * (width + extra_columns) + k; }
  CERTA_INLINE int deflator(int stage) const { return dense(stage, width); }
  CERTA_INLINE int numeraire(int stage) const { return dense(stage, width + 1); }
  CERTA_INLINE int relative_deflator(int stage) const { return dense(stage, width + 2); }
  CERTA_INLINE int first_sparse() const { return dense(stages, 0); }

  CERTA_INLINE int filled_dense() const { return dense(filled.count, 0); }
  CERTA_INLINE double* dense_column(int index) const { return columns + (index - dense(filled.first, 0)) * stride; }
  /// The sparse columns are numbered from `first_sparse` on.
  CERTA_INLINE double* sparse_column(int index) const {
    return columns + (index - (first_sparse() + filled.first_sparse - filled_dense())) * stride;
  }
  /// The number of the column at a place in `columns`.
  CERTA_INLINE int column_at(int place) const {
    return place < filled_dense() ? dense(filled.first, place)
                                  : first_sparse() + filled.first_sparse + place - filled_dense();
  }

  /// Whether a set holds one unit of a column that is no claim.
  CERTA_INLINE bool holds_unit(int set, const SparseColumn& column) const {
    const int base_distance = sets[set].base_distance;
    return column.kind == SparseColumn::Kind::option ? column.set == set
                                                     : base_distance > 0 && column.set == set - base_distance;
  }

  /// At the stages before `dense_end` a flow is a plain bond on every path. At that stage it is still one on some paths
  /// if `has_bond_entry`. It has rolled on some or all paths from there to before `rolled_end`.
  struct Life {
    int dense_end;
    bool has_bond_entry;
    int rolled_end;
  };

  CERTA_INLINE Life life_of(const Flow& exact) const {
    const Flow flow{0, rounded_time(exact.time), rounded_time(exact.until), 0};
    const double bond_end = clock.bond_end(flow);
    const int dense_end = count_before(stages, [&](int stage) { return stage_at(stage).last < bond_end; });
    const auto is_unpaid = [&](int i) { return stage_at(dense_end + i).first < flow.until - tie; };
    return {dense_end, dense_end < stages && stage_at(dense_end).first < bond_end,
            dense_end + (flow.rolls() ? count_before(stages - dense_end, is_unpaid) : 0)};
  }

  /// The first stage at which a claim needs a sparse column, and the stage after the last.
  std::pair<int, int> stages_with_column(const ClaimKey& key) const {
    const Life life = life_of(key.flow());
    return {life.dense_end, key.flow().rolls() ? life.rolled_end : life.dense_end + (life.has_bond_entry ? 1 : 0)};
  }

  /// Calls `visit(column, term)` for a flow's series at a stage.
  template <class Visit>
  CERTA_INLINE void for_each_term(const MarketView& market, const Flow& flow, int stage, const Visit& visit) const {
    const double u = -market.loading(flow.currency, flow.time) * deviations[stage * currencies + flow.currency];
    double share = 1;
    for (int k = 0; k < terms(flow.currency) && math::fabs(share) >= least_term; ++k) {
      visit(offsets[flow.currency] + k, flow.value * share);
      share *= u * inverse_roots[k + 1];
    }
  }

  /// What turns a term of the stage after into one of this stage.
  CERTA_INLINE double carry(int stage, int column) const {
    const int currency = currency_of(column);
    const double later = deviations[(stage + 1) * currencies + currency];
    const double ratio = later > 0 ? deviations[stage * currencies + currency] / later : 0;
    double power = 1;
    for (int k = offsets[currency]; k < column; ++k) {
      power *= ratio;
    }
    return power;
  }
};

}  // namespace certa::xva
