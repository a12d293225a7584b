// One call of pocketfft, on the calling thread.
//
// pocketfft transforms as many lines at once as a SIMD vector holds, and chooses that width when it is compiled. So it
// is compiled twice, in baseline.cpp and avx2.cpp. Neither copy has fused multiply-adds, so both give the same bits.
#pragma once

#include <cstddef>
#include <vector>

#include "arrays/fft/batch.hpp"

namespace certa::arrays::fft {

/// Where the entries of an input or an output lie. Both fields count that array's own entries, real or complex.
struct Layout {
  std::int64_t offset;
  std::vector<std::ptrdiff_t> strides;
};

/// A strided array of `shape`, to be transformed along `axes`.
struct PocketfftCall {
  std::vector<std::size_t> shape;
  std::vector<std::size_t> axes;
  Layout input;
  Layout output;
};

// `batch` gives the kind, the precision, the sign, the scale and the two arrays. Its lengths are not read.

namespace baseline {
void run_pocketfft(const Batch& batch, PocketfftCall call);
}
namespace avx2 {
void run_pocketfft(const Batch& batch, PocketfftCall call);
}

}  // namespace certa::arrays::fft
