// The kernels of the fused transform, certa's own GPU FFT (pass.hpp). There is one for each shape of tile, which is the
// `columns` transforms of length `radix` that a block computes. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/fft/cuda/fused/pass.hpp"
#include "cuda/kernel.hpp"

/// Calls `X(radix, columns)` for each tile that `tiles_for` in transform.cpp can choose.
#define CERTA_FFT_TILES(X) X(512, 1) X(1024, 1) X(2048, 1) X(4096, 1) X(128, 16) X(256, 16) X(512, 8) X(1024, 4)

// These have a fat binary of their own, so that nvcc compiles it beside the FFT's other one.
namespace certa::arrays::fft::fused {

extern const base::Embedded kernel_image;

// The launch bounds ask for 512 threads on a multiprocessor, which leaves each 128 registers, and nothing spills.
#define CERTA_PASS_KERNEL(radix, columns)                                                                              \
  CERTA_NAMED_KERNEL(fft_pass_##radix##_##columns, Pass, (run_pass<radix, columns>), (Tile{radix, columns}.threads()), \
                     (512 / Tile{radix, columns}.threads()))
CERTA_FFT_TILES(CERTA_PASS_KERNEL)
#undef CERTA_PASS_KERNEL

}  // namespace certa::arrays::fft::fused
