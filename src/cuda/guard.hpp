// First contact with the driver and with each GPU, guarded against hangs and crashes.
#pragma once

#include <functional>
#include <string>

#include "cuda/gpu.hpp"

namespace certa::cuda {

/// Runs `job` apart from the caller, and throws driver_hung or driver_crashed if it does not return.
/// It runs in a child process if `in_child` and the driver is not yet loaded, as CUDA does not
/// survive a fork; otherwise on a thread. So the job must own all that it uses.
std::string run_guarded(std::string_view operation, bool in_child, std::function<std::string()> job);

/// Starts the driver and returns the number of GPUs, which is positive, or throws the diagnosis. With `screen`, a child
/// process tries it first, so that a driver that crashes cannot end this process.
int start_driver(bool screen);

/// The GPU, once it has computed a known answer in this process. Otherwise throws the diagnosis.
Gpu& probed_gpu(int index);

}  // namespace certa::cuda
