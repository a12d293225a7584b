#pragma once

#include <cstdint>
#include <memory>

namespace certa::cpu {

/// Returns uninitialised memory, or throws out_of_memory.
std::shared_ptr<void> allocate_on_host(std::int64_t bytes);

}  // namespace certa::cpu
