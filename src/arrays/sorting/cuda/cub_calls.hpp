// The calls of CUB, which are the only host code that passes through nvcc and the CUDA runtime.
//
// Each returns the runtime's status, whose numbers are the driver's. As in CUB, a call with a null `scratch` does no
// work, and only sets `scratch_bytes` to the size that it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arrays/sorting/sort_buffers.hpp"
#include "certa/array.hpp"

namespace certa::arrays::sorting {

/// Sorts the first pair of buffers stably, and sets `buffers.current` to the pair that holds the result.
int cub_sort(void* scratch, std::size_t& scratch_bytes, SortBuffers& buffers, void* stream);

/// Sorts numbers of a real type in ascending order. NaNs are ordered by their bits, so negative ones come first.
int cub_sort_numbers(void* scratch, std::size_t& scratch_bytes, DType dtype, const void* from, void* to,
                     std::int64_t count, void* stream);

}  // namespace certa::arrays::sorting
