// Allocates host memory by VirtualAlloc. Huge pages would need a privilege that users do not have.
#include "platform/memory.hpp"

#include <malloc.h>

#include <array>
#include <cstdlib>

#include "platform/per_thread.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

using HeapBlock = std::unique_ptr<void, decltype([](void* block) { std::free(block); })>;

/// Windows' heap gives a large block back to the system as soon as it is freed, and each page of the next one then
/// costs a fault. So each thread keeps the last few that it freed, the newest first.
auto& spare_blocks() {
  return per_thread([] { return std::array<HeapBlock, 4>(); });
}

/// Up to this size, the low-fragmentation heap keeps freed blocks by itself.
constexpr std::size_t smallest_spare_block = 16 << 10;
/// This bounds the memory that an idle thread holds.
constexpr std::size_t largest_spare_block = 16 << 20;

}  // namespace

std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  void* const region = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (region == nullptr) {
    fail_to_allocate(bytes);
  }
  return {region, [](void* start) { VirtualFree(start, 0, MEM_RELEASE); }};
}

void* allocate_scratch(std::size_t bytes) {
  for (HeapBlock& spare : spare_blocks()) {
    if (spare && _msize(spare.get()) == bytes) {
      return spare.release();
    }
  }
  return std::malloc(bytes);
}

void free_scratch(void* block) {
  HeapBlock freed(block);
  if (const std::size_t bytes = freed ? _msize(block) : 0;
      bytes < smallest_spare_block || bytes > largest_spare_block) {
    return;
  }
  // Each spare moves down one place, as far as the first gap. If there is none, the oldest is freed.
  for (HeapBlock& spare : spare_blocks()) {
    if (freed) {
      std::swap(spare, freed);
    }
  }
}

}  // namespace certa::platform
