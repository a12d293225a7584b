// From the adjoint of the product to what each flow adds to CVA, which gives both allocation and sensitivities.
#pragma once

#include "xva/summary_tasks.hpp"

namespace certa::xva {

/// Adds a batch of shares times sparse columns. An item is a filled stage, a set and a scramble.
struct TransposeEntries {
  Product product;
  int sets;
  /// By entry and scramble.
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = product.dates;
    const int date = dates.filled.first + static_cast<int>(item / scrambles / sets);
    const int set = static_cast<int>(item / scrambles % sets);
    const int scramble = static_cast<int>(item % scrambles);
    const float* const shares = product.shares + product.place_in_batch(date, set, scramble);
    const EntryRange range = dates.entries_of(date, set);
    const std::int64_t first = range.first;
    for (int i = 0; i < range.count; ++i) {
      const double* const column = dates.sparse_column(dates.entries[first + i].column) + scramble;
      double sum = sums[(first + i) * scrambles + scramble];
      CERTA_UNROLL_ON_GPU(8)
      for (int point = 0; point < product.batch.points; ++point) {
        sum += shares[point * scrambles] * column[point * scrambles];
      }
      sums[(first + i) * scrambles + scramble] = sum;
    }
  }
};

/// The adjoint of CarryWeights, with the default weights. An item is a set, a dense column and a scramble.
struct CarryAdjoints {
  Summary summary;
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = summary.dates;
    const int set = static_cast<int>(item / scrambles / dates.width);
    const int column = static_cast<int>(item / scrambles % dates.width);
    double earlier = sums[item] = 0;
    for (int date = 1; date < dates.stages; ++date) {
      double& sum = sums[dates.cell(date, 0) * dates.width * scrambles + item];
      sum = earlier = summary.default_weight(date, set) * sum + earlier * dates.carry(date - 1, column);
    }
  }
};

struct Attribution {
  Summary summary;
  Holdings holdings;
  /// Only its keys are used.
  ClaimTable claims;
  const double* dense_sums;
  const double* entry_sums;
  /// By member and scramble, or null.
  double* allocation;
  /// By set, risk factor and scramble, or null. The factors are the pillars, and then the foreign spots.
  double* changes;
  int pillars, factors;
};

/// An item is a leg and every `Spacing`-th scramble from one on. Sensitivities are for legs that do not reset.
template <int Spacing>
struct AttributeLegs {
  static constexpr int spacing = Spacing;
  static constexpr int count = scrambles / Spacing;
  Attribution all;

  /// Changes for the two pillars around a leg's latest flow, kept until its flows move on.
  struct PillarSums {
    int pillar = -1;
    double left[count] = {};
    double right[count] = {};
  };

  struct Target {
    int set, scramble;
    Rounder round;
  };

  CERTA_INLINE void put(double* row, const Target& target, double scale, const double (&values)[count]) const {
    CERTA_UNROLL_ON_GPU(count)
    for (int i = 0; i < count; ++i) {
      deposit(row + target.scramble + i * Spacing, target.round(scale * values[i]));
    }
  }

  CERTA_INLINE double* changes_of(const Target& target, int factor) const {
    return all.changes + (std::int64_t{target.set} * all.factors + factor) * scrambles;
  }

  CERTA_INLINE void flush(PillarSums& sums, Curve curve, const Target& target) const {
    const Pillar* const pillars = all.holdings.market.pillars;
    if (sums.pillar >= 0) {
      put(changes_of(target, sums.pillar), target, basis_point * pillars[sums.pillar].time, sums.right);
    }
    if (sums.pillar > curve.first) {
      put(changes_of(target, sums.pillar - 1), target, basis_point * pillars[sums.pillar - 1].time, sums.left);
    }
    sums = {};
  }

  /// For a flow that is proportional to exp(sign * decay) of `curve` at `time`.
  CERTA_INLINE void add(PillarSums& sums, Curve curve, double time, double sign, const Target& target,
                        const double (&cva)[count]) const {
    const Place place = place_on(all.holdings.market.pillars, curve, time);
    if (place.pillar != sums.pillar) {
      flush(sums, curve, target);
      sums.pillar = place.pillar;
    }
    CERTA_UNROLL_ON_GPU(count)
    for (int i = 0; i < count; ++i) {
      sums.left[i] += sign * (1 - place.weight) * cva[i];
      sums.right[i] += sign * place.weight * cva[i];
    }
  }

  CERTA_INLINE static void add_row(double (&sums)[count], double weight, const double* row) {
    CERTA_UNROLL_ON_GPU(count)
    for (int i = 0; i < count; ++i) {
      sums[i] += weight * row[i * Spacing];
    }
  }

  /// Adds the set's entries with that key, at the stages from `first` to before `end`.
  CERTA_INLINE void add_entries(double (&cva)[count], double weight, int key, int first, int end,
                                const Target& target) const {
    const Sheet& dates = all.summary.dates;
    for (int stage = first; stage < end; ++stage) {
      const EntryRange range = dates.entries_of(stage, target.set);
      const auto key_at = [&](int i) {
        return dates.sparse[dates.entries[range.first + i].column - dates.first_sparse()].key;
      };
      const int place = count_before(range.count, [&](int i) { return key_at(i) < key; });
      if (place < range.count && key_at(place) == key) {
        add_row(cva, weight * all.summary.default_weight(stage, target.set),
                all.entry_sums + (std::int64_t{range.first} + place) * scrambles + target.scramble);
      }
    }
  }

  CERTA_INLINE void operator()(std::int64_t lane_item) const {
    const Sheet& dates = all.summary.dates;
    const Holdings& holdings = all.holdings;
    const std::int64_t item = lane_item / Spacing;
    const Member member = holdings.member_of(item);
    const Target target{member.set, static_cast<int>(lane_item % Spacing), dates.sets[member.set].weights};
    double total[count] = {};
    if (holdings.leg_of(item) != nullptr) {
      const Leg leg = *holdings.leg_of(item);
      const Curve discount = holdings.market.economies[leg.currency].discount;
      PillarSums discounted;
      PillarSums projected;
      for_each_flow(holdings.market, leg, [&](const Flow& flow) {
        const Sheet::Life life = dates.life_of(flow);
        double cva[count] = {};
        if (life.dense_end > 0) {
          const double* const sums =
              all.dense_sums + dates.cell(life.dense_end - 1, member.set) * dates.width * scrambles + target.scramble;
          dates.for_each_term(holdings.market, flow, life.dense_end - 1,
                              [&](int column, double term) { add_row(cva, term, sums + column * scrambles); });
        }
        if (life.has_bond_entry) {
          add_entries(cva, flow.value, all.claims.find(ClaimKey::as_bond(flow)), life.dense_end, life.dense_end + 1,
                      target);
        }
        if (life.dense_end < life.rolled_end) {
          add_entries(cva, flow.value, all.claims.find(ClaimKey::as_rolled(flow, leg)), life.dense_end, life.rolled_end,
                      target);
        }
        CERTA_UNROLL_ON_GPU(count)
        for (int i = 0; i < count; ++i) {
          total[i] += cva[i];
        }
        if (all.changes != nullptr) {
          add(discounted, discount, flow.rolls() ? flow.until : flow.time, -1, target, cva);
        }
        for (int side = 0; all.changes != nullptr && flow.rolls() && side < 2; ++side) {
          add(projected, leg.projection, side == 0 ? flow.time : flow.until, 2 * side - 1, target, cva);
        }
      });
      flush(discounted, discount, target);
      flush(projected, leg.projection, target);
      if (all.changes != nullptr && leg.currency > 0) {
        put(changes_of(target, all.pillars + leg.currency - 1), target, spot_shift, total);
      }
    } else if (item < holdings.member_count && member.choice >= 0) {
      add_entries(total, 1, all.claims.key_count + member.choice, 0, dates.stages, target);
    }
    if (all.allocation != nullptr) {
      put(all.allocation + item % holdings.member_count * scrambles, target, 1, total);
    }
  }
};

/// Four threads share a leg, and read whole sectors together.
using AttributeLegsOnGpu = AttributeLegs<4>;

}  // namespace certa::xva
