// The values of some netting sets at some stages, as weights times columns.
//
// A bond's growth is exp(u x - u^2 / 2) with x standard normal, which is the sum of u^k / sqrt(k!) times the normalised
// Hermite polynomial k of x. So the dense columns are those polynomials, whatever the trades, and a set's weights are
// sums over its flows. A coupon that has fixed, or an option, is an entry that names a column of its own.
#pragma once

#include "cva/claims.hpp"

namespace certa::xva {

inline constexpr int most_currencies = 16;
inline constexpr int most_terms = 96;
/// A flow's series stops before the first term that is below this share of it.
inline constexpr double least_term = 1e-12;
/// Sets whose weights lie side by side.
inline constexpr int group_size = 8;
/// Sobol points whose exposures are summed before they are rounded. Batches are whole segments.
inline constexpr int segment_points = 32;
/// Points are padded to a multiple of this with columns of zeros.
inline constexpr int most_tile_points = 8;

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
  /// Each floating leg and each option has a slot, for one entry at each stage.
  std::int64_t first_slot;
  int slots;
  int first_member, members;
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
  int deal, set, first_slot;
};

struct alignas(16) Entry {
  double weight;
  /// 0 for an empty slot.
  int column;
};

struct Moment {
  Stage stage;
  double discount;
};

struct Sheet {
  int stages, groups, currencies;
  /// A currency's dense columns begin at its offset, and `width` is the offset after the last. Those from `used_width`
  /// on are padding.
  int width, used_width;
  int offsets[most_currencies + 1];
  const Moment* moments;
  /// Of each stage's rates, by stage and currency.
  const double* deviations;
  /// 1 / sqrt(k).
  const double* inverse_roots;
  const SetTerms* sets;
  double* weights;
  /// Null if no set has any.
  Entry* entries;
  int* entry_counts;
  /// Where each slot's entry went when they were packed, or -1. Null unless the adjoint is wanted.
  int* entry_places;
  /// By column and path, for one batch of paths.
  double* columns;
  std::int64_t stride;

  CERTA_INLINE double time(int stage) const { return moments[stage].stage.time; }
  CERTA_INLINE int terms(int currency) const { return offsets[currency + 1] - offsets[currency]; }
  CERTA_INLINE int currency_of(int column) const {
    return count_before(currencies, [&](int currency) { return offsets[currency + 1] <= column; });
  }
  CERTA_INLINE std::int64_t cell(int stage, int set) const { return std::int64_t{stage} * groups * group_size + set; }
  CERTA_INLINE double* weight(int stage, int set, int k) const {
    return weights + ((std::int64_t{stage} * groups + set / group_size) * width + k) * group_size + set % group_size;
  }
  CERTA_INLINE std::int64_t first_entry(int stage, int set) const {
    return sets[set].first_slot * stages + std::int64_t{stage} * sets[set].slots;
  }

  CERTA_INLINE int dense(int stage, int k) const { return stage * (width + 2) + k; }
  CERTA_INLINE int deflator(int stage) const { return dense(stage, width); }
  CERTA_INLINE int numeraire(int stage) const { return dense(stage, width + 1); }
  CERTA_INLINE int first_sparse() const { return dense(stages, 0); }
  CERTA_INLINE double* column(int index) const { return columns + index * stride; }

  /// A flow is a plain bond at the stages before `first`, and has rolled at those from there to before `end`.
  struct Life {
    int first, end;
  };

  CERTA_INLINE Life life_of(const Flow& flow) const {
    const double paid = (flow.rolls() ? flow.until : flow.time) - tie;
    const int end = count_before(stages, [&](int stage) { return time(stage) < paid; });
    int first = end;
    while (flow.rolls() && first > 0 && time(first - 1) > flow.time + tie) {
      --first;
    }
    return {first, end};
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

/// The period of a floating coupon. Its times are rounded, so that trades that mean the same one share its columns.
struct Period {
  double start, end;
  int currency, rolled_currency, first_stage, end_stage;

  CERTA_INLINE static Period of(const Flow& flow, const Leg& leg, Sheet::Life life) {
    const auto rounded = [](double time) { return math::floor(time * 0x1p40 + 0.5) * 0x1p-40; };
    return {rounded(flow.time), rounded(flow.until), flow.currency, leg.currency, life.first, life.end};
  }
  auto operator<=>(const Period&) const = default;
};

}  // namespace certa::xva
