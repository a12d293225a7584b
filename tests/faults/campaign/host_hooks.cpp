// Stands between certa and the host's allocators, its loader, its parallel loops and OpenBLAS.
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

void copy_on_host(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    std::memcpy(to, from, bytes);
  }
}

template <int Instance>
void* as_kernel(void* real) {
  static Function forward = nullptr;
  forward = reinterpret_cast<Function>(real);
  return reinterpret_cast<void*>(+[](CERTA_WORDS(Word)) {
    const Aside aside;
    const auto kernel = [&] { return forward(CERTA_WORDS()); };
    return aside.plan() == nullptr || aside.plan()->on_gpu ? kernel() : run_kernel("OpenBLAS", copy_on_host, kernel);
  });
}

using Body = std::function<void(std::int64_t)>;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real_dlsym(void* library, const char* name);
extern "C" void* __real_dlopen(const char* path, int flags);
extern "C" void* __real_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset);

extern "C" void* __wrap_dlsym(void* library, const char* name) {
  const Aside aside;
  void* const real = __real_dlsym(library, name);
  const std::string_view wanted = name;
  return real == nullptr      ? nullptr
         : wanted == "dgemm_" ? as_kernel<0>(real)
         : wanted == "sgemm_" ? as_kernel<1>(real)
         : wanted == "dtrsm_" ? as_kernel<2>(real)
                              : gpu_hook(library, wanted, real);
}

extern "C" void* __wrap_dlopen(const char* path, int flags) {
  const Aside aside;
  const std::string file = path == nullptr ? "" : std::filesystem::path(path).filename();
  const bool is_missing = !file.empty() && __real_dlopen(path, RTLD_LAZY | RTLD_NOLOAD) == nullptr && hides(file);
  return __real_dlopen(is_missing ? ("/nowhere/" + file).c_str() : path, flags);
}

extern "C" void* __wrap_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  if (refuses_memory(certa::testing::faults::Fault::host_allocation, "mmap")) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  return __real_mmap(address, bytes, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

std::shared_ptr<void> allocate(std::int64_t bytes) asm("__real__ZN5certa3cpu16allocate_on_hostEl");
std::shared_ptr<void> allocate_watched(std::int64_t bytes) asm("__wrap__ZN5certa3cpu16allocate_on_hostEl");
std::shared_ptr<void> allocate_watched(std::int64_t bytes) {
  std::shared_ptr<void> memory = allocate(bytes);
  if (const Aside aside; aside.plan() != nullptr && !aside.plan()->on_gpu) {
    std::memset(memory.get(), aside.plan()->memory == Memory::zeros ? 0 : 0x3f, bytes);
    watch(memory, bytes);
  }
  return memory;
}

void loop(int threads, std::int64_t count,
          const Body& body) asm("__real__ZN5certa3cpu12parallel_forEilRKSt8functionIFvlEE");
void loop_as_kernel(int threads, std::int64_t count,
                    const Body& body) asm("__wrap__ZN5certa3cpu12parallel_forEilRKSt8functionIFvlEE");
void loop_as_kernel(int threads, std::int64_t count, const Body& body) {
  if (const Aside aside;
      aside.plan() != nullptr && !aside.plan()->on_gpu && aside.plan()->fault == Fault::flipped_bit) {
    run_kernel("loop", copy_on_host, [&] { return loop(threads, count, body), 0; }, false);
    return;
  }
  loop(threads, count, body);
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
