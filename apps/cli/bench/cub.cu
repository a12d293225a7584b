// The calls of CUB that serve as baselines for the sum and the scan. See cub.hpp.
#define CCCL_DISABLE_NVTX

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "cli/bench/cub.hpp"

namespace certa::cli {

int cub_sum(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream) {
  return cub::DeviceReduce::Sum(scratch, scratch_bytes, from, to, count, static_cast<cudaStream_t>(stream));
}

int cub_scan(void* scratch, std::size_t& scratch_bytes, const double* from, double* to, int count, void* stream) {
  return cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, from, to, count, static_cast<cudaStream_t>(stream));
}

}  // namespace certa::cli
