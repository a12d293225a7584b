// The kernels with which the driver layer tests a GPU, its transfers and its launches.
#pragma once

#include "cuda/integrity.hpp"
#include "cuda/kernel.hpp"

namespace certa::cuda {

extern const base::Embedded kernel_image;

CERTA_KERNEL(probe, ProbeArguments, compute_probe_answers, 128)
CERTA_KERNEL(checksums, ChecksumArguments, add_checksums, 256)
CERTA_KERNEL(read_back, ReadBackArguments, read_back, 1024)

}  // namespace certa::cuda
