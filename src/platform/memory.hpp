// Host memory, allocated in the way that is quickest on each system.
#pragma once

#include <memory>

namespace certa::platform {

/// Zeroed memory, in huge pages where the system has them: strided access otherwise misses the TLB.
std::shared_ptr<void> allocate_pages(std::size_t bytes);

/// `malloc` and `free`, for code that asks again and again for blocks of the same few sizes. The next request gets a
/// freed block whose pages are still mapped.
void* allocate_scratch(std::size_t bytes);
void free_scratch(void* block);

[[noreturn]] void fail_to_allocate(std::size_t bytes);

}  // namespace certa::platform
