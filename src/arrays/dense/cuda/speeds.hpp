// Estimates a GPU's rates of matrix products from its specification. They must not come from timings, because they
// decide the method of a product, and so its last bits.
#pragma once

#include "arrays/dense/modular/byte_product.hpp"
#include "cuda/gpu.hpp"

namespace certa::arrays::dense {

/// The operations of one multiprocessor in a clock cycle, with tensor cores wherever they keep full precision.
struct OperationsPerCycle {
  double float32;
  double float64;
  double int8;
};

constexpr OperationsPerCycle operations_per_cycle(int compute_capability) {
  switch (compute_capability) {
    case 50:
    case 52: return {256, 8, 0};         // Maxwell, which cannot multiply bytes
    case 60: return {128, 64, 0};        // P100, likewise
    case 61: return {256, 8, 1024};      // Pascal
    case 70: return {128, 64, 512};      // Volta
    case 75: return {128, 4, 2048};      // Turing
    case 80: return {128, 128, 4096};    // A100
    case 90: return {256, 256, 8192};    // H100 and H200
    case 100: return {256, 128, 16384};  // B200
    case 103: return {256, 4, 512};      // B300
    default: return {256, 4, 2048};      // GeForce cards from Ampere on
  }
}

/// The shares of the peak rates are those that cuBLAS and certa's kernels reach on an H100.
inline Speeds speeds_of_gpu(int gpu) {
  const auto attribute = [gpu](cuda::Attribute which) { return static_cast<double>(cuda::attribute(gpu, which)); };
  const double cycles = 1e3 * attribute(cuda::Attribute::clock_khz) * attribute(cuda::Attribute::multiprocessors);
  // The memory transfers the bus's width twice in each cycle.
  const double bytes =
      2e3 * attribute(cuda::Attribute::memory_clock_khz) * attribute(cuda::Attribute::memory_bus_bits) / 8;
  const OperationsPerCycle peak = operations_per_cycle(cuda::compute_capability(gpu));
  return {.single_operations = 0.77 * cycles * peak.float32,
          .double_operations = 0.85 * cycles * peak.float64,
          .byte_operations = 0.62 * cycles * peak.int8,
          .memory_bytes = 0.75 * bytes};
}

}  // namespace certa::arrays::dense
