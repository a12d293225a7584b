// What sorting needs of a device. cpu/ and cuda/ each implement it.
#pragma once

#include "arrays/sorting/sort_buffers.hpp"
#include "arrays/sorting/sort_numbers.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

struct Backend {
  /// Sorts the first pair of buffers stably, and sets `buffers.current` to the pair that holds the result.
  void (*sort_pairs)(const runtime::Queue& queue, SortBuffers& buffers);
  /// See sort_numbers.hpp.
  NumberSort (*sort_numbers)(const runtime::Queue& queue, const Array& x, const Array& y);
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;

inline const Backend& backend_for(const runtime::Queue& queue) { return *queue.select(&cpu_backend, &cuda_backend); }

}  // namespace certa::arrays::sorting
