// Stands between certa and the host's allocators, its loader, its parallel loops and OpenBLAS.
//
// The linker's --wrap sends calls of a function f to __wrap_f, and calls of __real_f to the original.
// tests/CMakeLists.txt lists the wrapped functions.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <new>

#include "faults/campaign/hooks.hpp"

namespace certa::testing::faults {
namespace {

/// Returns a wrapper that makes a routine of OpenBLAS one kernel to the campaign. certa keeps the address that it looks
/// up, so each routine needs a `Instance` of its own, in which the wrapper finds the real function.
template <int Instance>
void* wrap_blas_routine(void* real) {
  static Function forward = nullptr;
  forward = reinterpret_cast<Function>(real);
  return reinterpret_cast<void*>(+[](CERTA_WORDS(Word)) {
    const Aside aside;
    const auto kernel = [&] { return forward(CERTA_WORDS()); };
    const bool may_fail = aside.plan() != nullptr && !aside.plan()->on_gpu;
    return may_fail ? run_kernel("OpenBLAS", copy_on_host, kernel) : kernel();
  });
}

/// What certa gets in place of a library's function. The routines of OpenBLAS are those that the workloads call.
void* hook_for(void* library, std::string_view name, void* real) {
  if (name == "dgemm_") {
    return wrap_blas_routine<0>(real);
  }
  if (name == "sgemm_") {
    return wrap_blas_routine<1>(real);
  }
  if (name == "dtrsm_") {
    return wrap_blas_routine<2>(real);
  }
  return gpu_hook(library, name, real);
}

using Body = std::function<void(std::int64_t)>;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real_dlopen(const char* path, int flags);
extern "C" void* __real_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset);

extern "C" void* __wrap_dlsym(void* library, const char* name) {
  const Aside aside;
  void* const real = __real_dlsym(library, name);
  return real == nullptr ? nullptr : hook_for(library, name, real);
}

extern "C" void* __wrap_dlopen(const char* path, int flags) {
  const Aside aside;
  const std::string file = path == nullptr ? "" : std::filesystem::path(path).filename();
  const bool is_missing = !file.empty() && __real_dlopen(path, RTLD_LAZY | RTLD_NOLOAD) == nullptr && hides(file);
  return __real_dlopen(is_missing ? ("/nowhere/" + file).c_str() : path, flags);
}

extern "C" void* __wrap_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  if (refuses_memory(Fault::host_allocation, "mmap")) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  return __real_mmap(address, bytes, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// The wrapper of cpu::allocate_on_host fills new memory as the plan says, and lets its bits be flipped.
std::shared_ptr<void> real_allocate(std::int64_t bytes) asm("__real__ZN5certa3cpu16allocate_on_hostEl");
std::shared_ptr<void> allocate_watched(std::int64_t bytes) asm("__wrap__ZN5certa3cpu16allocate_on_hostEl");
std::shared_ptr<void> allocate_watched(std::int64_t bytes) {
  std::shared_ptr<void> memory = real_allocate(bytes);
  if (const Aside aside; aside.plan() != nullptr && !aside.plan()->on_gpu) {
    std::memset(memory.get(), aside.plan()->memory == Memory::zeros ? 0 : 0x3f, bytes);
    watch(memory, bytes);
  }
  return memory;
}

// The wrapper of cpu::parallel_for lets a bit flip in what a loop wrote. Unlike a launch, a loop is never dropped.
void real_loop(int threads, std::int64_t count,
               const Body& body) asm("__real__ZN5certa3cpu12parallel_forEilRKSt8functionIFvlEE");
void loop_as_kernel(int threads, std::int64_t count,
                    const Body& body) asm("__wrap__ZN5certa3cpu12parallel_forEilRKSt8functionIFvlEE");
void loop_as_kernel(int threads, std::int64_t count, const Body& body) {
  if (const Aside aside; aside.plan() != nullptr && !aside.plan()->on_gpu &&
                         (aside.plan()->fault == Fault::flipped_bit || aside.plan()->fault == Fault::burst)) {
    const auto kernel = [&] {
      real_loop(threads, count, body);
      return 0;
    };
    run_kernel("loop", copy_on_host, kernel, /*may_idle=*/false);
    return;
  }
  real_loop(threads, count, body);
}

}  // namespace certa::testing::faults

void* operator new(std::size_t bytes) {
  if (certa::testing::faults::refuses_memory(certa::testing::faults::Fault::host_allocation, "operator new")) {
    throw std::bad_alloc();
  }
  return std::malloc(bytes);
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return certa::testing::faults::refuses_memory(certa::testing::faults::Fault::host_allocation, "operator new")
             ? nullptr
             : std::malloc(bytes);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
