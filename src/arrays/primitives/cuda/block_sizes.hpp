// The threads in a block of the two kernels that are not plain tasks: reduce_level.cuh and scan_in_one_pass.cuh.
#pragma once

namespace certa::arrays::primitives {

inline constexpr int reduce_level_threads = 64;

/// Each thread keeps 32 elements and one of padding in shared memory. For complex128 that is 33 KiB a block, of the 48
/// KiB that a kernel may declare.
inline constexpr int one_pass_scan_threads = 64;

}  // namespace certa::arrays::primitives
