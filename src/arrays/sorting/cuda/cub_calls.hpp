// The only host code that passes through nvcc and the CUDA runtime. These return the runtime's status, whose
// numbers are the driver's. With no scratch memory they only say how much they need.
#pragma once

#include <cstddef>
#include <cstdint>

#include "certa/array.hpp"

namespace certa::arrays::sorting {

/// Sorting moves the data back and forth between two buffers.
struct SortBuffers {
  void* keys[2];

  void* values[2];
  std::int64_t count;
  int key_bytes;
  int value_bytes;
  int key_bits;
  int current = 0;
};

struct alignas(16) SixteenBytes {
  std::uint64_t halves[2];
};

/// Calls `visit(Key{}, Value{})` with unsigned types of the buffers' sizes.
template <class Visit>
auto visit_sort_types(const SortBuffers& buffers, const Visit& visit) {
  const auto with_key = [&](auto key) {
    if (buffers.value_bytes == 16) {
      return visit(key, SixteenBytes{});
    }
    return buffers.value_bytes == 8 ? visit(key, std::uint64_t{}) : visit(key, std::uint32_t{});
  };
  return buffers.key_bytes == 8 ? with_key(std::uint64_t{}) : with_key(std::uint32_t{});
}

int cub_sort(void* scratch, std::size_t& scratch_bytes, SortBuffers& buffers, void* stream);
int cub_sort_numbers(void* scratch, std::size_t& scratch_bytes, DType dtype, const void* from, void* to,
                     std::int64_t count, void* stream);
int cub_exclusive_sum(void* scratch, std::size_t& scratch_bytes, std::int64_t* data, std::int64_t count, void* stream);

}  // namespace certa::arrays::sorting
