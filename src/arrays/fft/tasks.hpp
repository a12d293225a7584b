// The element-wise steps around a transform. Each is a task that runs on either device (see runtime/task.hpp).
// batch.hpp defines a batch's members and rows, and the half spectrum of a real transform.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/check_result.hpp"

namespace certa::arrays::fft {

/// Multiplies real number i by the factor.
template <class Real>
struct Scale {
  Real* values;
  double factor;

  CERTA_INLINE void operator()(std::int64_t i) const { values[i] = static_cast<Real>(values[i] * factor); }
};

/// Returns real number i with an imaginary part of 0.
template <class Real>
struct MakeComplex {
  const Real* from;

  CERTA_INLINE StoredComplex<Real> operator()(std::int64_t i) const { return {from[i], 0}; }
};

/// Copies entry i of a complex-to-real batch's input, and keeps only the Hermitian part, (y[k] + conj(y[n - k])) / 2,
/// where both frequencies are stored. The spectrum of a real array has no other part.
template <class Real>
struct CopyHermitianPart {
  Batch batch;
  StoredComplex<Real>* copy;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t in_member = i % batch.half_size();
    const std::int64_t member = i / batch.half_size();
    const std::int64_t row = in_member / batch.half_length();
    const std::int64_t j = in_member % batch.half_length();
    copy[i] = math::narrow<StoredComplex<Real>>(batch.spectrum_at<Real>(batch.input, member, row, j, true));
  }
};

/// Writes entry i of the input of the complex transform that is equivalent to a real batch.
template <class Real>
struct ExpandInput {
  Batch batch;
  StoredComplex<Real>* complex_input;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t member = i / batch.size();
    const std::int64_t row = i % batch.size() / batch.lengths[2];
    const std::int64_t j = i % batch.lengths[2];
    complex_input[i] = math::narrow<StoredComplex<Real>>(batch.at<Real>(Role::input, member, row, j));
  }
};

/// Stores what the real batch keeps of entry i of that complex transform's output: the real part, or the half spectrum.
template <class Real>
struct CompressOutput {
  Batch batch;
  const StoredComplex<Real>* complex_output;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t row_in_batch = i / batch.lengths[2];
    const std::int64_t j = i % batch.lengths[2];
    if (batch.kind == Kind::complex_to_real) {
      static_cast<Real*>(batch.output)[i] = complex_output[i].re;
    } else if (j < batch.half_length()) {
      static_cast<StoredComplex<Real>*>(batch.output)[row_in_batch * batch.half_length() + j] = complex_output[i];
    }
  }
};

/// Returns entry i of a spectrum whose frequency s along each axis is the input's frequency (step s) modulo n. That
/// turns the usual transform into the one with Mathematica's parameter |b| = step.
template <class Real>
struct Resample {
  Batch batch;
  std::int64_t step;

  CERTA_INLINE StoredComplex<Real> operator()(std::int64_t i) const {
    std::int64_t rest = i;
    std::int64_t source = i - i % batch.size();
    std::int64_t stride = 1;
    for (int axis = max_axes - 1; axis >= 0; --axis) {
      source += rest % batch.lengths[axis] * step % batch.lengths[axis] * stride;
      rest /= batch.lengths[axis];
      stride *= batch.lengths[axis];
    }
    return static_cast<const StoredComplex<Real>*>(batch.input)[source];
  }
};

/// A reduction that is in doubt if any of the real numbers is NaN or infinite.
template <class Real>
struct FindNonFinite {
  using Value = runtime::CheckResult;
  const Real* values;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const bool is_finite = math::magnitude(math::widen(values[i])) < HUGE_VAL;
    return is_finite ? Value{} : Value::in_doubt(runtime::Doubt::non_finite_input);
  }
};

}  // namespace certa::arrays::fft
