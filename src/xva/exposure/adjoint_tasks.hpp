// The adjoint of the Hermite collapse, which finds what each cash flow contributes to CVA.
//
// A set's value is linear in its flows, and the transposed GEMM gives the derivative of CVA by each weight. So a flow's
// contribution is its terms times those derivatives. Summed over a trade, that is the trade's Euler allocation of CVA.
// Each flow is also proportional to its discount factors and its spot, so the same contributions give the sensitivities
// to every pillar and spot in one sweep.
//
// The Hermite collapse is in collapse_tasks.hpp, and the transposed GEMM and its shares are in gemm.hpp.
// basis_expansion.hpp defines the terms, such as bucket, entry and scramble. A pillar is a node of a curve.
#pragma once

#include "xva/exposure/summary_tasks.hpp"

namespace certa::xva {

/// The transposed GEMM for the sparse entries: it adds a batch of shares times their columns. An item is a filled
/// bucket, a set and a scramble.
struct TransposeEntries {
  ExposureGemm gemm;
  /// By entry and scramble.
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = gemm.expansion;
    const int bucket = expansion.filled.first + static_cast<int>(item / scrambles / gemm.set_count);
    const int set = static_cast<int>(item / scrambles % gemm.set_count);
    const int scramble = static_cast<int>(item % scrambles);
    const float* const shares = gemm.shares + gemm.place_in_batch(bucket, set, scramble);
    const EntryRange range = expansion.entries_of(bucket, set);
    const std::int64_t first = range.first;
    for (int i = 0; i < range.count; ++i) {
      const double* const column = expansion.sparse_column(expansion.entries[first + i].column) + scramble;
      double sum = sums[(first + i) * scrambles + scramble];
      CERTA_UNROLL_ON_GPU(8)
      for (int point = 0; point < gemm.batch.points; ++point) {
        sum += shares[point * scrambles] * column[point * scrambles];
      }
      sums[(first + i) * scrambles + scramble] = sum;
    }
  }
};

/// The adjoint of CarryWeights. It weights each bucket's sums by its default probability, and carries them forward. An
/// item is a set, a dense column and a scramble.
struct CarryAdjoints {
  ExposureSums summary;
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = summary.expansion;
    const int set = static_cast<int>(item / scrambles / expansion.width);
    const int column = static_cast<int>(item / scrambles % expansion.width);
    sums[item] = 0;
    double earlier = 0;
    for (int bucket = 1; bucket < expansion.bucket_count; ++bucket) {
      double& sum = sums[expansion.cell(bucket, 0) * expansion.width * scrambles + item];
      earlier = summary.default_weight(bucket, set) * sum + earlier * expansion.carry(bucket - 1, column);
      sum = earlier;
    }
  }
};

/// The operands and the outputs of AttributeLegs.
struct Attribution {
  ExposureSums summary;
  ChunkTrades trades;
  /// Only the table's keys are used, since its weights may have been freed.
  CashFlowTable cash_flows;
  /// The derivatives of CVA by the dense weights, and the transposed GEMM's sums for the entries.
  const double* dense_sums;
  const double* entry_sums;
  /// Each trade's share of CVA, by member and scramble, or null.
  double* allocation;
  /// The sensitivities of CVA, by set, risk factor and scramble, or null. The factors are the pillars, and then the
  /// foreign spots.
  double* changes;
  int pillars, factors;
};

/// Adds a leg's contributions to the allocation and the sensitivities. An item is a leg and a first scramble, and
/// covers every `Spacing`-th scramble from that one. The sensitivities hold only for legs that do not reset.
template <int Spacing>
struct AttributeLegs {
  static constexpr int spacing = Spacing;
  static constexpr int count = scrambles / Spacing;
  Attribution operands;

  /// The derivatives of CVA by the integrated rates at the two pillars around a leg's latest flow. `pillar` is the
  /// right one. A thread keeps these sums to itself until the flows pass those pillars, which saves atomic additions.
  struct PillarSums {
    int pillar = -1;
    double left[count] = {};
    double right[count] = {};
  };

  /// Where an item's results go.
  struct Target {
    int set, scramble;
    PreRounding pre_round;
  };

  /// Adds `scale` times the values to the item's scrambles in a row of results.
  CERTA_INLINE void add_to_row(double* row, const Target& target, double scale, const double (&values)[count]) const {
    CERTA_UNROLL_ON_GPU(count)
    for (int i = 0; i < count; ++i) {
      accumulate(row + target.scramble + i * Spacing, target.pre_round(scale * values[i]));
    }
  }

  CERTA_INLINE double* changes_of(const Target& target, int factor) const {
    return operands.changes + (std::int64_t{target.set} * operands.factors + factor) * scrambles;
  }

  /// Adds the sums to the sensitivities, and clears them. A basis point on a pillar's zero rate moves its integrated
  /// rate by that times the pillar's time.
  CERTA_INLINE void flush(PillarSums& sums, Curve curve, const Target& target) const {
    const Pillar* const pillars = operands.trades.market.pillars;
    if (sums.pillar >= 0) {
      add_to_row(changes_of(target, sums.pillar), target, basis_point * pillars[sums.pillar].time, sums.right);
    }
    if (sums.pillar > curve.first) {
      add_to_row(changes_of(target, sums.pillar - 1), target, basis_point * pillars[sums.pillar - 1].time, sums.left);
    }
    sums = {};
  }

  /// Adds the contribution `cva` of a flow that is proportional to exp(sign L(time)), where L is the integrated rate of
  /// `curve`, which is linear between pillars.
  CERTA_INLINE void add(PillarSums& sums, Curve curve, double time, double sign, const Target& target,
                        const double (&cva)[count]) const {
    const Interpolation place = interpolation_at(operands.trades.market.pillars, curve, time);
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

  /// Adds the set's entries with that key, at the buckets from `first` to before `end`.
  CERTA_INLINE void add_entries(double (&cva)[count], double weight, int key, int first, int end,
                                const Target& target) const {
    const BasisExpansion& expansion = operands.summary.expansion;
    for (int bucket = first; bucket < end; ++bucket) {
      const EntryRange range = expansion.entries_of(bucket, target.set);
      const auto key_at = [&](int i) {
        return expansion.sparse[expansion.entries[range.first + i].column - expansion.first_sparse()].key;
      };
      const int place = count_before(range.count, [&](int i) { return key_at(i) < key; });
      if (place < range.count && key_at(place) == key) {
        add_row(cva, weight * operands.summary.default_weight(bucket, target.set),
                operands.entry_sums + (std::int64_t{range.first} + place) * scrambles + target.scramble);
      }
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = operands.summary.expansion;
    const ChunkTrades& trades = operands.trades;
    const std::int64_t leg_item = item / Spacing;
    const Member member = trades.member_of(leg_item);
    const Target target{.set = member.set,
                        .scramble = static_cast<int>(item % Spacing),
                        .pre_round = expansion.sets[member.set].weights};
    double total[count] = {};
    if (trades.leg_of(leg_item) != nullptr) {
      const Leg leg = *trades.leg_of(leg_item);
      const Curve discount = trades.market.economies[leg.currency].discount;
      PillarSums discounted;
      PillarSums projected;
      for_each_flow(trades.market, leg, [&](const CashFlow& flow) {
        const BasisExpansion::Lifetime lifetime = expansion.lifetime_of(flow);
        double cva[count] = {};
        if (lifetime.dense_end > 0) {
          const double* const sums = operands.dense_sums +
                                     expansion.cell(lifetime.dense_end - 1, member.set) * expansion.width * scrambles +
                                     target.scramble;
          expansion.for_each_term(trades.market, flow, lifetime.dense_end - 1,
                                  [&](int column, double term) { add_row(cva, term, sums + column * scrambles); });
        }
        if (lifetime.has_bond_entry) {
          add_entries(cva, flow.value, operands.cash_flows.find(CashFlowKey::as_bond(flow)), lifetime.dense_end,
                      lifetime.dense_end + 1, target);
        }
        if (lifetime.dense_end < lifetime.rolled_end) {
          add_entries(cva, flow.value, operands.cash_flows.find(CashFlowKey::as_rolled(flow, leg)), lifetime.dense_end,
                      lifetime.rolled_end, target);
        }
        CERTA_UNROLL_ON_GPU(count)
        for (int i = 0; i < count; ++i) {
          total[i] += cva[i];
        }
        if (operands.changes != nullptr) {
          add(discounted, discount, flow.rolls() ? flow.until : flow.time, -1, target, cva);
        }
        // A flow that rolls is also proportional to its index's growth from its start (side 0) to its end.
        for (int side = 0; operands.changes != nullptr && flow.rolls() && side < 2; ++side) {
          add(projected, leg.projection, side == 0 ? flow.time : flow.until, 2 * side - 1, target, cva);
        }
      });
      flush(discounted, discount, target);
      flush(projected, leg.projection, target);
      if (operands.changes != nullptr && leg.currency > 0) {
        add_to_row(changes_of(target, operands.pillars + leg.currency - 1), target, spot_shift, total);
      }
    } else if (leg_item < trades.member_count && member.option >= 0) {
      // An option has no legs, so the item of its first leg takes its whole contribution.
      add_entries(total, 1, operands.cash_flows.key_count + member.option, 0, expansion.bucket_count, target);
    }
    if (operands.allocation != nullptr) {
      add_to_row(operands.allocation + leg_item % trades.member_count * scrambles, target, 1, total);
    }
  }
};

}  // namespace certa::xva
