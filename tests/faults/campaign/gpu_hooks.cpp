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
#include "faults/campaign/hooks.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name.
extern "C" void* __real_dlsym(void* library, const char* name);

namespace certa::testing::faults {
namespace {

namespace cublas = arrays::dense::cublas;
namespace cufft = arrays::fft::cufft;

/// CUDA_ERROR_OUT_OF_MEMORY.
constexpr int driver_out_of_memory = 2;

void* driver = nullptr;

/// Calls the real driver. A stand-in driver may lack the function, which then counts as a success.
template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  void* const function = __real_dlsym(driver, name);
  return function == nullptr ? 0 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

/// Copies between the device and the host, after all queued work and before any more.
void copy_now(void* to, const void* from, std::size_t bytes) {
  call_driver("cuCtxSynchronize");
  call_driver("cuMemcpyAsync", to, from, bytes, nullptr);
  call_driver("cuCtxSynchronize");
}

std::mutex tables_mutex;
/// The injector watches a block of device memory for as long as its entry here lives.
std::map<void*, std::shared_ptr<void>> allocations;
std::map<void*, std::string> kernel_names;

/// Runs a launch, which the plan may drop or corrupt, and returns its status.
template <class Kernel>
int launch(std::string_view name, const Kernel& kernel) {
  const Aside aside;
  if (sticky_status() != 0) {
    return sticky_status();
  }
  return aside.plan() == nullptr ? kernel() : run_kernel(name, copy_now, std::cref(kernel));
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
    const std::scoped_lock lock(tables_mutex);
    allocations[*memory] = {*memory, [](void*) {}};
    watch(allocations[*memory], bytes);
  }
  if (aside.plan() != nullptr && aside.plan()->memory != Memory::stale) {
    const unsigned char filler = aside.plan()->memory == Memory::zeros ? 0 : 0x3f;
    call_driver("cuMemsetD8Async", *memory, filler, bytes, stream);
  }
  return status;
}

int release(const char* name, void* memory, void* stream) {
  const std::scoped_lock lock(tables_mutex);
  allocations.erase(memory);
  return call_driver(name, memory, stream);
}

/// The plan may flip one bit of a copy between the host and the device.
int transfer(void* to, const void* from, std::size_t bytes, void* stream) {
  const Aside aside;
  if (sticky_status() != 0) {
    return sticky_status();
  }
  const int status = call_driver("cuMemcpyAsync", to, from, bytes, stream);
  if (aside.plan() != nullptr && bytes > 0 && is_watched(to) != is_watched(from) &&
      strikes(Fault::corrupted_transfer, (is_watched(to) ? "upload of " : "download of ") + std::to_string(bytes))) {
    std::mt19937_64 random(aside.plan()->seed);
    char* const address = static_cast<char*>(to) + random() % bytes;
    unsigned char byte = 0;
    copy_now(&byte, address, 1);
    byte ^= 1U << random() % 8;
    copy_now(address, &byte, 1);
  }
  return status;
}

int get_function_and_keep_name(void** function, void* module, const char* name) {
  const Aside aside;
  const int status = call_driver("cuModuleGetFunction", function, module, name);
  const std::scoped_lock lock(tables_mutex);
  kernel_names[*function] = name;
  return status;
}

std::string_view kernel_name(Word function) {
  const std::scoped_lock lock(tables_mutex);
  return kernel_names.at(reinterpret_cast<void*>(function));  // NOLINT(performance-no-int-to-ptr)
}

/// The second parameter of certa's own kernels is their stream's count of launches. A flip there is always caught, and
/// would flatter the totals, so the injector stops watching it.
void ignore_launch_counter(Word function, Word parameters) {
  if (kernel_name(function).starts_with("certa_")) {
    const std::scoped_lock lock(tables_mutex);
    allocations.erase(*reinterpret_cast<void***>(parameters)[1]);  // NOLINT(performance-no-int-to-ptr)
  }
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
  return routines.contains(name);
}

template <class Hook>
void* address_of(Hook hook) {
  return reinterpret_cast<void*>(+hook);
}

}  // namespace

void* gpu_hook(void* library, std::string_view name, void* real) {
  if (name == "cuInit" || name == "cuDriverGetVersion") {
    driver = library;
  }
  static const std::map<std::string_view, void*> driver_hooks{
      {"cuLaunchKernel", address_of([](CERTA_WORDS(Word)) {
         // The first word is the kernel, and the tenth its parameters.
         ignore_launch_counter(a, j);
         return launch(kernel_name(a), [&] { return call_driver("cuLaunchKernel", CERTA_WORDS()); });
       })},
      {"cuLaunchKernelEx", address_of([](Word config, Word function, Word parameters, Word extra) {
         ignore_launch_counter(function, parameters);
         return launch(kernel_name(function),
                       [&] { return call_driver("cuLaunchKernelEx", config, function, parameters, extra); });
       })},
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

// CUB and functors launch through the runtime, which a build without CUDA lacks.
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
