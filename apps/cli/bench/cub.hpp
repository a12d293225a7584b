// CUB's own sum and inclusive scan, as baselines. With a null `scratch` they only set `scratch_bytes`. They return a
// cudaError_t, like the calls in arrays/sorting/cuda/cub_calls.hpp.
#pragma once

#include <cstddef>

namespace certa::cli {

int cub_sum(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream);
int cub_scan(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream);

}  // namespace certa::cli
