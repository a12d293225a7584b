// Allocates host memory by VirtualAlloc. Huge pages would need a privilege that users do not have.
#include "platform/memory.hpp"

#include "platform/windows/api.hpp"

namespace certa::platform {

std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  void* const region = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (region == nullptr) {
    fail_to_allocate(bytes);
  }
  return {region, [](void* start) { VirtualFree(start, 0, MEM_RELEASE); }};
}

}  // namespace certa::platform
