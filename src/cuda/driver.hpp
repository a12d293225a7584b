// The CUDA driver's C interface, declared here so that certa builds and diagnoses without a toolkit.
// Each entry point is looked up on first use, so an old or partial driver can still be questioned.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "cuda/driver_error.hpp"
#include "cuda/driver_functions.hpp"
#include "platform/library.hpp"

namespace certa::cuda {

/// Throws no_driver or library_wrong_bitness, and forked_process in a child of a process that loaded it.
const platform::Library& driver_library();

/// Whether this process is a forked child, and the driver came to it already loaded by another library.
bool inherited_the_driver();

/// The address of one of the driver's functions, or null if the driver lacks it.
void* find_entry(const char* name);

/// Throws the diagnosis of a driver call that returned `status`.
[[noreturn]] void fail(int status, const char* call);

template <class Signature>
class Entry;

/// One function of the driver. Calling it throws the diagnosis of a failure, and `status` returns the CUresult instead.
template <class... Arguments>
class Entry<int(Arguments...)> {
 public:
  constexpr explicit Entry(const char* name) : name_(name) {}

  int status(Arguments... arguments) const {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) {
      address_ = address = find_entry(name_);
    }
    return address == nullptr ? driver_error::call_requires_newer_driver
                              : reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

  void operator()(Arguments... arguments) const {
    if (const int result = status(arguments...); result != 0) {
      fail(result, name_);
    }
  }

 private:
  const char* name_;
  mutable std::atomic<void*> address_{nullptr};
};

/// Contexts, streams, pools, modules, functions and graphs are all opaque pointers.
using Handle = void*;

/// CUmemPoolProps, for ordinary memory on one device.
struct PoolProperties {
  /// CU_MEM_ALLOCATION_TYPE_PINNED, the only type that a device's pool can have.
  int allocation_type = 1;
  int handle_types = 0;
  /// CU_MEM_LOCATION_TYPE_DEVICE.
  int location_type = 1;
  int device = 0;
  std::uint64_t reserved[9] = {};
};

/// The CUlaunchAttribute that allows a programmatic dependent launch.
struct DependentLaunchAttribute {
  /// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION.
  int id = 6;
  alignas(8) int value[16] = {1};
};

/// CUlaunchConfig.
struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  Handle stream;
  const DependentLaunchAttribute* attributes;
  unsigned attribute_count;
};

/// CUdevice_attribute. The attributes of the y and z axes have the numbers that follow each one that ends in `_x`.
enum class Attribute {
  threads_per_block = 1,
  block_x = 2,
  grid_x = 5,
  shared_memory_per_block = 8,
  constant_memory = 9,
  warp_size = 10,
  registers_per_block = 12,
  clock_khz = 13,
  multiprocessors = 16,
  watchdog = 17,
  integrated = 18,
  compute_mode = 20,
  texture_1d = 21,
  texture_2d_x = 22,
  texture_3d_x = 24,
  concurrent_kernels = 31,
  ecc = 32,
  tcc = 35,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  l2_bytes = 38,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  shared_memory_per_multiprocessor = 81,
  shared_memory_opt_in = 97,
  memory_pools = 115,
};

/// CUfunction_attribute.
enum class FunctionAttribute {
  max_threads_per_block = 0,
  static_shared_bytes = 1,
  ptx_version = 5,
  max_dynamic_shared_bytes = 8
};

/// CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: the bytes of freed memory that a pool keeps.
inline constexpr int pool_release_threshold = 4;
/// CU_STREAM_NON_BLOCKING: the stream does not wait for the default stream.
inline constexpr unsigned stream_non_blocking = 1;

/// CUcomputemode.
enum class ComputeMode { shared = 0, prohibited = 2, exclusive_process = 3 };

namespace api {

#define CERTA_DECLARE_ENTRY(name, symbol, ...) inline const Entry<__VA_ARGS__> name{#symbol};
CERTA_DRIVER_FUNCTIONS(CERTA_DECLARE_ENTRY)
#undef CERTA_DECLARE_ENTRY

}  // namespace api

/// The CUDA version that the driver supports, such as 13000 for 13.0. The toolkit's stub library gives 0.
int driver_version();
/// "13.0" for 13000.
std::string version_text(int version);

}  // namespace certa::cuda
