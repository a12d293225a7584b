// The GPU kernels of the benchmarks' baselines. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "cli/bench/baselines.hpp"

namespace certa::cli {

extern const base::Embedded kernel_image;

CERTA_TASK_KERNEL(simulate_asian, SimulateAsian)
CERTA_TASK_KERNEL(binomial_put, BinomialPut)
CERTA_TASK_KERNEL(sum_exposures, SumExposures)

}  // namespace certa::cli
