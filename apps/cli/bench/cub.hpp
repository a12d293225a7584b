// CUB's own sum and scan, by the conventions of arrays/sorting/cuda/cub_calls.hpp.
#pragma once

#include <cstddef>

namespace certa::cli {

int cub_sum(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream);
int cub_scan(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream);

}  // namespace certa::cli
