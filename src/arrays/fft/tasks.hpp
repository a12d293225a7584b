// certa's own FFT kernels: the check, and the small steps around the library's transform.
//
// The check weights the output by a chirp, w(j) = exp(s i pi j (j + c) / n), with a random c of n's
// parity. A chirp's transform is its own conjugate times a Gauss sum G, so sum w y = G sum conj(w) x.
// That needs no second FFT and no table. Parseval's identity is checked in the same pass.
#pragma once

#include "runtime/check_result.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::fft {

using namespace math;
using Number = Complex<double>;

enum class Kind : std::uint8_t { complex, real_to_half, half_to_real };

/// Contiguous transforms, one after another. Unused leading lengths are 1.
struct Batch {
  Kind kind;
  bool is_single;
  /// Of the exponent: -1 or 1.
  int sign;
  std::int64_t lengths[3];
  std::int64_t members;
  double scale;
  const void* input;
  void* output;

  CERTA_INLINE std::int64_t size() const { return lengths[0] * lengths[1] * lengths[2]; }
  CERTA_INLINE std::int64_t half_length() const { return lengths[2] / 2 + 1; }
  CERTA_INLINE std::int64_t half_size() const { return lengths[0] * lengths[1] * half_length(); }
  /// In reals, for each member.
  CERTA_INLINE std::int64_t reals(bool of_output) const {
    if (kind == Kind::complex) {
      return 2 * size();
    }
    return of_output == (kind == Kind::real_to_half) ? 2 * half_size() : size();
  }

  CERTA_INLINE std::int64_t mirror_row(std::int64_t row) const {
    return (lengths[0] - row / lengths[1]) % lengths[0] * lengths[1] + (lengths[1] - row % lengths[1]) % lengths[1];
  }

  /// Entry (row, j) of the whole spectrum that a half spectrum stands for. With `symmetrised`, the
  /// planes that are their own mirrors keep only the part that a real array could give.
  template <class Real>
  CERTA_INLINE Number spectrum_at(const void* half, std::int64_t member, std::int64_t row, std::int64_t j,
                                  bool symmetrised) const {
    const auto* values = static_cast<const StoredComplex<Real>*>(half) + member * half_size();
    const std::int64_t mirror_j = j == 0 ? 0 : lengths[2] - j;
    const auto mirrored = [&] { return conj(widen(values[mirror_row(row) * half_length() + mirror_j])); };
    if (j > mirror_j) {
      return mirrored();
    }
    const Number own = widen(values[row * half_length() + j]);
    return symmetrised && j == mirror_j ? own * 0.5 + mirrored() * 0.5 : own;
  }

  template <class Real>
  CERTA_INLINE Number at(bool of_output, std::int64_t member, std::int64_t row, std::int64_t j) const {
    const void* data = of_output ? output : input;
    const std::int64_t index = member * size() + row * lengths[2] + j;
    if (kind == Kind::complex) {
      return widen(static_cast<const StoredComplex<Real>*>(data)[index]);
    }
    if (of_output == (kind == Kind::real_to_half)) {
      return spectrum_at<Real>(data, member, row, j, !of_output);
    }
    return {static_cast<const Real*>(data)[index], 0};
  }
};

/// Over one member.
struct Sums {
  Number input;
  Number output;
  double input_energy;
  double output_energy;
  /// Serves where the energy underflows or overflows.
  double input_size;

  CERTA_INLINE void add(Number weight, Number x, Number y) {
    input = input + conj(weight) * x;
    output = output + weight * y;
    input_energy += norm(x);
    output_energy += norm(y);
    input_size += magnitude(x);
  }

  /// `weight` is a factor of the chirp that `other` left out.
  CERTA_INLINE void merge(const Sums& other, Number weight = {1, 0}) {
    input = input + conj(weight) * other.input;
    output = output + weight * other.output;
    input_energy += other.input_energy;
    output_energy += other.output_energy;
    input_size += other.input_size;
  }
};

struct Chirp {
  /// The c of each axis, below 2 n.
  std::int64_t offsets[3];

  /// j (j + c) modulo 2 n, for n below 2^31.
  CERTA_INLINE std::uint64_t phase(const Batch& batch, int axis, std::uint64_t j) const {
    const std::uint64_t period = 2 * batch.lengths[axis];
    const std::uint64_t product = j * (j + offsets[axis]);
    return (period & (period - 1)) == 0 ? product & (period - 1) : product % period;
  }

  /// The angle of the two leading axes, in units of pi.
  CERTA_INLINE double row_turns(const Batch& batch, std::int64_t row) const {
    return static_cast<double>(phase(batch, 0, row / batch.lengths[1])) / static_cast<double>(batch.lengths[0]) +
           static_cast<double>(phase(batch, 1, row % batch.lengths[1])) / static_cast<double>(batch.lengths[1]);
  }
};

/// The GPU's share-out: `lanes` threads take `chunk` entries of one row.
template <class Real>
struct SumLaunch {
  Batch batch;
  Chirp chirp;
  Sums* sums;
  int lanes;
  std::int64_t chunk;
  std::int64_t chunks;
};

/// Judges one member by its sums.
template <class Real>
CERTA_INLINE void record_member(const Batch& batch, const Sums& sum, Number gauss_sum, runtime::CheckResult& findings) {
  constexpr Precision precision = precision_of<Real>();
  const auto size = static_cast<double>(batch.size());
  const double relative = 32 * precision.unit_roundoff * fmax(std::log2(size), 1.0);
  const double underflow = 8 * size * sqrt(size) * precision.smallest_normal * fmax(batch.scale, 1.0);
  const bool has_energy = sum.input_energy > 1e-250 && sum.input_energy < 1e250;
  const double output_norm = batch.scale * sqrt(size) * (has_energy ? sqrt(sum.input_energy) : sum.input_size);
  const Number expected = gauss_sum * sum.input * batch.scale;

  double ratio = magnitude(sum.output - expected) / (relative * (output_norm + magnitude(expected) / 4) + underflow);
  if (has_energy && ratio <= 1) {
    ratio = fmax(ratio, fabs(sqrt(sum.output_energy) - output_norm) / ((relative + 1e-11) * output_norm + underflow));
  }
  // Bluestein's algorithm scales its intermediate values up by as much as the length.
  const bool may_overflow = !(4 * size * sum.input_size * fmax(batch.scale, 1.0) < precision.largest);
  if (may_overflow && !(ratio <= 1 && output_norm < HUGE_VAL)) {
    findings.record(runtime::Doubt::non_finite_input);
  } else {
    findings.record(ratio, 1);
  }
}

inline constexpr int judge_threads = 128;

template <class Real>
struct JudgeLaunch {
  Batch batch;
  const Sums* sums;
  Number gauss_sum;
  runtime::CheckResult* findings;
};

template <class Real>
struct Scale {
  Real* values;
  double factor;

  CERTA_INLINE void operator()(std::int64_t i) const { values[i] = static_cast<Real>(values[i] * factor); }
};

/// A copy for the library to overwrite, with nothing in it that a real array could not give.
template <class Real>
struct Symmetrise {
  Batch batch;
  StoredComplex<Real>* copy;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t within = i % batch.half_size();
    copy[i] = narrow<StoredComplex<Real>>(batch.spectrum_at<Real>(
        batch.input, i / batch.half_size(), within / batch.half_length(), within % batch.half_length(), true));
  }
};

/// Between a real transform's own arrays and those of the complex transform that it equals.
template <class Real>
struct ViaComplex {
  Batch batch;
  StoredComplex<Real>* whole;
  bool of_output;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t line = i / batch.lengths[2];
    const std::int64_t j = i % batch.lengths[2];
    if (!of_output) {
      whole[i] =
          narrow<StoredComplex<Real>>(batch.at<Real>(false, i / batch.size(), i % batch.size() / batch.lengths[2], j));
    } else if (batch.kind == Kind::half_to_real) {
      static_cast<Real*>(batch.output)[i] = whole[i].re;
    } else if (j < batch.half_length()) {
      static_cast<StoredComplex<Real>*>(batch.output)[line * batch.half_length() + j] = whole[i];
    }
  }
};

template <class Real>
struct MakeComplex {
  const Real* from;
  StoredComplex<Real>* to;

  CERTA_INLINE void operator()(std::int64_t i) const { to[i] = {from[i], 0}; }
};

/// Entry s of each axis takes entry (step s) modulo its length: Mathematica's general b.
template <class Real>
struct Resample {
  Batch batch;
  std::int64_t step;

  CERTA_INLINE void operator()(std::int64_t i) const {
    std::int64_t rest = i;
    std::int64_t source = i - i % batch.size();
    std::int64_t stride = 1;
    for (int axis = 2; axis >= 0; --axis) {
      source += rest % batch.lengths[axis] * step % batch.lengths[axis] * stride;
      rest /= batch.lengths[axis];
      stride *= batch.lengths[axis];
    }
    static_cast<StoredComplex<Real>*>(batch.output)[i] = static_cast<const StoredComplex<Real>*>(batch.input)[source];
  }
};

}  // namespace certa::arrays::fft
