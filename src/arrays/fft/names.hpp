// The names of the FFT's enumerations, for the command and for Python.
#pragma once

#include "base/names.hpp"
#include "certa/fft.hpp"

namespace certa {

template <>
inline constexpr auto base::name_table<FftNorm> = std::to_array<base::Named<FftNorm>>(
    {{FftNorm::backward, "backward"}, {FftNorm::ortho, "ortho"}, {FftNorm::forward, "forward"}});

}  // namespace certa
