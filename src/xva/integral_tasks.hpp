// From the sums over paths in spans of time to the adjustments in continuous time.
#pragma once

#include "xva/summary_tasks.hpp"

namespace certa::xva {

/// Adds up the spans, and applies the constant factors. An item is a set and a scramble.
struct SumIntegrals {
  Summary summary;
  Funding bank;
  /// By set, adjustment and scramble. EEPE is left at 0.
  double* samples;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const double factors[adjustments] = {summary.dates.sets[set].loss, bank.loss, bank.borrowing_spread,
                                         bank.lending_spread, 0};
    for (int row = 0; row < adjustments; ++row) {
      double sum = 0;
      for (int stage = 1; stage < summary.dates.stages && row != eepe_row; ++stage) {
        sum += summary.sums_at(stage, set, cva_sum + row)[scramble];
      }
      samples[(std::int64_t{set} * adjustments + row) * scrambles + scramble] =
          factors[row] * sum / static_cast<double>(summary.points);
    }
  }
};

/// The integral over time of a set's discounted EE or ENE. An item is a set and a sign.
struct IntegrateProfiles {
  Sheet spans;
  /// By set, stage and sign.
  const Figure* profiles;
  double* integrals;

  CERTA_INLINE void operator()(std::int64_t item) const {
    double sum = 0;
    for (int stage = 1; stage < spans.stages; ++stage) {
      sum += spans.stage_at(stage).length * profiles[(item / 2 * spans.stages + stage) * 2 + item % 2].value;
    }
    integrals[item] = sum;
  }
};

/// Adds a batch to the derivatives of CVA by the decay at each pillar of the hazard curve. On a piece of length d, at
/// the share w of the way along it, the default density is h S with h = (right - left) / d and S = exp(-(1 - w) left -
/// w right). An item is a set and a scramble.
struct DifferentiateDefaultDensity {
  Product product;
  const Pillar* pillars;
  std::int64_t points;
  /// By pillar and scramble.
  double* derivatives;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = product.dates;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const SetTerms& terms = dates.sets[set];
    // A derivative can reach a hundred years' worth of exposure.
    const Rounder round{128 * terms.weights.shift};
    for (int stage = dates.filled.first > 0 ? dates.filled.first : 1; stage < dates.filled.end(); ++stage) {
      const float* const exposures = product.surviving_exposures + product.place_in_batch(stage, set, scramble);
      for (int begin = 0; begin < product.batch.points; begin += stratum_points) {
        double sum = 0;
        CERTA_UNROLL
        for (int point = 0; point < stratum_points; ++point) {
          sum += exposures[(begin + point) * scrambles];
        }
        sum *= terms.loss / static_cast<double>(points);
        const double time = dates.clock.time(stage, product.batch.first_point + begin, scramble);
        const int piece = piece_at(product.hazards, terms.hazard, time);
        const HazardPiece own = product.hazards[piece];
        const double inverse_length = 1 / (pillars[piece].time - own.begin);
        const double share = (time - own.begin) * inverse_length;
        double* const right =
            derivatives + std::int64_t{terms.first_credit + piece - terms.hazard.first} * scrambles + scramble;
        *right += round(sum * (inverse_length - own.rate * share));
        if (piece > terms.hazard.first) {
          right[-scrambles] -= round(sum * (inverse_length + own.rate * (1 - share)));
        }
      }
    }
  }
};

}  // namespace certa::xva
