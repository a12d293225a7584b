#include "cuda/driver.hpp"

#include <cuda.h>
#include <driver_types.h>

#include "interfaces/same_abi.hpp"

namespace certa::cuda {

#define CERTA_ASSERT_FUNCTION(name, symbol, ...) \
  CERTA_ASSERT_SIGNATURE(symbol, __VA_ARGS__)    \
  static_assert(std::string_view(#symbol) == CERTA_EXPANDED_NAME(symbol), #symbol " has a later version");
CERTA_DRIVER_FUNCTIONS(CERTA_ASSERT_FUNCTION)

static_assert(offsetof(PoolProperties, location_type) == offsetof(CUmemPoolProps, location.type));
static_assert(offsetof(PoolProperties, device) == offsetof(CUmemPoolProps, location.id));
CERTA_ASSERT_VALUE(PoolProperties().allocation_type, CU_MEM_ALLOCATION_TYPE_PINNED);
CERTA_ASSERT_VALUE(PoolProperties().location_type, CU_MEM_LOCATION_TYPE_DEVICE);
CERTA_ASSERT_VALUE(pool_release_threshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
CERTA_ASSERT_VALUE(stream_non_blocking, CU_STREAM_NON_BLOCKING);

static_assert(sizeof(DependentLaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(DependentLaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
CERTA_ASSERT_VALUE(DependentLaunchAttribute().id, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
static_assert(offsetof(LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX));
static_assert(offsetof(LaunchConfig, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
static_assert(offsetof(LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
static_assert(offsetof(LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));

CERTA_ASSERT_VALUE(FunctionAttribute::max_threads_per_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
CERTA_ASSERT_VALUE(FunctionAttribute::static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
CERTA_ASSERT_VALUE(FunctionAttribute::max_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

CERTA_ASSERT_VALUE(ComputeMode::shared, CU_COMPUTEMODE_DEFAULT);
CERTA_ASSERT_VALUE(ComputeMode::prohibited, CU_COMPUTEMODE_PROHIBITED);
CERTA_ASSERT_VALUE(ComputeMode::exclusive_process, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);

CERTA_ASSERT_VALUE(Attribute::threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
CERTA_ASSERT_VALUE(Attribute::block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
CERTA_ASSERT_VALUE(Attribute::grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
CERTA_ASSERT_VALUE(Attribute::shared_memory_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
CERTA_ASSERT_VALUE(Attribute::constant_memory, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
CERTA_ASSERT_VALUE(Attribute::warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
CERTA_ASSERT_VALUE(Attribute::registers_per_block, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
CERTA_ASSERT_VALUE(Attribute::clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
CERTA_ASSERT_VALUE(Attribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
CERTA_ASSERT_VALUE(Attribute::watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
CERTA_ASSERT_VALUE(Attribute::integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
CERTA_ASSERT_VALUE(Attribute::compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
CERTA_ASSERT_VALUE(Attribute::texture_1d, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH);
CERTA_ASSERT_VALUE(Attribute::texture_2d_x, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH);
CERTA_ASSERT_VALUE(Attribute::texture_3d_x, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH);
CERTA_ASSERT_VALUE(Attribute::concurrent_kernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
CERTA_ASSERT_VALUE(Attribute::ecc, CU_DEVICE_ATTRIBUTE_ECC_ENABLED);
CERTA_ASSERT_VALUE(Attribute::tcc, CU_DEVICE_ATTRIBUTE_TCC_DRIVER);
CERTA_ASSERT_VALUE(Attribute::memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
CERTA_ASSERT_VALUE(Attribute::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
CERTA_ASSERT_VALUE(Attribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
CERTA_ASSERT_VALUE(Attribute::threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
CERTA_ASSERT_VALUE(Attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
CERTA_ASSERT_VALUE(Attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
CERTA_ASSERT_VALUE(Attribute::shared_memory_per_multiprocessor,
                   CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
CERTA_ASSERT_VALUE(Attribute::shared_memory_opt_in, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
CERTA_ASSERT_VALUE(Attribute::memory_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);

CERTA_ASSERT_VALUE(driver_error::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
CERTA_ASSERT_VALUE(driver_error::not_initialized, CUDA_ERROR_NOT_INITIALIZED);
CERTA_ASSERT_VALUE(driver_error::deinitialized, CUDA_ERROR_DEINITIALIZED);
CERTA_ASSERT_VALUE(driver_error::invalid_configuration, cudaErrorInvalidConfiguration);
CERTA_ASSERT_VALUE(driver_error::stub_library, CUDA_ERROR_STUB_LIBRARY);
CERTA_ASSERT_VALUE(driver_error::insufficient_driver, cudaErrorInsufficientDriver);
CERTA_ASSERT_VALUE(driver_error::call_requires_newer_driver, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
CERTA_ASSERT_VALUE(driver_error::device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE);
CERTA_ASSERT_VALUE(driver_error::invalid_device_function, cudaErrorInvalidDeviceFunction);
CERTA_ASSERT_VALUE(driver_error::no_device, CUDA_ERROR_NO_DEVICE);
CERTA_ASSERT_VALUE(driver_error::invalid_device, CUDA_ERROR_INVALID_DEVICE);
CERTA_ASSERT_VALUE(driver_error::device_not_licensed, CUDA_ERROR_DEVICE_NOT_LICENSED);
CERTA_ASSERT_VALUE(driver_error::invalid_context, CUDA_ERROR_INVALID_CONTEXT);
CERTA_ASSERT_VALUE(driver_error::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
CERTA_ASSERT_VALUE(driver_error::ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE);
CERTA_ASSERT_VALUE(driver_error::invalid_ptx, CUDA_ERROR_INVALID_PTX);
CERTA_ASSERT_VALUE(driver_error::nvlink_uncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE);
CERTA_ASSERT_VALUE(driver_error::jit_compiler_not_found, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
CERTA_ASSERT_VALUE(driver_error::unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
CERTA_ASSERT_VALUE(driver_error::jit_compilation_disabled, CUDA_ERROR_JIT_COMPILATION_DISABLED);
CERTA_ASSERT_VALUE(driver_error::contained, CUDA_ERROR_CONTAINED);
CERTA_ASSERT_VALUE(driver_error::operating_system, CUDA_ERROR_OPERATING_SYSTEM);
CERTA_ASSERT_VALUE(driver_error::invalid_handle, CUDA_ERROR_INVALID_HANDLE);
CERTA_ASSERT_VALUE(driver_error::illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS);
CERTA_ASSERT_VALUE(driver_error::launch_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
CERTA_ASSERT_VALUE(driver_error::launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT);
CERTA_ASSERT_VALUE(driver_error::context_is_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
CERTA_ASSERT_VALUE(driver_error::assertion, CUDA_ERROR_ASSERT);
CERTA_ASSERT_VALUE(driver_error::hardware_stack_error, CUDA_ERROR_HARDWARE_STACK_ERROR);
CERTA_ASSERT_VALUE(driver_error::illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
CERTA_ASSERT_VALUE(driver_error::misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS);
CERTA_ASSERT_VALUE(driver_error::invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE);
CERTA_ASSERT_VALUE(driver_error::invalid_pc, CUDA_ERROR_INVALID_PC);
CERTA_ASSERT_VALUE(driver_error::launch_failed, CUDA_ERROR_LAUNCH_FAILED);
CERTA_ASSERT_VALUE(driver_error::tensor_memory_leak, CUDA_ERROR_TENSOR_MEMORY_LEAK);
CERTA_ASSERT_VALUE(driver_error::system_not_ready, CUDA_ERROR_SYSTEM_NOT_READY);
CERTA_ASSERT_VALUE(driver_error::system_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
CERTA_ASSERT_VALUE(driver_error::compat_not_supported_on_device, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
CERTA_ASSERT_VALUE(driver_error::mps_connection_failed, CUDA_ERROR_MPS_CONNECTION_FAILED);
CERTA_ASSERT_VALUE(driver_error::mps_rpc_failure, CUDA_ERROR_MPS_RPC_FAILURE);
CERTA_ASSERT_VALUE(driver_error::mps_server_not_ready, CUDA_ERROR_MPS_SERVER_NOT_READY);
CERTA_ASSERT_VALUE(driver_error::mps_max_clients_reached, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED);
CERTA_ASSERT_VALUE(driver_error::mps_max_connections_reached, CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED);
CERTA_ASSERT_VALUE(driver_error::mps_client_terminated, CUDA_ERROR_MPS_CLIENT_TERMINATED);
CERTA_ASSERT_VALUE(driver_error::stream_capture_unsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
CERTA_ASSERT_VALUE(driver_error::stream_capture_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
CERTA_ASSERT_VALUE(driver_error::stream_capture_implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
CERTA_ASSERT_VALUE(driver_error::external_device, CUDA_ERROR_EXTERNAL_DEVICE);
CERTA_ASSERT_VALUE(driver_error::unknown, CUDA_ERROR_UNKNOWN);

}  // namespace certa::cuda
