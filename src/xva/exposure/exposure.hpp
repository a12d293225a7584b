// The epilogue of the exposure GEMM: from the values of sets to their exposures, and to the sums of those over paths.
//
//   exposure(t) = value(t) - collateral(t),  EE = mean of max(exposure, 0),  ENE = mean of max(-exposure, 0)
//
// Without a collateral agreement the collateral is 0. With one, it is the balance after the margin call that was made
// one margin period of risk before t.
//
// gemm.hpp has the GEMM and its tiles, and time_weights.hpp the integrals over time. basis_expansion.hpp defines the
// terms, such as bucket, stratum, segment and `Pack`.
#pragma once

#include "xva/exposure/gemm.hpp"

namespace certa::xva {

/// Below this share of a set's gross size, its value is too near 0 to divide its exposure by.
inline constexpr double min_relative_divisor = 1e-9;

/// Stores the tile's first point if it belongs to the sample that the host revalues as a check
/// (engine/host_checks.hpp).
template <class Pack, int Sets, int Points>
CERTA_INLINE void record_sample(const ExposureGemm& gemm, int bucket, int first_set, int point, int scramble,
                                const ValueTile<Pack, Sets, Points>& tile) {
  if (first_set / group_size == gemm.sampled_group && gemm.batch.first_point + point == gemm.sampled_point) {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      Pack::store(
          gemm.sampled + ((first_set % group_size + set) * gemm.expansion.bucket_count + bucket) * scrambles + scramble,
          tile.at[set][0]);
    }
  }
}

/// Stores whatever PFE, the adjoint and the credit sensitivities need of one path. `share` is the positive exposure
/// over the value.
template <class Pack, bool Integrates, class Real = typename Pack::Real>
CERTA_INLINE void keep_path(const ExposureGemm& gemm, int bucket, int set, std::int64_t path, Real exposure, Real share,
                            const Survival<Pack>& counterparty) {
  using math::fmax;
  const BasisExpansion& expansion = gemm.expansion;
  if (!Integrates && gemm.exposures != nullptr) {
    Pack::store(
        gemm.exposures + expansion.cell(bucket, set) * gemm.exposure_stride + gemm.batch.first_point * scrambles + path,
        exposure * Pack::load(expansion.dense_column(expansion.numeraire(bucket)) + path));
  }
  if constexpr (Integrates) {
    const Real weight = expansion.bucket_at(bucket).length * counterparty.probability;
    share = share * weight * counterparty.hazard_rate;
    if (gemm.surviving_exposures != nullptr) {
      Pack::store(gemm.surviving_exposures + gemm.place_in_batch(bucket, set, path),
                  weight * fmax(exposure, Real(0.0)));
    }
  }
  if (gemm.shares != nullptr) {
    Pack::store(gemm.shares + gemm.place_in_batch(bucket, set, path), share);
  }
}

/// Adds up the exposures of some sets that have no collateral, over one segment of one bucket. If it integrates, it
/// also weighs each stratum by the survival probabilities at that stratum's time.
template <class Pack, int Sets, bool KeepsPaths, bool Integrates>
class SegmentSums {
 public:
  using Real = typename Pack::Real;

  CERTA_INLINE SegmentSums(const ExposureGemm& gemm, int bucket, int first_set, int scramble)
      : gemm_(gemm), bucket_(bucket), first_set_(first_set), scramble_(scramble) {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      pieces_[set] = Integrates ? gemm.first_hazard_piece(bucket, first_set + set) : 0;
    }
  }

  /// Adds the tile that begins at `point`. Tiles must come in the order of their points.
  template <int Points>
  CERTA_INLINE void add(const ValueTile<Pack, Sets, Points>& values, int point) {
    using math::select;
    // Only the paths that are kept need the survival probabilities before the stratum ends.
    if (Integrates && KeepsPaths && point % stratum_points == 0) {
      find_survival(point);
    }
    record_sample(gemm_, bucket_, first_set_, point, scramble_, values);
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      const int set = i / Points;
      const Real value = values.at[set][i % Points];
      sums_[set].add(value);
      if constexpr (KeepsPaths) {
        keep_path<Pack, Integrates>(gemm_, bucket_, first_set_ + set, (point + i % Points) * scrambles + scramble_,
                                    value, select(value > 0.0, Real(1.0), Real(0.0)), counterparties_[set]);
      }
    }
  }

  /// Must be called after the last tile of the stratum that has this point.
  CERTA_INLINE void end_stratum(int point) {
    if constexpr (Integrates) {
      if constexpr (!KeepsPaths) {
        find_survival(point);
      }
      const Survival<Pack> bank = gemm_.strata.bank_survival<Pack>(bucket_, point, scramble_);
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        integrals_[set].add(sums_[set], {counterparties_[set], bank}, gemm_.expansion.sets[first_set_ + set].gross);
        sums_[set] = {};
      }
    }
  }

  /// Adds the segment's sums to `ExposureGemm::sums`.
  CERTA_INLINE void accumulate() const {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      double* const rows = gemm_.sums_of(bucket_, first_set_ + set) + scramble_;
      const PreRounding pre_round = gemm_.expansion.sets[first_set_ + set].exposures;
      if constexpr (Integrates) {
        integrals_[set].accumulate_in(rows, pre_round, gemm_.expansion.bucket_at(bucket_).length);
      } else {
        sums_[set].accumulate_in(rows, pre_round);
      }
    }
  }

 private:
  CERTA_INLINE void find_survival(int point) {
    const StratumTime<Pack> when = gemm_.strata.time<Pack>(bucket_, point, scramble_);
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      counterparties_[set] = when.survival(gemm_.hazards, pieces_[set]);
    }
  }

  const ExposureGemm& gemm_;
  int bucket_, first_set_, scramble_;
  /// The piece of each set's hazard curve that holds the latest stratum.
  int pieces_[Sets];
  SignedSums<Pack> sums_[Sets];
  Integrals<Pack> integrals_[Sets];
  Survival<Pack> counterparties_[Sets] = {};
};

/// Sums the exposures of some sets that have no collateral, over one segment of one bucket.
template <class Pack, int Sets, int Points, bool KeepsPaths, bool Integrates>
CERTA_INLINE void expose(const ExposureGemm& gemm, int bucket, int first_set, int segment, int scramble) {
  SegmentSums<Pack, Sets, KeepsPaths, Integrates> sums(gemm, bucket, first_set, scramble);
  for (int begin = segment * segment_points; begin < gemm.batch.end_of(segment); begin += stratum_points) {
    CERTA_UNROLL_ON_GPU(1)
    for (int point = begin; point < begin + stratum_points; point += Points) {
      ValueTile<Pack, Sets, Points> values;
      values.multiply(gemm.expansion, gemm.batch, bucket, first_set, point, scramble);
      sums.add(values, point);
    }
    sums.end_stratum(begin);
  }
  sums.accumulate();
}

/// The collateral held after the margin call of a bucket, which is made at `time` on an undiscounted `value`. The
/// target is what is owed beyond the threshold. The balance moves to it only if the move reaches the minimum transfer,
/// and all collateral goes back when the last trade ends.
template <class Real>
CERTA_INLINE Real balance_after_call(const MarginTerms& margin, int bucket, Real time, Real balance, Real value) {
  using math::fabs;
  using math::select;
  const Real owed = value + margin.independent_amount;
  const Real target = select(owed > margin.threshold_receive, owed - margin.threshold_receive,
                             select(owed < -margin.threshold_pay, owed + margin.threshold_pay, Real(0.0)));
  if (bucket == 0) {
    return margin.has_opening_balance ? Real(margin.opening_balance) : target;
  }
  return select(time >= margin.end - time_tolerance, Real(0.0),
                select(time > 0.0 && fabs(target - balance) >= margin.minimum_transfer, target, balance));
}

/// Updates `balances` for the margin call of one bucket. `values` are the sets' deflated values at that call.
template <class Pack, int Sets, int Points>
CERTA_INLINE void make_margin_calls(const BasisExpansion& calls, PathBatch batch, int bucket, int first_set, int point,
                                    int scramble, const ValueTile<Pack, Sets, Points>& values,
                                    ValueTile<Pack, Sets, Points>& balances) {
  using Real = typename Pack::Real;
  const double* const numeraires = calls.dense_column(calls.numeraire(bucket)) + point * scrambles + scramble;
  const Real time = calls.clock.time<Pack>(bucket, batch.first_point + point, scramble);
  CERTA_UNROLL
  for (int set = 0; set < Sets; ++set) {
    const MarginTerms margin = calls.sets[first_set + set].margin;
    CERTA_UNROLL
    for (int p = 0; p < Points; ++p) {
      const Real value = values.at[set][p] * Pack::load(numeraires + p * scrambles);
      balances.at[set][p] = balance_after_call(margin, bucket, time, balances.at[set][p], value);
    }
  }
}

/// The default way to get a tile's values. The tensor cores supply another.
struct MultiplyTile {
  template <class Values>
  CERTA_INLINE void operator()(Values& values, const BasisExpansion& expansion, PathBatch batch, int bucket,
                               int first_set, int point, int scramble) const {
    values.multiply(expansion, batch, bucket, first_set, point, scramble);
  }
};

/// Sums the exposures of one tile of sets that have collateral, over some buckets. A minimum transfer makes each
/// balance depend on the one before, so the buckets must come in order.
template <class Pack, int Sets, int Points, bool Integrates, class Multiply = MultiplyTile>
CERTA_INLINE void expose_with_collateral(const ExposureGemm& gemm, int first_bucket, int end_bucket, int first_set,
                                         int point, int scramble, const Multiply& multiply_tile = {}) {
  using math::fabs;
  using math::select;
  using Real = typename Pack::Real;
  const BasisExpansion& expansion = gemm.expansion;
  const std::int64_t place = first_set * expansion.stride + std::int64_t{point} * scrambles + scramble;
  ValueTile<Pack, Sets, Points> balances{};
  if (first_bucket > 0) {
    balances.load(gemm.balances_after(first_bucket - 1) + place, expansion.stride);
  }
  int pieces[Sets];
  CERTA_UNROLL
  for (int set = 0; set < Sets; ++set) {
    pieces[set] = Integrates ? gemm.first_hazard_piece(first_bucket, first_set + set) : 0;
  }
  for (int bucket = first_bucket; bucket < end_bucket; ++bucket) {
    ValueTile<Pack, Sets, Points> values;
    // The margin call has an expansion of its own, or else it is made on the bucket's values.
    if (gemm.calls.bucket_count > 0) {
      multiply_tile(values, gemm.calls, gemm.batch, bucket, first_set, point, scramble);
      make_margin_calls(gemm.calls, gemm.batch, bucket, first_set, point, scramble, values, balances);
    }
    multiply_tile(values, expansion, gemm.batch, bucket, first_set, point, scramble);
    if (gemm.calls.bucket_count == 0) {
      make_margin_calls(expansion, gemm.batch, bucket, first_set, point, scramble, values, balances);
    }
    // Balances are stored for the buckets that hold them later, and for the next range of buckets.
    if (gemm.call_lag > 0 || bucket + 1 == end_bucket) {
      balances.store(gemm.balances_after(bucket) + place, expansion.stride);
    }
    // The collateral that is held now is the balance after the call of `call_lag` buckets ago.
    ValueTile<Pack, Sets, Points> held = balances;
    if (gemm.call_lag > 0) {
      held.load(gemm.balances_after(bucket > gemm.call_lag ? bucket - gemm.call_lag : 0) + place, expansion.stride);
    }
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const NettingSetTerms& terms = expansion.sets[first_set + set];
      const Survival<Pack> counterparty =
          Integrates ? gemm.strata.time<Pack>(bucket, point, scramble).survival(gemm.hazards, pieces[set])
                     : Survival<Pack>{};
      SignedSums<Pack> sums;
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        const std::int64_t path = (point + p) * scrambles + scramble;
        const Real value = values.at[set][p];
        const Real exposure =
            value - held.at[set][p] * Pack::load(expansion.dense_column(expansion.deflator(bucket)) + path);
        // The tile is overwritten because `record_sample` takes exposures.
        values.at[set][p] = exposure;
        sums.add(exposure);
        if (gemm.keeps_paths()) {
          Real share = 0.0;
          if (gemm.shares != nullptr) {
            share =
                select(exposure > 0.0 && fabs(value) > min_relative_divisor * terms.gross, exposure / value, Real(0.0));
          }
          keep_path<Pack, Integrates>(gemm, bucket, first_set + set, path, exposure, share, counterparty);
        }
      }
      double* const rows = gemm.sums_of(bucket, first_set + set) + scramble;
      if constexpr (Integrates) {
        Integrals<Pack> integrals;
        integrals.add(sums, {counterparty, gemm.strata.bank_survival<Pack>(bucket, point, scramble)}, terms.gross);
        integrals.accumulate_in(rows, terms.exposures, expansion.bucket_at(bucket).length);
      } else {
        sums.accumulate_in(rows, terms.exposures);
      }
    }
    record_sample(gemm, bucket, first_set, point, scramble, values);
  }
}

}  // namespace certa::xva
