// The CPU's stable radix sort of keys and values.
#pragma once

#include "arrays/sorting/sort_buffers.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

/// The CPU's Backend::sort_pairs.
void run_radix_passes(const runtime::Queue& queue, SortBuffers& buffers);

}  // namespace certa::arrays::sorting
