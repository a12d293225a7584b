#pragma once

#include <cstdint>
#include <functional>

namespace certa::core {

int default_threads();

/// Calls `body(i)` for each i below `count`, on at most `threads` threads, and rethrows an exception
/// that it threw.
void parallel_for(int threads, std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace certa::core
