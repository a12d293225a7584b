// The tasks that turn the sums over paths in spans of time into the adjustments in continuous time (CVA, DVA, FCA and
// FBA), and into CVA's sensitivities to credit. time_weights.hpp has the formulas. basis_expansion.hpp defines the
// terms, such as bucket, stratum and scramble.
#pragma once

#include "xva/exposure/summary_tasks.hpp"

namespace certa::xva {

/// Adds up the spans, and applies the constant factors. An item is a set and a scramble.
struct SumIntegrals {
  ExposureSums summary;
  BankTerms bank;
  /// By set, adjustment and scramble. EEPE is left at 0.
  double* samples;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const double factors[adjustment_count] = {summary.expansion.sets[set].loss, bank.loss, bank.borrowing_spread,
                                              bank.lending_spread, 0};
    for (int row = 0; row < adjustment_count; ++row) {
      double sum = 0;
      for (int bucket = 1; bucket < summary.expansion.bucket_count && row != eepe_row; ++bucket) {
        sum += summary.sums_at(bucket, set, cva_sum + row)[scramble];
      }
      samples[(std::int64_t{set} * adjustment_count + row) * scrambles + scramble] =
          factors[row] * sum / static_cast<double>(summary.points);
    }
  }
};

/// The integral over time of a set's discounted EE or ENE. An item is a set and a sign, which is 0 for EE and 1 for
/// ENE.
struct IntegrateProfiles {
  BasisExpansion spans;
  /// By set, bucket and sign.
  const Figure* profiles;
  double* integrals;

  CERTA_INLINE void operator()(std::int64_t item) const {
    double sum = 0;
    for (int bucket = 1; bucket < spans.bucket_count; ++bucket) {
      sum += spans.bucket_at(bucket).length * profiles[(item / 2 * spans.bucket_count + bucket) * 2 + item % 2].value;
    }
    integrals[item] = sum;
  }
};

/// Adds a batch to the derivatives of CVA by the integrated rate at each pillar of the hazard curve. Let `left` and
/// `right` be those rates at the ends of a piece of length d. At the share w of the way along it, the default density
/// is h S, with
///   h = (right - left) / d,  S = exp(-(1 - w) left - w right)
/// Its derivative is S (1 / d - h w) by `right`, and -S (1 / d + h (1 - w)) by `left`. An item is a set and a scramble.
struct DifferentiateDefaultDensity {
  ExposureGemm gemm;
  const Pillar* pillars;
  std::int64_t points;
  /// By pillar and scramble.
  double* derivatives;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = gemm.expansion;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const NettingSetTerms& terms = expansion.sets[set];
    // A derivative can reach a hundred years' worth of exposure, and 128 is the next power of two.
    const PreRounding pre_round{128 * terms.weights.shift};
    for (int bucket = expansion.filled.first > 0 ? expansion.filled.first : 1; bucket < expansion.filled.end();
         ++bucket) {
      const float* const exposures = gemm.surviving_exposures + gemm.place_in_batch(bucket, set, scramble);
      for (int begin = 0; begin < gemm.batch.points; begin += stratum_points) {
        double sum = 0;
        CERTA_UNROLL
        for (int point = 0; point < stratum_points; ++point) {
          sum += exposures[(begin + point) * scrambles];
        }
        sum *= terms.loss / static_cast<double>(points);
        const double time = expansion.clock.time(bucket, gemm.batch.first_point + begin, scramble);
        const int piece = piece_at(gemm.hazards, terms.hazard, time);
        const HazardPiece hazard = gemm.hazards[piece];
        const double inverse_length = 1 / (pillars[piece].time - hazard.begin);
        const double share = (time - hazard.begin) * inverse_length;
        double* const right =
            derivatives + std::int64_t{terms.first_credit + piece - terms.hazard.first} * scrambles + scramble;
        *right += pre_round(sum * (inverse_length - hazard.rate * share));
        if (piece > terms.hazard.first) {
          right[-scrambles] -= pre_round(sum * (inverse_length + hazard.rate * (1 - share)));
        }
      }
    }
  }
};

}  // namespace certa::xva
