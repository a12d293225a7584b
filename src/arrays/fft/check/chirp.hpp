// The mathematics of the FFT's check, for the host and for kernels.
//
// The check is algorithm-based fault tolerance (ABFT): a weighted checksum of the output y must equal one of the input
// x. For a transform of length n and sign s, the weights are a chirp,
//
//   w(j) = exp(s i pi j (j + c) / n),   with a random offset c of n's parity.
//
// A chirp's transform is its own conjugate times a quadratic Gauss sum G, so
//
//   sum w(j) y(j) = scale G sum conj(w(j)) x(j),   where G = sqrt(n) exp(s i pi (1 / 4 - c^2 / (4 n))).
//
// That needs no second FFT and no table. Over several axes, the chirps and the Gauss sums multiply. The same pass
// checks Parseval's identity, |y| = scale sqrt(n) |x|.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/check_result.hpp"

namespace certa::arrays::fft {

struct Chirp {
  /// The offset c of each axis, which is below 2 n.
  std::int64_t offsets[max_axes];

  /// j (j + c) modulo 2 n. The product cannot overflow, because n is below 2^31.
  CERTA_INLINE std::uint64_t phase(const Batch& batch, int axis, std::uint64_t j) const {
    const std::uint64_t period = 2 * batch.lengths[axis];
    const std::uint64_t product = j * (j + offsets[axis]);
    const bool is_power_of_two = (period & (period - 1)) == 0;
    return is_power_of_two ? product & (period - 1) : product % period;
  }

  /// The angle that the two leading axes give to every weight of a row, in units of pi and without the sign s.
  CERTA_INLINE double row_angle(const Batch& batch, std::int64_t row) const {
    return static_cast<double>(phase(batch, 0, row / batch.lengths[1])) / static_cast<double>(batch.lengths[0]) +
           static_cast<double>(phase(batch, 1, row % batch.lengths[1])) / static_cast<double>(batch.lengths[1]);
  }
};

/// The sums by which one member (one transform) of a batch is checked, or a part of them.
struct CheckSums {
  /// The sums of conj(w) x and of w y.
  Complex128 input;
  Complex128 output;
  /// The squared 2-norms of x and of y.
  double input_energy;
  double output_energy;
  /// The 1-norm of x, which serves where its energy underflows or overflows.
  double input_one_norm;

  CERTA_INLINE void add(Complex128 weight, Complex128 x, Complex128 y) {
    input = input + conj(weight) * x;
    output = output + weight * y;
    input_energy += norm(x);
    output_energy += norm(y);
    input_one_norm += magnitude(x);
  }

  /// Adds the sums of another part. `weight` is a common factor of the weights that `other` left out.
  CERTA_INLINE void merge(const CheckSums& other, Complex128 weight = {1, 0}) {
    input = input + conj(weight) * other.input;
    output = output + weight * other.output;
    input_energy += other.input_energy;
    output_energy += other.output_energy;
    input_one_norm += other.input_one_norm;
  }
};

/// Tests both identities on one member's sums, and records the outcome in `result`.
template <class Real>
CERTA_INLINE void compare_sums(const Batch& batch, const CheckSums& sums, Complex128 gauss_sum,
                               runtime::CheckResult& result) {
  using math::fabs, math::fmax, math::sqrt;
  constexpr math::Precision precision = math::precision_of<Real>();
  // An FFT's relative error in the 2-norm grows as u log2(n), where u is the unit roundoff. This factor leaves room for
  // Bluestein's algorithm.
  constexpr double roundings_per_stage = 32;
  // The energies are long sums of positive terms, whose own rounding errors do not cancel.
  constexpr double energy_tolerance = 1e-11;
  // Between these, no square that matters to an energy has left the range of a double.
  constexpr double min_energy = 1e-250;
  constexpr double max_energy = 1e250;

  const auto size = static_cast<double>(batch.size());
  const double tolerance = roundings_per_stage * precision.unit_roundoff * fmax(std::log2(size), 1.0);
  const double underflow_error = 8 * size * sqrt(size) * precision.smallest_normal * fmax(batch.scale, 1.0);
  const bool has_energy = sums.input_energy > min_energy && sums.input_energy < max_energy;
  // This is |y| as Parseval's identity predicts it or, from the 1-norm, an upper bound on it.
  const double output_norm = batch.scale * sqrt(size) * (has_energy ? sqrt(sums.input_energy) : sums.input_one_norm);
  const Complex128 expected = gauss_sum * sums.input * batch.scale;

  // Each ratio is a residual over its bound, and fails above 1. The weights have modulus 1, so independent errors in y
  // move the checksum by about their 2-norm. The term in `expected` allows for errors in proportion to the checksum.
  double ratio =
      magnitude(sums.output - expected) / (tolerance * (output_norm + magnitude(expected) / 4) + underflow_error);
  if (has_energy && ratio <= 1) {
    const double parseval_ratio =
        fabs(sqrt(sums.output_energy) - output_norm) / ((tolerance + energy_tolerance) * output_norm + underflow_error);
    ratio = fmax(ratio, parseval_ratio);
  }
  // Bluestein's algorithm scales its intermediate values up by as much as the length.
  const bool may_overflow = !(4 * size * sums.input_one_norm * fmax(batch.scale, 1.0) < precision.largest);
  if (may_overflow && !(ratio <= 1 && output_norm < HUGE_VAL)) {
    // An input that is not finite gives the same sums. `transform` looks for one afterwards.
    result.record(runtime::Doubt::overflow);
  } else {
    result.record(ratio, 1);
  }
}

}  // namespace certa::arrays::fft
