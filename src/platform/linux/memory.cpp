// Allocates host memory by mmap, and asks for transparent huge pages for a large block.
#include "platform/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace certa::platform {

std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  const bool huge = bytes > huge_page / 2;
  // The extra room lets the memory start and end on the boundaries of huge pages.
  const std::size_t mapped = bytes + (huge ? 2 * huge_page : 0);
  void* region = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) {
    fail_to_allocate(bytes);
  }
  void* start = region;
  if (huge) {
    std::size_t space = mapped;
    std::align(huge_page, bytes, start, space);
    madvise(start, space, MADV_HUGEPAGE);
  }
  return {start, [region, mapped](void*) { munmap(region, mapped); }};
}

// glibc keeps a block of up to 32 MiB by itself, once one of that size has been freed.
void* allocate_scratch(std::size_t bytes) { return std::malloc(bytes); }
void free_scratch(void* block) { std::free(block); }

}  // namespace certa::platform
