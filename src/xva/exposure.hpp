// From the values of sets to their exposures, net of collateral, and to the sums of those over paths.
#pragma once

#include "xva/product.hpp"

namespace certa::xva {

/// Below this share of a set's gross size, its value is too near 0 to divide its exposure by.
inline constexpr double least_divisor = 1e-9;

template <class Lane, int Sets, int Points>
CERTA_INLINE void watch(const Product& product, int stage, int first_set, int point, int lane,
                        const Tile<Lane, Sets, Points>& tile) {
  if (first_set / group_size == product.watched_group && product.batch.first_point + point == product.watched_point) {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      Lane::store(product.watched + ((first_set % group_size + set) * product.dates.stages + stage) * scrambles + lane,
                  tile.at[set][0]);
    }
  }
}

/// Stores whatever PFE, the adjoint and the credit sensitivities need of one path. `share` is the positive exposure
/// over the value.
template <class Lane, bool Integrates, class Real = typename Lane::Real>
CERTA_INLINE void keep_path(const Product& product, int stage, int set, std::int64_t path, Real exposure, Real share,
                            const Survival<Lane>& counterparty) {
  using math::fmax;
  const Sheet& dates = product.dates;
  if (!Integrates && product.exposures != nullptr) {
    Lane::store(product.exposures + dates.cell(stage, set) * product.exposure_stride +
                    product.batch.first_point * scrambles + path,
                exposure * Lane::load(dates.dense_column(dates.numeraire(stage)) + path));
  }
  if constexpr (Integrates) {
    const Real weight = dates.stage_at(stage).length * counterparty.probability;
    share = share * weight * counterparty.hazard_rate;
    if (product.surviving_exposures != nullptr) {
      Lane::store(product.surviving_exposures + product.place_in_batch(stage, set, path),
                  weight * fmax(exposure, Real(0.0)));
    }
  }
  if (product.shares != nullptr) {
    Lane::store(product.shares + product.place_in_batch(stage, set, path), share);
  }
}

/// Adds up the exposures of some sets that have no collateral, over one segment of one stage. If it integrates, it also
/// weighs each stratum by the survival probabilities at that stratum's time.
template <class Lane, int Sets, bool KeepsPaths, bool Integrates>
class SegmentSums {
 public:
  using Real = typename Lane::Real;

  CERTA_INLINE SegmentSums(const Product& product, int stage, int first_set, int lane)
      : product_(product), stage_(stage), first_set_(first_set), lane_(lane) {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      pieces_[set] = Integrates ? product.first_hazard_piece(stage, first_set + set) : 0;
    }
  }

  /// The tiles come in the order of their points.
  template <int Points>
  CERTA_INLINE void add(const Tile<Lane, Sets, Points>& values, int point) {
    using math::select;
    // Only the paths that are kept need the survival probabilities before the stratum ends.
    if (Integrates && KeepsPaths && point % stratum_points == 0) {
      find_survival(point);
    }
    watch(product_, stage_, first_set_, point, lane_, values);
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      const int set = i / Points;
      const Real value = values.at[set][i % Points];
      sums_[set].add(value);
      if constexpr (KeepsPaths) {
        keep_path<Lane, Integrates>(product_, stage_, first_set_ + set, (point + i % Points) * scrambles + lane_, value,
                                    select(value > 0.0, Real(1.0), Real(0.0)), counterparties_[set]);
      }
    }
  }

  /// After the last tile of the stratum that has this point.
  CERTA_INLINE void end_stratum(int point) {
    if constexpr (Integrates) {
      if constexpr (!KeepsPaths) {
        find_survival(point);
      }
      const Survival<Lane> bank = product_.strata.bank_survival<Lane>(stage_, point, lane_);
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        integrals_[set].add(sums_[set], counterparties_[set], bank);
        sums_[set] = {};
      }
    }
  }

  CERTA_INLINE void deposit() const {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      double* const rows = product_.sums_of(stage_, first_set_ + set) + lane_;
      const Rounder round = product_.dates.sets[first_set_ + set].exposures;
      if constexpr (Integrates) {
        integrals_[set].deposit_in(rows, round, product_.dates.stage_at(stage_).length);
      } else {
        sums_[set].deposit_in(rows, round);
      }
    }
  }

 private:
  CERTA_INLINE void find_survival(int point) {
    const StratumTime<Lane> when = product_.strata.time<Lane>(stage_, point, lane_);
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      counterparties_[set] = when.survival(product_.hazards, pieces_[set]);
    }
  }

  const Product& product_;
  int stage_, first_set_, lane_;
  /// Of the hazard curves, at the latest stratum.
  int pieces_[Sets];
  SignedSums<Lane> sums_[Sets];
  Integrals<Lane> integrals_[Sets];
  Survival<Lane> counterparties_[Sets] = {};
};

/// One stage and one segment of some sets that have no collateral.
template <class Lane, int Sets, int Points, bool KeepsPaths, bool Integrates>
CERTA_INLINE void expose(const Product& product, int stage, int first_set, int segment, int lane) {
  SegmentSums<Lane, Sets, KeepsPaths, Integrates> sums(product, stage, first_set, lane);
  for (int begin = segment * segment_points; begin < product.batch.end_of(segment); begin += stratum_points) {
    CERTA_UNROLL_ON_GPU(1)
    for (int point = begin; point < begin + stratum_points; point += Points) {
      Tile<Lane, Sets, Points> values;
      values.set_to_values(product.dates, product.batch, stage, first_set, point, lane);
      sums.add(values, point);
    }
    sums.end_stratum(begin);
  }
  sums.deposit();
}

/// The collateral held after the margin call of a stage, which is made at `time` on an undiscounted value.
template <class Real>
CERTA_INLINE Real balance_after_call(const Margin& margin, int stage, Real time, Real balance, Real value) {
  using math::fabs;
  using math::select;
  const Real owed = value + margin.independent_amount;
  const Real target = select(owed > margin.threshold_receive, owed - margin.threshold_receive,
                             select(owed < -margin.threshold_pay, owed + margin.threshold_pay, Real(0.0)));
  if (stage == 0) {
    return margin.has_opening_balance ? Real(margin.opening_balance) : target;
  }
  return select(time >= margin.end - tie, Real(0.0),
                select(time > 0.0 && fabs(target - balance) >= margin.minimum_transfer, target, balance));
}

/// `values` are those at a stage of `calls`.
template <class Lane, int Sets, int Points>
CERTA_INLINE void make_margin_calls(const Sheet& calls, Batch batch, int stage, int first_set, int point, int lane,
                                    const Tile<Lane, Sets, Points>& values, Tile<Lane, Sets, Points>& balances) {
  using Real = typename Lane::Real;
  const double* const numeraires = calls.dense_column(calls.numeraire(stage)) + point * scrambles + lane;
  const Real time = calls.clock.time<Lane>(stage, batch.first_point + point, lane);
  CERTA_UNROLL
  for (int set = 0; set < Sets; ++set) {
    const Margin margin = calls.sets[first_set + set].margin;
    CERTA_UNROLL
    for (int p = 0; p < Points; ++p) {
      const Real value = values.at[set][p] * Lane::load(numeraires + p * scrambles);
      balances.at[set][p] = balance_after_call(margin, stage, time, balances.at[set][p], value);
    }
  }
}

/// The plain way to get a tile's values. Tensor cores have another.
struct SetToValues {
  template <class Values>
  CERTA_INLINE void operator()(Values& values, const Sheet& sheet, Batch batch, int stage, int first_set, int point,
                               int lane) const {
    values.set_to_values(sheet, batch, stage, first_set, point, lane);
  }
};

/// Some stages of one tile of sets that have collateral. A minimum transfer makes each balance depend on the one
/// before, so the stages must come in order.
template <class Lane, int Sets, int Points, bool Integrates, class SetValues = SetToValues>
CERTA_INLINE void expose_with_collateral(const Product& product, int first_stage, int end_stage, int first_set,
                                         int point, int lane, const SetValues& set_values = {}) {
  using math::fabs;
  using math::select;
  using Real = typename Lane::Real;
  const Sheet& dates = product.dates;
  const std::int64_t place = first_set * dates.stride + std::int64_t{point} * scrambles + lane;
  Tile<Lane, Sets, Points> balances{};
  if (first_stage > 0) {
    balances.load(product.balances_after(first_stage - 1) + place, dates.stride);
  }
  int pieces[Sets];
  CERTA_UNROLL
  for (int set = 0; set < Sets; ++set) {
    pieces[set] = Integrates ? product.first_hazard_piece(first_stage, first_set + set) : 0;
  }
  for (int stage = first_stage; stage < end_stage; ++stage) {
    Tile<Lane, Sets, Points> values;
    if (product.calls.stages > 0) {
      set_values(values, product.calls, product.batch, stage, first_set, point, lane);
      make_margin_calls(product.calls, product.batch, stage, first_set, point, lane, values, balances);
    }
    set_values(values, dates, product.batch, stage, first_set, point, lane);
    if (product.calls.stages == 0) {
      make_margin_calls(dates, product.batch, stage, first_set, point, lane, values, balances);
    }
    if (product.call_lag > 0 || stage + 1 == end_stage) {
      balances.store(product.balances_after(stage) + place, dates.stride);
    }
    Tile<Lane, Sets, Points> held = balances;
    if (product.call_lag > 0) {
      held.load(product.balances_after(stage > product.call_lag ? stage - product.call_lag : 0) + place, dates.stride);
    }
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const SetTerms& terms = dates.sets[first_set + set];
      const Survival<Lane> counterparty =
          Integrates ? product.strata.time<Lane>(stage, point, lane).survival(product.hazards, pieces[set])
                     : Survival<Lane>{};
      SignedSums<Lane> sums;
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        const std::int64_t path = (point + p) * scrambles + lane;
        const Real value = values.at[set][p];
        const Real exposure = value - held.at[set][p] * Lane::load(dates.dense_column(dates.deflator(stage)) + path);
        values.at[set][p] = exposure;
        sums.add(exposure);
        if (product.keeps_paths()) {
          Real share = 0.0;
          if (product.shares != nullptr) {
            share = select(exposure > 0.0 && fabs(value) > least_divisor * terms.gross, exposure / value, Real(0.0));
          }
          keep_path<Lane, Integrates>(product, stage, first_set + set, path, exposure, share, counterparty);
        }
      }
      double* const rows = product.sums_of(stage, first_set + set) + lane;
      if constexpr (Integrates) {
        Integrals<Lane> integrals;
        integrals.add(sums, counterparty, product.strata.bank_survival<Lane>(stage, point, lane));
        integrals.deposit_in(rows, terms.exposures, dates.stage_at(stage).length);
      } else {
        sums.deposit_in(rows, terms.exposures);
      }
    }
    watch(product, stage, first_set, point, lane, values);
  }
}

/// The scrambles whose sums fill one of a CPU's cache lines.
inline constexpr int line_scrambles = 8;

/// On the CPU, some sets at a time. No other call may touch their sums at that stage, or in those scrambles.
void expose_on_cpu(const Product& product, int stage, int first_set, int end_set);
void expose_with_collateral_on_cpu(const Product& product, int first_scramble, int first_set, int end_set);

}  // namespace certa::xva
