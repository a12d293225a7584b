// Sums of exposure over paths, and their weights in the integrals over time.
//
// With EE and ENE discounted, S the counterparty's survival probability, h its hazard rate, and S' and h' our own:
//   CVA = (1 - R) integral of h S EE dt       FCA = borrowing spread x integral of S S' EE dt
//   DVA = (1 - R') integral of h' S' ENE dt   FBA = lending spread x integral of S S' ENE dt
//
// R and R' are the recovery rates. Time is cut into spans, and those into strata, in each of which a scramble has one
// random time (model/simulated_paths.hpp). basis_expansion.hpp defines the other terms, such as cell and `Pack`.
#pragma once

#include "xva/exposure/column_tasks.hpp"

namespace certa::xva {

/// What is summed for each cell and scramble. The integrals leave out their constant factors, and only a GEMM that
/// integrates has them. The check sum is for sum_checks.hpp.
enum SumRow { positive_sum, negative_sum, cva_sum, dva_sum, fca_sum, fba_sum, check_sum, sum_rows };

/// The sums of the exposures and of their absolute values. They give the sums of the positive and of the negative
/// parts. Each part has its own sum of absolute values, so that an error in any one sum changes their difference.
template <class Pack>
struct SignedSums {
  using Real = typename Pack::Real;
  Real net = 0.0, absolute = 0.0, minus_absolute = 0.0;

  CERTA_INLINE void add(Real exposure) {
    using math::fabs;
    net = net + exposure;
    absolute = absolute + fabs(exposure);
    minus_absolute = minus_absolute - fabs(exposure);
  }
  CERTA_INLINE Real positive() const { return 0.5 * (absolute + net); }
  CERTA_INLINE Real negative() const { return -0.5 * (minus_absolute + net); }

  CERTA_INLINE void accumulate_in(double* rows, PreRounding pre_round) const {
    Pack::accumulate(rows + positive_sum * scrambles, pre_round(positive()));
    Pack::accumulate(rows + negative_sum * scrambles, pre_round(negative()));
  }
};

/// A party's survival probability and hazard rate at one time.
template <class Pack>
struct Survival {
  typename Pack::Real probability, hazard_rate;
};

/// The time at which each scramble values one stratum of a span.
template <class Pack>
struct StratumTime {
  using Real = typename Pack::Real;
  Real time;
  /// The ends of the stratum.
  double earliest, latest;

  CERTA_INLINE static StratumTime of(const BucketTimes& clock, int bucket, std::int64_t point, Real time) {
    const double length = clock.buckets[bucket].length * clock.stratum_share;
    const double earliest = clock.buckets[bucket].begin + length * BucketTimes::stratum_of(point);
    return {.time = time, .earliest = earliest, .latest = earliest + length};
  }

  /// The survival on a hazard curve whose rate is constant in each piece. `first_piece` is a piece that does not begin
  /// after this stratum. It is moved up to the stratum's own.
  CERTA_INLINE Survival<Pack> survival(const HazardPiece* pieces, int& first_piece) const {
    using math::exp;
    using math::select;
    while (pieces[first_piece].end < earliest) {
      ++first_piece;
    }
    const HazardPiece* piece = pieces + first_piece;
    Real rate = piece->rate;
    Real integrated_rate = piece->integrated_rate + piece->rate * (time - piece->begin);
    // The stratum may reach into later pieces, and each path takes the one that holds its time.
    while (piece->end < latest) {
      ++piece;
      rate = select(time > piece->begin, Real(piece->rate), rate);
      integrated_rate =
          select(time > piece->begin, piece->integrated_rate + piece->rate * (time - piece->begin), integrated_rate);
    }
    return {.probability = exp(-integrated_rate), .hazard_rate = rate};
  }
};

/// Finds what all sets share in each stratum: its times, and our own survival then. An item is a filled bucket, a
/// stratum of the batch and a scramble.
struct TimeStrata {
  enum Field { time_field, survival_field, hazard_rate_field, fields };
  /// By filled bucket, stratum, Field and scramble.
  double* table;
  BucketTimes clock;
  int first_bucket;
  PathBatch batch;
  const HazardPiece* hazards;
  Curve bank_hazard;

  CERTA_INLINE double* row(int bucket, int point, Field field) const {
    return table + ((std::int64_t{bucket - first_bucket} * batch.strata() + point / stratum_points) * fields + field) *
                       scrambles;
  }

  /// `point` counts from the start of the batch.
  template <class Pack>
  CERTA_INLINE StratumTime<Pack> time(int bucket, int point, int scramble) const {
    return StratumTime<Pack>::of(clock, bucket, batch.first_point + point,
                                 Pack::load(row(bucket, point, time_field) + scramble));
  }
  template <class Pack>
  CERTA_INLINE Survival<Pack> bank_survival(int bucket, int point, int scramble) const {
    return {.probability = Pack::load(row(bucket, point, survival_field) + scramble),
            .hazard_rate = Pack::load(row(bucket, point, hazard_rate_field) + scramble)};
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int scramble = static_cast<int>(item % scrambles);
    const int point = static_cast<int>(item / scrambles % batch.strata()) * stratum_points;
    const int bucket = first_bucket + static_cast<int>(item / scrambles / batch.strata());
    row(bucket, point, time_field)[scramble] = clock.time(bucket, batch.first_point + point, scramble);
    int piece = piece_at(hazards, bank_hazard, clock.buckets[bucket].begin);
    const Survival<OnePath> bank = time<OnePath>(bucket, point, scramble).survival(hazards, piece);
    row(bucket, point, survival_field)[scramble] = bank.probability;
    row(bucket, point, hazard_rate_field)[scramble] = bank.hazard_rate;
  }
};

/// What the integrands above multiply EE and ENE by, at one time.
template <class Pack>
struct TimeWeights {
  using Real = typename Pack::Real;
  Real cva, dva, funding;

  CERTA_INLINE TimeWeights(const Survival<Pack>& counterparty, const Survival<Pack>& bank)
      : cva(counterparty.hazard_rate * counterparty.probability),
        dva(bank.hazard_rate * bank.probability),
        funding(counterparty.probability * bank.probability) {}

  CERTA_INLINE Real of_positive() const { return cva + funding; }
  CERTA_INLINE Real of_negative() const { return dva + funding; }
};

/// The running sums of the four integrands above, without their constant factors.
template <class Pack>
struct Integrals {
  using Real = typename Pack::Real;
  Real positive = 0.0, negative = 0.0, cva = 0.0, dva = 0.0, fca = 0.0, fba = 0.0;
  /// All four integrands once more, with the set's gross size added to the exposures so that the weights count too.
  Real check = 0.0;

  /// Adds the exposures of some paths that were valued at one time.
  CERTA_INLINE void add(const SignedSums<Pack>& sums, const TimeWeights<Pack>& weights, double gross) {
    const Real above = sums.positive();
    const Real below = sums.negative();
    positive = positive + above;
    negative = negative + below;
    cva = cva + weights.cva * above;
    dva = dva + weights.dva * below;
    fca = fca + weights.funding * above;
    fba = fba + weights.funding * below;
    check = check + weights.of_positive() * (above + gross) + weights.of_negative() * (below + gross);
  }

  CERTA_INLINE void accumulate_in(double* rows, PreRounding pre_round, double span_length) const {
    Pack::accumulate(rows + positive_sum * scrambles, pre_round(positive));
    Pack::accumulate(rows + negative_sum * scrambles, pre_round(negative));
    Pack::accumulate(rows + cva_sum * scrambles, pre_round(span_length * cva));
    Pack::accumulate(rows + dva_sum * scrambles, pre_round(span_length * dva));
    Pack::accumulate(rows + fca_sum * scrambles, pre_round(span_length * fca));
    Pack::accumulate(rows + fba_sum * scrambles, pre_round(span_length * fba));
    Pack::accumulate(rows + check_sum * scrambles, span_length * check);
  }
};

}  // namespace certa::xva
