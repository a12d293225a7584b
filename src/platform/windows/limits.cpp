// Windows sets no limit on a process's address space. It refuses memory only when the paging file is full.
#include "platform/limits.hpp"

#include "platform/windows/api.hpp"

namespace certa::platform {

std::optional<std::int64_t> mapping_limit() { return std::nullopt; }

bool can_map(std::int64_t bytes) {
  void* const region = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return region != nullptr && VirtualFree(region, 0, MEM_RELEASE) != 0;
}

std::int64_t address_space_per_thread() { return 8 << 20; }

// Code on Windows counts the machine's cores and not a thread's, so there is nothing to gain by confining it.
void with_one_core(const std::function<void()>& action) { action(); }

}  // namespace certa::platform
