// Sums of exposure over paths, and their weights in the integrals over time.
//
// With EE and ENE discounted, S the counterparty's survival probability, h its hazard rate, and S' and h' our own:
//   CVA = (1 - R) integral of h S EE dt       FCA = borrowing spread x integral of S S' EE dt
//   DVA = (1 - R') integral of h' S' ENE dt   FBA = lending spread x integral of S S' ENE dt
#pragma once

#include "xva/column_tasks.hpp"

namespace certa::xva {

/// What is summed for each cell and scramble. The integrals leave out their constant factors, and only a product that
/// integrates has them.
enum SumRow { positive_sum, negative_sum, cva_sum, dva_sum, fca_sum, fba_sum, sum_rows };

/// Sums of exposures and of their sizes, which give both signs' sums for two additions a path.
template <class Lane>
struct SignedSums {
  using Real = typename Lane::Real;
  Real net = 0.0, size = 0.0;

  CERTA_INLINE void add(Real exposure) {
    using math::fabs;
    net = net + exposure;
    size = size + fabs(exposure);
  }
  CERTA_INLINE Real positive() const { return 0.5 * (size + net); }
  CERTA_INLINE Real negative() const { return 0.5 * (size - net); }

  CERTA_INLINE void deposit_in(double* rows, Rounder round) const {
    Lane::deposit(rows + positive_sum * scrambles, round(positive()));
    Lane::deposit(rows + negative_sum * scrambles, round(negative()));
  }
};

template <class Lane>
struct Survival {
  typename Lane::Real probability, hazard_rate;
};

/// The time at which each scramble values one stratum of a span.
template <class Lane>
struct StratumTime {
  using Real = typename Lane::Real;
  Real time;
  /// The ends of the stratum.
  double earliest, latest;

  CERTA_INLINE static StratumTime of(const Clock& clock, int stage, std::int64_t point, Real time) {
    const double length = clock.stages[stage].length * clock.stratum_share;
    const double earliest = clock.stages[stage].begin + length * Clock::stratum_of(point);
    return {time, earliest, earliest + length};
  }

  /// `first_piece` is a piece of the curve that does not begin after this stratum. It is moved up to the stratum's own.
  CERTA_INLINE Survival<Lane> survival(const HazardPiece* pieces, int& first_piece) const {
    using math::exp;
    using math::select;
    while (pieces[first_piece].end < earliest) {
      ++first_piece;
    }
    const HazardPiece* piece = pieces + first_piece;
    Real rate = piece->rate;
    Real decay = piece->decay + piece->rate * (time - piece->begin);
    while (piece->end < latest) {
      ++piece;
      rate = select(time > piece->begin, Real(piece->rate), rate);
      decay = select(time > piece->begin, piece->decay + piece->rate * (time - piece->begin), decay);
    }
    return {exp(-decay), rate};
  }
};

/// Finds what all sets share in each stratum: its times, and our own survival then. An item is a filled stage, a
/// stratum of the batch and a scramble.
struct TimeStrata {
  enum Field { time_field, survival_field, hazard_rate_field, fields };
  /// By filled stage, stratum, Field and scramble.
  double* table;
  Clock clock;
  int first_stage;
  Batch batch;
  const HazardPiece* hazards;
  Curve bank_hazard;

  CERTA_INLINE double* row(int stage, int point, Field field) const {
    return table +
           ((std::int64_t{stage - first_stage} * batch.strata() + point / stratum_points) * fields + field) * scrambles;
  }

  /// `point` counts from the start of the batch.
  template <class Lane>
  CERTA_INLINE StratumTime<Lane> time(int stage, int point, int lane) const {
    return StratumTime<Lane>::of(clock, stage, batch.first_point + point,
                                 Lane::load(row(stage, point, time_field) + lane));
  }
  template <class Lane>
  CERTA_INLINE Survival<Lane> bank_survival(int stage, int point, int lane) const {
    return {Lane::load(row(stage, point, survival_field) + lane),
            Lane::load(row(stage, point, hazard_rate_field) + lane)};
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int scramble = static_cast<int>(item % scrambles);
    const int point = static_cast<int>(item / scrambles % batch.strata()) * stratum_points;
    const int stage = first_stage + static_cast<int>(item / scrambles / batch.strata());
    row(stage, point, time_field)[scramble] = clock.time(stage, batch.first_point + point, scramble);
    int piece = piece_at(hazards, bank_hazard, clock.stages[stage].begin);
    const Survival<Scramble> bank = time<Scramble>(stage, point, scramble).survival(hazards, piece);
    row(stage, point, survival_field)[scramble] = bank.probability;
    row(stage, point, hazard_rate_field)[scramble] = bank.hazard_rate;
  }
};

template <class Lane>
struct Integrals {
  using Real = typename Lane::Real;
  SignedSums<Lane> plain;
  Real cva = 0.0, dva = 0.0, fca = 0.0, fba = 0.0;

  /// Adds the exposures of some paths that were valued at one time.
  CERTA_INLINE void add(const SignedSums<Lane>& sums, const Survival<Lane>& counterparty, const Survival<Lane>& bank) {
    plain.net = plain.net + sums.net;
    plain.size = plain.size + sums.size;
    const Real both_survive = counterparty.probability * bank.probability;
    cva = cva + counterparty.hazard_rate * counterparty.probability * sums.positive();
    dva = dva + bank.hazard_rate * bank.probability * sums.negative();
    fca = fca + both_survive * sums.positive();
    fba = fba + both_survive * sums.negative();
  }

  CERTA_INLINE void deposit_in(double* rows, Rounder round, double span_length) const {
    plain.deposit_in(rows, round);
    Lane::deposit(rows + cva_sum * scrambles, round(span_length * cva));
    Lane::deposit(rows + dva_sum * scrambles, round(span_length * dva));
    Lane::deposit(rows + fca_sum * scrambles, round(span_length * fca));
    Lane::deposit(rows + fba_sum * scrambles, round(span_length * fba));
  }
};

}  // namespace certa::xva
