// Turns a PocketfftCall into the arguments of one of pocketfft's templates.
#pragma once

#include <complex>

#include "arrays/fft/cpu/pocketfft/call.hpp"

namespace certa::arrays::fft {

/// The signature of pocketfft's c2c, r2c and c2r.
template <class From, class To, class Real>
using PocketfftRoutine = void(const std::vector<std::size_t>& shape, const std::vector<std::ptrdiff_t>& input_strides,
                              const std::vector<std::ptrdiff_t>& output_strides, const std::vector<std::size_t>& axes,
                              bool is_forward, const From* input, To* output, Real scale, std::size_t threads);

/// The routines of one copy of pocketfft, for one precision.
template <class Real>
struct PocketfftRoutines {
  PocketfftRoutine<std::complex<Real>, std::complex<Real>, Real>* complex_to_complex;
  PocketfftRoutine<Real, std::complex<Real>, Real>* real_to_complex;
  PocketfftRoutine<std::complex<Real>, Real, Real>* complex_to_real;

  void run(const Batch& batch, PocketfftCall& call) const {
    switch (batch.kind) {
      case Kind::complex_to_complex: return invoke(complex_to_complex, batch, call);
      case Kind::real_to_complex: return invoke(real_to_complex, batch, call);
      case Kind::complex_to_real: return invoke(complex_to_real, batch, call);
    }
  }

 private:
  template <class From, class To>
  static void invoke(PocketfftRoutine<From, To, Real>* routine, const Batch& batch, PocketfftCall& call) {
    // pocketfft counts strides in bytes.
    for (std::ptrdiff_t& stride : call.input.strides) {
      stride *= sizeof(From);
    }
    for (std::ptrdiff_t& stride : call.output.strides) {
      stride *= sizeof(To);
    }
    routine(call.shape, call.input.strides, call.output.strides, call.axes, batch.sign < 0,
            static_cast<const From*>(batch.input) + call.input.offset,
            static_cast<To*>(batch.output) + call.output.offset, static_cast<Real>(batch.scale), 1);
  }
};

}  // namespace certa::arrays::fft
