// The threads in a block of the two kernels that are written by hand.
#pragma once

namespace certa::arrays::primitives {

inline constexpr int reduce_level_threads = 256;

/// Each thread stages a run in shared memory. For complex128 that is 33 KiB a block, of the 48 KiB that it may declare.
inline constexpr int staged_scan_threads = 64;

}  // namespace certa::arrays::primitives
