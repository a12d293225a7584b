// OpenBLAS, loaded at run time and kept within the limits of the process.
#pragma once

#include <cstdint>
#include <functional>

#include "platform/library_search.hpp"

namespace certa::cpu {

/// Loaded on first use. Calls go through its own handle, so that libcerta_blas never calls itself.
const platform::Library& openblas();

/// Runs `calls`, which use OpenBLAS, with up to `threads` threads. Throws out_of_memory if there is no room for even
/// one thread's work buffer.
void with_openblas(int threads, const std::function<void()>& calls);

/// Waits for the calls of OpenBLAS in flight. Any later call by another thread then waits for the process to end.
void close_openblas_for_exit();

}  // namespace certa::cpu
