// The kernels with which the driver layer tests a GPU and its transfers.
#pragma once

#include "cuda/integrity.hpp"
#include "cuda/kernel.hpp"

namespace certa::cuda {

extern const base::Embedded kernel_image;

CERTA_KERNEL(probe, ProbeArguments, compute_probe_answers, 128)
CERTA_KERNEL(hash, HashArguments, hash_transfer, 256)

}  // namespace certa::cuda
