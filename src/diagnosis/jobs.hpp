// The parts of `doctor` that touch the driver, and so run in a child process. Each answers with its findings as text.
#pragma once

#include "platform/isolation.hpp"

namespace certa::diagnosis {

/// Starts the driver. It has no argument.
extern const platform::ChildJob driver_job;
/// Runs some of the probes on a GPU. The argument is "GPU FIRST COUNT", of which the last two select the probes.
extern const platform::ChildJob gpu_job;
/// Loads one of NVIDIA's libraries. The argument is "VENDOR GPUS": the Vendor's number, and how many GPUs the driver
/// shows.
extern const platform::ChildJob library_job;

}  // namespace certa::diagnosis
