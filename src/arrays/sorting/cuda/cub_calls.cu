// The calls of CUB's radix sort and prefix sum, which cub_calls.hpp describes.

// Two libraries that each embed CUB must not share its symbols.
#define THRUST_CUB_WRAPPED_NAMESPACE certa_private
#define CCCL_DISABLE_NVTX

#include <cub/device/device_radix_sort.cuh>

#include "arrays/sorting/cuda/cub_calls.hpp"

namespace certa::arrays::sorting {

namespace cub = certa_private::cub;

namespace {

/// A program that shares this CUDA runtime may have left an error of its own, which CUB would report as ours.
void clear_earlier_error() { cudaGetLastError(); }

}  // namespace

int cub_sort(void* scratch, std::size_t& scratch_bytes, SortBuffers& buffers, void* stream) {
  clear_earlier_error();
  return visit_sort_types(buffers, [&]<class Key, class Value>(Key, Value) {
    cub::DoubleBuffer<Key> keys(static_cast<Key*>(buffers.keys[0]), static_cast<Key*>(buffers.keys[1]));
    cub::DoubleBuffer<Value> values(static_cast<Value*>(buffers.values[0]), static_cast<Value*>(buffers.values[1]));
    const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, values, buffers.count, 0,
                                                               buffers.key_bits, static_cast<cudaStream_t>(stream));
    buffers.current = keys.selector;
    return static_cast<int>(status);
  });
}

int cub_sort_numbers(void* scratch, std::size_t& scratch_bytes, DType dtype, const void* from, void* to,
                     std::int64_t count, void* stream) {
  clear_earlier_error();
  const auto sort = [&]<class T>(T) {
    return cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, static_cast<const T*>(from), static_cast<T*>(to),
                                          count, 0, 8 * sizeof(T), static_cast<cudaStream_t>(stream));
  };
  switch (dtype) {
    case DType::int32: return sort(std::int32_t{});
    case DType::int64: return sort(std::int64_t{});
    case DType::float32: return sort(float{});
    default: return sort(double{});
  }
}

}  // namespace certa::arrays::sorting
