// Sorting on a GPU, all of which CUB does.
#include "arrays/sorting/backend.hpp"

#include <cmath>

#include "arrays/sorting/cuda/cub_calls.hpp"
#include "cuda/build.hpp"

namespace certa::arrays::sorting {
namespace {

using runtime::Queue;

constexpr const char* cub_sort_name = "CUB's radix sort";

/// Calls one of the functions of cub_calls.hpp twice: for the size of its scratch memory, and then with that memory.
template <class Call>
void call_cub(const Queue& queue, const char* name, const Call& call) {
  queue.throw_if_cancelled();
  std::size_t bytes = 0;
  int status = call(nullptr, bytes);
  if (status == 0) {
    // The extra byte keeps the pointer from being null, which would only ask for the size again.
    const std::shared_ptr<void> scratch = queue.allocate(static_cast<std::int64_t>(bytes) + 1);
    status = call(scratch.get(), bytes);
  }
  if (status != 0) {
    cuda::fail(status, name);
  }
}

// A build without CUDA has no cub_calls.cu to link with, and no queue on a GPU that could reach these functions.

void sort_pairs_with_cub(const Queue& queue, SortBuffers& buffers) {
  if constexpr (cuda::built_with_cuda) {
    call_cub(queue, cub_sort_name, [&](void* scratch, std::size_t& bytes) {
      return cub_sort(scratch, bytes, buffers, queue.stream().handle());
    });
  }
}

bool begins_with_nan(const Queue& queue, const Array& array) {
  switch (array.dtype()) {
    case DType::float32: return std::isnan(queue.read(runtime::elements<float>(array)));
    case DType::float64: return std::isnan(queue.read(runtime::elements<double>(array)));
    default: return false;
  }
}

NumberSort sort_numbers_with_cub(const Queue& queue, const Array& x, const Array& y) {
  if constexpr (cuda::built_with_cuda) {
    call_cub(queue, cub_sort_name, [&](void* scratch, std::size_t& bytes) {
      return cub_sort_numbers(scratch, bytes, x.dtype(), x.address(), y.address(), x.size(), queue.stream().handle());
    });
  }
  // CUB puts NaNs whose sign bit is set first, so the first result shows whether there were any.
  return {.method = cub_sort_name, .has_nan_last = !begins_with_nan(queue, y)};
}

}  // namespace

const Backend cuda_backend{.sort_pairs = sort_pairs_with_cub, .sort_numbers = sort_numbers_with_cub};

}  // namespace certa::arrays::sorting
