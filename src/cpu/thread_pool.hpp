// The process's one pool of threads.
#pragma once

#include <cstdint>
#include <functional>

namespace certa::cpu {

/// One for each core that this process may use.
int default_threads();

/// Calls `body(i)` for each i below `count`, on the calling thread and at most `threads` - 1 of the pool's. Items begin
/// in order. After an exception no further item begins, and the first exception is rethrown here.
///
/// Any number of threads may call this at once, and so may `body`. Capabilities use runtime::Queue::parallel_for, which
/// adds cancellation.
void parallel_for(int threads, std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace certa::cpu
