// One call of pocketfft, on the calling thread.
#pragma once

#include <vector>

#include "arrays/fft/tasks.hpp"

namespace certa::arrays::fft {

/// Where the entries of an input or an output lie. Strides count its own entries, real or complex.
struct Layout {
  std::int64_t offset;
  std::vector<std::ptrdiff_t> strides;
};

/// Transforms `shape` along `axes`. The batch gives the kind, precision, sign, scale and arrays.
void run_pocketfft(const Batch& batch, const std::vector<std::size_t>& shape, const std::vector<std::size_t>& axes,
                   Layout input, Layout output);

}  // namespace certa::arrays::fft
