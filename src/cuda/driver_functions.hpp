// Every function of the CUDA driver that certa calls: its name in cuda::api, NVIDIA's symbol, and its signature.
// driver.hpp turns each line into an entry point, and tests/interfaces/driver.cpp compares each with cuda.h.
#pragma once

#define CERTA_DRIVER_FUNCTIONS(FUNCTION)                                                                              \
  FUNCTION(init, cuInit, int(unsigned))                                                                               \
  FUNCTION(driver_version, cuDriverGetVersion, int(int*))                                                             \
  FUNCTION(error_name, cuGetErrorName, int(int, const char**))                                                        \
  FUNCTION(device_count, cuDeviceGetCount, int(int*))                                                                 \
  FUNCTION(device_name, cuDeviceGetName, int(char*, int, int))                                                        \
  FUNCTION(device_uuid, cuDeviceGetUuid_v2, int(void*, int))                                                          \
  FUNCTION(device_memory, cuDeviceTotalMem_v2, int(std::size_t*, int))                                                \
  FUNCTION(device_attribute, cuDeviceGetAttribute, int(int*, Attribute, int))                                         \
  FUNCTION(retain_context, cuDevicePrimaryCtxRetain, int(Handle*, int))                                               \
  FUNCTION(release_context, cuDevicePrimaryCtxRelease_v2, int(int))                                                   \
  FUNCTION(context_state, cuDevicePrimaryCtxGetState, int(int, unsigned*, int*))                                      \
  FUNCTION(context_id, cuCtxGetId, int(Handle, unsigned long long*))                                                  \
  FUNCTION(push_context, cuCtxPushCurrent_v2, int(Handle))                                                            \
  FUNCTION(pop_context, cuCtxPopCurrent_v2, int(Handle*))                                                             \
  FUNCTION(memory_info, cuMemGetInfo_v2, int(std::size_t*, std::size_t*))                                             \
  FUNCTION(create_pool, cuMemPoolCreate, int(Handle*, const PoolProperties*))                                         \
  FUNCTION(set_pool_attribute, cuMemPoolSetAttribute, int(Handle, int, void*))                                        \
  FUNCTION(trim_pool, cuMemPoolTrimTo, int(Handle, std::size_t))                                                      \
  FUNCTION(allocate_from_pool, cuMemAllocFromPoolAsync, int(void**, std::size_t, Handle, Handle))                     \
  FUNCTION(free_to_pool, cuMemFreeAsync, int(void*, Handle))                                                          \
  FUNCTION(allocate, cuMemAlloc_v2, int(void**, std::size_t))                                                         \
  FUNCTION(free, cuMemFree_v2, int(void*))                                                                            \
  FUNCTION(allocate_pinned, cuMemHostAlloc, int(void**, std::size_t, unsigned))                                       \
  FUNCTION(free_pinned, cuMemFreeHost, int(void*))                                                                    \
  FUNCTION(copy, cuMemcpyAsync, int(void*, const void*, std::size_t, Handle))                                         \
  FUNCTION(fill, cuMemsetD8Async, int(void*, unsigned char, std::size_t, Handle))                                     \
  FUNCTION(create_stream, cuStreamCreateWithPriority, int(Handle*, unsigned, int))                                    \
  FUNCTION(destroy_stream, cuStreamDestroy_v2, int(Handle))                                                           \
  FUNCTION(synchronize, cuStreamSynchronize, int(Handle))                                                             \
  FUNCTION(synchronize_all, cuCtxSynchronize, int())                                                                  \
  FUNCTION(load_module, cuModuleLoadData, int(Handle*, const void*))                                                  \
  FUNCTION(unload_module, cuModuleUnload, int(Handle))                                                                \
  FUNCTION(function_attribute, cuFuncGetAttribute, int(int*, int, Handle))                                            \
  FUNCTION(module_variable, cuModuleGetGlobal_v2, int(void**, std::size_t*, Handle, const char*))                     \
  FUNCTION(module_function, cuModuleGetFunction, int(Handle*, Handle, const char*))                                   \
  FUNCTION(blocks_per_multiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,                                    \
           int(int*, Handle, int, std::size_t))                                                                       \
  FUNCTION(set_function_attribute, cuFuncSetAttribute, int(Handle, int, int))                                         \
  FUNCTION(launch, cuLaunchKernel,                                                                                    \
           int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**)) \
  FUNCTION(launch_with, cuLaunchKernelEx, int(const LaunchConfig*, Handle, void**, void**))
