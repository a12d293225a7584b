// Host memory straight from the operating system.
#pragma once

#include <memory>

namespace certa::platform {

/// Zeroed memory, in huge pages where the system has them: strided access otherwise misses the TLB.
std::shared_ptr<void> allocate_pages(std::size_t bytes);

[[noreturn]] void fail_to_allocate(std::size_t bytes);

}  // namespace certa::platform
