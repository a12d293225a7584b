// The tables of twiddle factors that the host computes for the kernels.
#pragma once

#include "mersenne/cuda/arguments.hpp"
#include "mersenne/cuda/plan.hpp"

namespace certa::mersenne {

/// The twiddle factors of a block's FFT, stage after stage. The last stage needs none, so its place holds the root of
/// each of its butterflies' lowest frequency, which the pointwise product needs.
std::vector<ComplexDouble> block_roots(const BlockShape& shape);

/// See RowArguments::four_step_roots.
std::vector<ComplexDouble> four_step_roots(const GpuPlan& plan);

/// See MiddleArguments::roots.
std::vector<ComplexDouble> middle_roots(const GpuPlan& plan);

}  // namespace certa::mersenne
