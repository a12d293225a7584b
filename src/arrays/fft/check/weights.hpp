// The mathematics of the FFT's check, for the host and for kernels.
//
// The check is algorithm-based fault tolerance (ABFT): a weighted sum of the output y must equal one of the input x,
//
//   sum w(k) y(k) = scale sum W(j) x(j),   where W is the transform of w.
//
// It uses two sequences whose transforms have closed forms, so it needs no second FFT and no table. For the length n,
// the sign s, a random offset c of n's parity and a random pole p, they are:
//
//   a chirp    w(k) = exp(s i pi k (k + c) / n)     W(j) = G conj(w(j)), G = sqrt(n) exp(s i pi (1 / 4 - c^2 / (4 n)))
//   a series   w(k) = exp(-s i pi k (2 p + 1) / n)  W(j) = 1 + s i cot(pi (2 (j - p) - 1) / (2 n))
//
// The chirp weighs all inputs and outputs alike, but gives most of an FFT's intermediate values a weight of 0. A change
// of phase in one of those would pass Parseval's identity too. The series gives each a weight of at least 1. The check
// uses the chirp plus at most half of the series, so that the two cannot cancel. Over several axes, the weights
// multiply.
//
// The same pass checks Parseval's identity, |y| = scale sqrt(n) |x|.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/check_result.hpp"

namespace certa::arrays::fft {

/// W and w at one place.
struct WeightPair {
  Complex128 input{1, 0};
  Complex128 output{1, 0};

  CERTA_INLINE WeightPair operator*(const WeightPair& other) const {
    return {.input = input * other.input, .output = output * other.output};
  }
};

/// The weights along one axis. Those of an axis of length 1 are taken to be 1.
struct AxisWeights {
  std::int64_t length;
  /// The offset c is below 2 n, and the pole p below n.
  std::int64_t offset;
  std::int64_t pole;
  Complex128 gauss_sum;
  double series_share;

  // These three give angles in units of s pi / n. No product can overflow, because n is below 2^31.
  CERTA_INLINE std::int64_t chirp_phase(std::uint64_t k) const { return reduced(k * (k + offset)); }
  CERTA_INLINE std::int64_t series_phase(std::uint64_t k) const { return reduced(k * (2 * (length - pole) - 1)); }
  /// Twice the cotangent's angle. It is odd, and lies from -n to n, so a small angle is exact.
  CERTA_INLINE std::int64_t pole_phase(std::int64_t j) const {
    const std::int64_t phase = 2 * (j - pole) - 1;
    return phase > length ? phase - 2 * length : phase <= -length ? phase + 2 * length : phase;
  }

  /// `cotangent` includes the sign s.
  CERTA_INLINE WeightPair combined(Complex128 chirp, Complex128 series, double cotangent) const {
    return {.input = gauss_sum * conj(chirp) + Complex128{series_share, series_share * cotangent},
            .output = chirp + series * series_share};
  }

 private:
  CERTA_INLINE std::int64_t reduced(std::uint64_t phase) const {
    const std::uint64_t period = 2 * length;
    const bool is_power_of_two = (period & (period - 1)) == 0;
    return static_cast<std::int64_t>(is_power_of_two ? phase & (period - 1) : phase % period);
  }
};

struct Weights {
  AxisWeights axes[max_axes];
};

// Near the pole, the series' W is about n and not sqrt(n), so it magnifies rounding errors that gather there. The bound
// therefore grows by sqrt(n) times an allowance.

/// The share falls as the transform grows, which keeps the bound within 1.5 times that of the chirp alone.
CERTA_INLINE double series_share_for(const Batch& batch) {
  return 0.5 / (1 + std::sqrt(static_cast<double>(batch.size())) / 128);
}
CERTA_INLINE double pole_allowance(const Batch& batch) { return series_share_for(batch) / 128; }

/// The sums by which one member (one transform) of a batch is checked, or a part of them.
struct CheckSums {
  /// The sums of W x and of w y.
  Complex128 input;
  Complex128 output;
  /// The squared 2-norms of x and of y.
  double input_energy;
  double output_energy;
  /// The 1-norm of x, which serves where its energy underflows or overflows.
  double input_one_norm;

  CERTA_INLINE void add(const WeightPair& weights, Complex128 x, Complex128 y) {
    input = input + weights.input * x;
    output = output + weights.output * y;
    input_energy += norm(x);
    output_energy += norm(y);
    input_one_norm += magnitude(x);
  }

  /// Adds the sums of another part. `factor` is a common factor of the weights that `other` left out.
  CERTA_INLINE void merge(const CheckSums& other, const WeightPair& factor = {}) {
    input = input + factor.input * other.input;
    output = output + factor.output * other.output;
    input_energy += other.input_energy;
    output_energy += other.output_energy;
    input_one_norm += other.input_one_norm;
  }
};

/// The relative error that the check allows in the 2-norm, in unit roundoffs. An FFT's own grows as log2(n), and the
/// factor leaves room for Bluestein's algorithm.
CERTA_INLINE double roundings_allowed(const Batch& batch) {
  constexpr double roundings_per_stage = 32;
  return roundings_per_stage * math::fmax(std::log2(static_cast<double>(batch.size())), 1.0);
}

/// Tests both identities on the sums of a batch's members.
template <class Real>
class SumsComparison {
 public:
  CERTA_INLINE explicit SumsComparison(const Batch& batch) : scale_(batch.scale) {
    constexpr math::Precision precision = math::precision_of<Real>();
    const auto size = static_cast<double>(batch.size());
    const double root_size = math::sqrt(size);
    const double upscale = math::fmax(batch.scale, 1.0);
    norm_gain_ = batch.scale * root_size;
    pole_gain_ = 1 + pole_allowance(batch) * root_size;
    tolerance_ = roundings_allowed(batch) * precision.unit_roundoff;
    underflow_error_ = 8 * size * root_size * precision.smallest_normal * upscale;
    // Bluestein's algorithm scales its intermediate values up by as much as the length.
    safe_one_norm_ = precision.largest / (4 * size * upscale);
  }

  CERTA_INLINE runtime::CheckResult operator()(const CheckSums& sums) const {
    using math::fabs, math::sqrt;
    // The energies are long sums of positive terms, whose own rounding errors do not cancel.
    constexpr double energy_tolerance = 1e-11;
    // Between these, no square that matters to an energy has left the range of a double.
    constexpr double min_energy = 1e-250;
    constexpr double max_energy = 1e250;

    const bool has_energy = sums.input_energy > min_energy && sums.input_energy < max_energy;
    // This is |y| as Parseval's identity predicts it or, from the 1-norm, an upper bound on it.
    const double output_norm = norm_gain_ * (has_energy ? sqrt(sums.input_energy) : sums.input_one_norm);
    const Complex128 expected = sums.input * scale_;

    // Each ratio is a residual over its bound, and fails above 1. The weights have moduli near 1, so independent errors
    // in y move the checksum by about their 2-norm. The term in `expected` allows for errors in proportion to the
    // checksum.
    const double rounding_scale = output_norm * pole_gain_ + magnitude(expected) / 4;
    double ratio = magnitude(sums.output - expected) / (tolerance_ * rounding_scale + underflow_error_);
    if (has_energy && ratio <= 1) {
      const double parseval_ratio = fabs(sqrt(sums.output_energy) - output_norm) /
                                    ((tolerance_ + energy_tolerance) * output_norm + underflow_error_);
      ratio = parseval_ratio > ratio ? parseval_ratio : ratio;
    }
    const bool may_overflow = !(sums.input_one_norm < safe_one_norm_);
    if (may_overflow && !(ratio <= 1 && output_norm < HUGE_VAL)) {
      // An input that is not finite gives the same sums. `transform` looks for one afterwards.
      return runtime::CheckResult::in_doubt(runtime::Doubt::overflow);
    }
    return runtime::CheckResult::of(ratio, 1);
  }

 private:
  double scale_;
  /// |y| / |x|, by Parseval's identity.
  double norm_gain_;
  double pole_gain_;
  double tolerance_;
  double underflow_error_;
  /// An input with a smaller 1-norm cannot overflow.
  double safe_one_norm_;
};

}  // namespace certa::arrays::fft
