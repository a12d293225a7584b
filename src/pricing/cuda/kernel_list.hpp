// The pricing kernels. Each line gives a kernel's name, its arguments, its body in kernels.cu, the threads of a block,
// and optionally the blocks that should fit on a multiprocessor together.
#pragma once

#include "cuda/kernel.hpp"
#include "pricing/cuda/arguments.hpp"

namespace certa::pricing {

extern const base::Embedded kernel_image;

CERTA_NAMED_KERNEL(price_fast, KernelArguments, price_or_defer, fast_pass_threads, 3)
CERTA_NAMED_KERNEL(price_sample, KernelArguments, take_sample, sample_size)
CERTA_NAMED_KERNEL(price_formulas, KernelArguments, solve_closed_forms, solver_threads, 4)
CERTA_NAMED_KERNEL(price_continuous, KernelArguments, solve_continuous_asians, solver_threads, 6)
CERTA_NAMED_KERNEL(price_fixings, KernelArguments, solve_discrete_asians, solver_threads, 10)
CERTA_NAMED_KERNEL(price_americans, KernelArguments, solve_americans, solver_threads, 6)
CERTA_NAMED_KERNEL(price_heston, KernelArguments, solve_heston, solver_threads, 6)

}  // namespace certa::pricing
