// Stands between certa and the driver, the CUDA runtime, cuBLAS and cuFFT.
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "faults/campaign/hooks.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name.
extern "C" void* __real_dlsym(void* library, const char* name);

namespace certa::testing::faults {
namespace {

void* driver = nullptr;

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  void* const function = __real_dlsym(driver, name);
  return function == nullptr ? 0 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void copy_now(void* to, const void* from, std::size_t bytes) {
  call("cuCtxSynchronize");
  call("cuMemcpyAsync", to, from, bytes, nullptr);
  call("cuCtxSynchronize");
}

std::mutex mutex;
std::map<void*, std::shared_ptr<void>> allocations;
std::map<void*, std::string> kernel_names;

int launch(std::string_view name, const std::function<int()>& kernel) {
  const Aside aside;
  return sticky_status() != 0      ? sticky_status()
         : aside.plan() == nullptr ? kernel()
                                   : run_kernel(name, copy_now, kernel);
}

/// A small reference, so that making the std::function allocates nothing.
template <class Kernel>
int launch_quietly(std::string_view name, const Kernel& kernel) {
  return launch(name, std::cref(kernel));
}

int allocate(const char* name, void** memory, std::size_t bytes, void* pool, void* stream) {
  constexpr int out_of_memory = 2;
  if (sticky_status() != 0 || refuses_memory(Fault::device_allocation, "device memory")) {
    return sticky_status() != 0 ? sticky_status() : out_of_memory;
  }
  const Aside aside;
  const int status = call(name, memory, bytes, pool, stream);
  if (status == 0) {
    const std::scoped_lock lock(mutex);
    watch(allocations[*memory] = {*memory, [](void*) {}}, bytes);
  }
  if (status == 0 && aside.plan() != nullptr && aside.plan()->memory != Memory::stale) {
    const unsigned char filler = aside.plan()->memory == Memory::zeros ? 0 : 0x3f;
    call("cuMemsetD8Async", *memory, filler, bytes, stream);
  }
  return status;
}

int release(const char* name, void* memory, void* stream) {
  const std::scoped_lock lock(mutex);
  allocations.erase(memory);
  return call(name, memory, stream);
}

int transfer(void* to, const void* from, std::size_t bytes, void* stream) {
  const Aside aside;
  if (sticky_status() != 0) {
    return sticky_status();
  }
  const int status = call("cuMemcpyAsync", to, from, bytes, stream);
  if (aside.plan() != nullptr && bytes > 0 && is_watched(to) != is_watched(from) &&
      strikes(Fault::spoilt_transfer, (is_watched(to) ? "upload of " : "download of ") + std::to_string(bytes))) {
    std::mt19937_64 random(aside.plan()->seed);
    char* const address = static_cast<char*>(to) + random() % bytes;
    unsigned char byte = 0;
    copy_now(&byte, address, 1);
    byte ^= 1U << random() % 8;
    copy_now(address, &byte, 1);
  }
  return status;
}

int name_kernel(void** function, void* module, const char* name) {
  const Aside aside;
  const int status = call("cuModuleGetFunction", function, module, name);
  const std::scoped_lock lock(mutex);
  kernel_names[*function] = name;
  return status;
}

std::string_view name_of(Word function) {
  const std::scoped_lock lock(mutex);
  return kernel_names.at(reinterpret_cast<void*>(function));  // NOLINT(performance-no-int-to-ptr)
}

/// A library's function that is one kernel to the campaign. Each instance keeps its own address.
template <int Instance>
void* as_kernel(std::string_view name, void* real) {
  static Function forward = nullptr;
  static std::string title;
  forward = reinterpret_cast<Function>(real);
  title = name;
  return reinterpret_cast<void*>(
      +[](CERTA_WORDS(Word)) { return launch_quietly(title, [&] { return forward(CERTA_WORDS()); }); });
}

/// One that gives `Refusal` when it cannot get memory.
template <int Refusal, int Instance = 0>
void* as_allocation(std::string_view name, void* real) {
  static Function forward = nullptr;
  static std::string title;
  forward = reinterpret_cast<Function>(real);
  title = name;
  return reinterpret_cast<void*>(+[](CERTA_WORDS(Word)) {
    const bool is_refused = refuses_memory(Fault::device_allocation, title);
    const Aside aside;
    return is_refused ? Refusal : forward(CERTA_WORDS());
  });
}

template <class Hook>
void* address_of(Hook hook) {
  return reinterpret_cast<void*>(+hook);
}

}  // namespace

void* gpu_hook(void* library, std::string_view name, void* real) {
  driver = name == "cuInit" || name == "cuDriverGetVersion" ? library : driver;
  static const std::map<std::string_view, void*> of_driver{
      {"cuLaunchKernel", address_of([](CERTA_WORDS(Word)) {
         return launch_quietly(name_of(a), [&] { return call("cuLaunchKernel", CERTA_WORDS()); });
       })},
      {"cuLaunchKernelEx", address_of([](Word config, Word function, Word parameters, Word extra) {
         return launch_quietly(name_of(function),
                               [&] { return call("cuLaunchKernelEx", config, function, parameters, extra); });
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
         const int status = call("cuStreamSynchronize", stream);
         return sticky_status() != 0 ? sticky_status() : status;
       })},
      {"cuMemcpyAsync", address_of(transfer)},
      {"cuModuleGetFunction", address_of(name_kernel)}};
  if (const auto found = of_driver.find(name); found != of_driver.end()) {
    return found->second;
  }
  // certa looks a library's function up just before each call, so those of one library can share a hook.
  return name.starts_with("cublas") && name.ends_with("_64") ? as_kernel<0>(name, real)
         : name == "cufftXtExec"                             ? as_kernel<1>(name, real)
         : name == "cublasCreate_v2"                         ? as_allocation<3>(name, real)
         : name == "cufftMakePlanMany64"                     ? as_allocation<2>(name, real)
         : name == "cuMemHostAlloc"                          ? as_allocation<2, 1>(name, real)
                                                             : real;
}

// CUB and functors launch through the runtime, which a build without CUDA lacks.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" [[gnu::weak]] int __real___cudaLaunchKernel(CERTA_WORDS(Word));
extern "C" [[gnu::weak]] int __real_cudaLaunchKernelExC(Word config, Word function, Word parameters);

extern "C" int __wrap___cudaLaunchKernel(CERTA_WORDS(Word)) {
  return launch_quietly("runtime kernel", [&] { return __real___cudaLaunchKernel(CERTA_WORDS()); });
}

extern "C" int __wrap_cudaLaunchKernelExC(Word config, Word function, Word parameters) {
  return launch_quietly("runtime kernel", [&] { return __real_cudaLaunchKernelExC(config, function, parameters); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace certa::testing::faults
