// The runtime's own kernels.
#pragma once

#include "runtime/block_checksums.hpp"
#include "runtime/strided_copy.hpp"
#include "runtime/view_checksum.hpp"

namespace certa::runtime {

extern const base::Embedded kernel_image;

CERTA_TASK_KERNEL(block_checksums, BlockChecksums)
CERTA_TASK_KERNEL(strided_copy, StridedCopy)
CERTA_TASK_KERNEL(view_checksum, ViewChecksum)

}  // namespace certa::runtime
