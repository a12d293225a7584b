// Stands between certa and the driver, the CUDA runtime, cuBLAS and cuFFT.
//
// certa finds all their functions with dlsym, whose wrapper in host_hooks.cpp asks gpu_hook what to return.
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "arrays/dense/cuda/cublas_api.hpp"
#include "arrays/fft/cuda/cufft_api.hpp"
#include "cuda/driver.hpp"
#include "cuda/integrity.hpp"
#include "faults/campaign/gpu_arithmetic.hpp"
#include "faults/campaign/hooks.hpp"

namespace certa::testing::faults {
namespace {

namespace cublas = arrays::dense::cublas;
namespace cufft = arrays::fft::cufft;

/// CUDA_ERROR_OUT_OF_MEMORY.
constexpr int driver_out_of_memory = 2;

/// Each hook holds this, so that another thread of certa's neither writes nor frees memory while that is being damaged.
std::recursive_mutex hooks_mutex;
/// The injector watches a block of device memory for as long as its entry here lives.
std::map<void*, std::shared_ptr<void>> allocations;
struct KnownKernel {
  void* module;
  std::string name;
};
std::map<void*, KnownKernel> known_kernels;

/// Runs a launch, which the plan may drop or corrupt, and returns its status.
template <class Kernel>
int launch(std::string_view name, const Kernel& kernel) {
  const Aside aside;
  const std::scoped_lock lock(hooks_mutex);
  if (sticky_status() != 0) {
    return sticky_status();
  }
  return aside.plan() == nullptr ? kernel() : run_kernel(name, copy_on_gpu, std::cref(kernel));
}

int allocate(const char* name, void** memory, std::size_t bytes, void* pool, void* stream) {
  if (sticky_status() != 0) {
    return sticky_status();
  }
  if (refuses_memory(Fault::device_allocation, "device memory")) {
    return driver_out_of_memory;
  }
  const Aside aside;
  const int status = call_driver(name, memory, bytes, pool, stream);
  if (status != 0) {
    return status;
  }
  {
    const std::scoped_lock lock(hooks_mutex);
    allocations[*memory] = {*memory, [](void*) {}};
    watch(allocations[*memory], bytes);
  }
  if (aside.plan() != nullptr && aside.plan()->memory != Memory::stale) {
    const unsigned char filler = aside.plan()->memory == Memory::zeros ? 0 : 0x3f;
    call_driver("cuMemsetD8Async", *memory, filler, bytes, stream);
    // Memory that comes from no pool has no stream, so nothing else orders the filling before its first use.
    if (pool == nullptr) {
      call_driver("cuCtxSynchronize");
    }
  }
  return status;
}

int release(const char* name, void* memory, void* stream) {
  const std::scoped_lock lock(hooks_mutex);
  allocations.erase(memory);
  return call_driver(name, memory, stream);
}

/// The plan may flip a bit of a result that has been checked, just before it leaves the GPU.
void corrupt_before_download(const void* from, std::size_t bytes, const Plan* plan) {
  if (plan != nullptr && bytes > 0 && strikes(Fault::bit_in_copy, "the download of " + std::to_string(bytes))) {
    flip_a_bit_of(const_cast<void*>(from), bytes, copy_on_gpu, plan->seed);
  }
}

/// The plan may flip one bit of a copy between the host and the device.
int transfer(void* to, const void* from, std::size_t bytes, void* stream) {
  const Aside aside;
  const std::scoped_lock lock(hooks_mutex);
  if (sticky_status() != 0) {
    return sticky_status();
  }
  if (aside.plan() == nullptr || bytes == 0 || is_watched(to) == is_watched(from)) {
    return call_driver("cuMemcpyAsync", to, from, bytes, stream);
  }
  const bool is_upload = is_watched(to);
  if (is_upload) {
    note_upload(to, bytes);
  } else {
    corrupt_before_download(from, bytes, aside.plan());
  }
  const int status = call_driver("cuMemcpyAsync", to, from, bytes, stream);
  if (strikes(Fault::corrupted_transfer, (is_upload ? "upload of " : "download of ") + std::to_string(bytes))) {
    flip_a_bit_of(to, bytes, copy_on_gpu, aside.plan()->seed);
  }
  return status;
}

/// A small result comes to the host through a kernel, and the plan may flip a bit of that too.
void corrupt_read_back(const cuda::ReadBackArguments& arguments) {
  if (const Aside aside; aside.plan() != nullptr && arguments.words > 0 &&
                         strikes(Fault::corrupted_transfer, "reading back " + std::to_string(4 * arguments.words))) {
    call_driver("cuCtxSynchronize");
    flip_a_bit_of(arguments.words_on_host, 4 * arguments.words, copy_on_host, aside.plan()->seed);
  }
}

int get_function_and_keep_name(void** function, void* module, const char* name) {
  const Aside aside;
  const int status = call_driver("cuModuleGetFunction", function, module, name);
  const std::scoped_lock lock(hooks_mutex);
  known_kernels[*function] = {.module = module, .name = name};
  return status;
}

int load_module(void** module, const void* image) {
  const Aside aside;
  const std::scoped_lock lock(hooks_mutex);
  const int status = call_driver("cuModuleLoadData", module, image);
  note_loaded_module(*module);
  return status;
}

void* nvrtc = nullptr;

int get_cubin_and_keep_ptx(void* program, char* cubin) {
  const Aside aside;
  const std::scoped_lock lock(hooks_mutex);
  const auto call = [&](const char* name, void* output) {
    return reinterpret_cast<int (*)(void*, void*)>(__real_dlsym(nvrtc, name))(program, output);
  };
  if (std::size_t bytes = 0; call("nvrtcGetPTXSize", &bytes) == 0 && bytes > 0) {
    std::string ptx(bytes - 1, ' ');
    call("nvrtcGetPTX", ptx.data());
    note_compiled_ptx(std::move(ptx));
  }
  return call("nvrtcGetCUBIN", cubin);
}

/// A launch through the driver. `launch_function` makes it, with the function that it is given.
template <class Launch>
int launch_kernel(void* function, const cuda::LaunchConfig& config, void** parameters, const Launch& launch_function) {
  const std::scoped_lock lock(hooks_mutex);
  const KnownKernel& kernel = known_kernels.at(function);
  // The second parameter of certa's own kernels is their stream's ledger. A flip there is always caught, and would
  // flatter the totals, so the injector stops watching it.
  if (kernel.name.starts_with("certa_")) {
    allocations.erase(*static_cast<void**>(parameters[1]));
  }
  if (const Aside aside; aside.plan() != nullptr && aside.plan()->fault == Fault::wrong_arithmetic) {
    const KernelLaunch described{.module = kernel.module,
                                 .name = kernel.name,
                                 .threads_along_x = config.grid[0] * config.block[0],
                                 .shared_bytes = config.shared_bytes,
                                 .launch_instead = launch_function};
    if (can_be_patched(described) && strikes(Fault::wrong_arithmetic, kernel.name)) {
      bool has_struck = false;
      const int status = launch_with_wrong_instruction(described, aside.plan()->seed, has_struck);
      if (!has_struck) {
        postpone_strike();
      }
      return status;
    }
  }
  const auto* const read_back =
      kernel.name == "certa_read_back" ? static_cast<const cuda::ReadBackArguments*>(parameters[0]) : nullptr;
  if (const Aside aside; read_back != nullptr) {
    corrupt_before_download(read_back->from, 4 * read_back->words, aside.plan());
  }
  const int status = launch(kernel.name, [&] { return launch_function(function); });
  if (read_back != nullptr) {
    corrupt_read_back(*read_back);
  }
  return status;
}

int launch_with_sizes(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                      unsigned z, unsigned shared_bytes, void* stream, void** parameters, void** extra) {
  const cuda::LaunchConfig config{.grid = {grid_x, grid_y, grid_z},
                                  .block = {x, y, z},
                                  .shared_bytes = shared_bytes,
                                  .stream = stream,
                                  .attributes = nullptr,
                                  .attribute_count = 0};
  return launch_kernel(function, config, parameters, [&](void* given) {
    return call_driver("cuLaunchKernel", given, grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, parameters,
                       extra);
  });
}

int launch_with_config(const cuda::LaunchConfig* config, void* function, void** parameters, void** extra) {
  return launch_kernel(function, *config, parameters,
                       [&](void* given) { return call_driver("cuLaunchKernelEx", config, given, parameters, extra); });
}

/// A wrapper is a plain function, so it finds the function that it wraps in a static variable. There is one for each of
/// these. certa looks a routine of cuBLAS up just before each call, so all of those can share one.
enum class Wrapper { cublas_routine, cublas_create, cufft_execute, cufft_plan, pinned_memory };

struct Wrapped {
  Function function = nullptr;
  std::string name;
};

template <Wrapper Which>
Wrapped& wrapped() {
  static Wrapped target;
  return target;
}

/// Returns a wrapper that makes a library's function one kernel to the campaign.
template <Wrapper Which>
void* wrap_as_kernel(std::string_view name, void* real) {
  wrapped<Which>() = {.function = reinterpret_cast<Function>(real), .name = std::string(name)};
  return reinterpret_cast<void*>(+[](CERTA_WORDS(Word)) {
    return launch(wrapped<Which>().name, [&] { return wrapped<Which>().function(CERTA_WORDS()); });
  });
}

/// Returns a wrapper that makes a function a chance to run out of memory, in which case its status is `OutOfMemory`.
template <Wrapper Which, auto OutOfMemory>
void* wrap_as_allocation(std::string_view name, void* real) {
  wrapped<Which>() = {.function = reinterpret_cast<Function>(real), .name = std::string(name)};
  return reinterpret_cast<void*>(+[](CERTA_WORDS(Word)) {
    const bool is_refused = refuses_memory(Fault::device_allocation, wrapped<Which>().name);
    const Aside aside;
    return is_refused ? static_cast<int>(OutOfMemory) : wrapped<Which>().function(CERTA_WORDS());
  });
}

bool is_cublas_routine(std::string_view name) {
#define CERTA_SYMBOL_NAME(routine, T, symbol, ...) #symbol,
  static const std::set<std::string_view> routines{CERTA_CUBLAS_ROUTINES(CERTA_SYMBOL_NAME)};
#undef CERTA_SYMBOL_NAME
  return routines.contains(name) || name == cublas::cublasGemmStridedBatchedEx_64.symbol;
}

template <class Hook>
void* address_of(Hook hook) {
  return reinterpret_cast<void*>(+hook);
}

}  // namespace

void copy_on_gpu(void* to, const void* from, std::size_t bytes) {
  call_driver("cuCtxSynchronize");
  call_driver("cuMemcpyAsync", to, from, bytes, nullptr);
  call_driver("cuCtxSynchronize");
}

void* gpu_hook(void* library, std::string_view name, void* real) {
  if (name == "cuInit" || name == "cuDriverGetVersion") {
    driver = library;
  }
  static const std::map<std::string_view, void*> driver_hooks{
      {"cuLaunchKernel", address_of(launch_with_sizes)},
      {"cuLaunchKernelEx", address_of(launch_with_config)},
      {"cuModuleLoadData", address_of(load_module)},
      {"cuMemAllocFromPoolAsync", address_of([](void** memory, std::size_t bytes, void* pool, void* stream) {
         return allocate("cuMemAllocFromPoolAsync", memory, bytes, pool, stream);
       })},
      {"cuMemAlloc_v2", address_of([](void** memory, std::size_t bytes) {
         return allocate("cuMemAlloc_v2", memory, bytes, nullptr, nullptr);
       })},
      {"cuMemFreeAsync",
       address_of([](void* memory, void* stream) { return release("cuMemFreeAsync", memory, stream); })},
      {"cuMemFree_v2", address_of([](void* memory) { return release("cuMemFree_v2", memory, nullptr); })},
      {"cuStreamSynchronize", address_of([](void* stream) {
         const int status = call_driver("cuStreamSynchronize", stream);
         return sticky_status() != 0 ? sticky_status() : status;
       })},
      {"cuMemcpyAsync", address_of(transfer)},
      {"cuModuleGetFunction", address_of(get_function_and_keep_name)}};
  if (const auto found = driver_hooks.find(name); found != driver_hooks.end()) {
    return found->second;
  }
  if (name == "nvrtcGetCUBIN") {
    nvrtc = library;
    return address_of(get_cubin_and_keep_ptx);
  }
  if (name == "cuMemHostAlloc") {
    return wrap_as_allocation<Wrapper::pinned_memory, driver_out_of_memory>(name, real);
  }
  if (name == cublas::cublasCreate_v2.symbol) {
    return wrap_as_allocation<Wrapper::cublas_create, cublas::Status::allocation_failed>(name, real);
  }
  if (name == cufft::cufftMakePlanMany64.symbol) {
    return wrap_as_allocation<Wrapper::cufft_plan, cufft::Status::allocation_failed>(name, real);
  }
  if (name == cufft::cufftXtExec.symbol) {
    return wrap_as_kernel<Wrapper::cufft_execute>(name, real);
  }
  return is_cublas_routine(name) ? wrap_as_kernel<Wrapper::cublas_routine>(name, real) : real;
}

// Functors launch through the runtime, which a build without CUDA lacks.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" [[gnu::weak]] int __real___cudaLaunchKernel(CERTA_WORDS(Word));
extern "C" [[gnu::weak]] int __real_cudaLaunchKernelExC(Word config, Word function, Word parameters);

extern "C" int __wrap___cudaLaunchKernel(CERTA_WORDS(Word)) {
  return launch("runtime kernel", [&] { return __real___cudaLaunchKernel(CERTA_WORDS()); });
}

extern "C" int __wrap_cudaLaunchKernelExC(Word config, Word function, Word parameters) {
  return launch("runtime kernel", [&] { return __real_cudaLaunchKernelExC(config, function, parameters); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace certa::testing::faults
