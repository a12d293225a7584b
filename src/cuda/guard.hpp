// First contact with the driver and with each GPU, guarded against hangs and crashes.
#pragma once

#include <functional>
#include <string>

#include "cuda/gpu.hpp"
#include "platform/isolation.hpp"

namespace certa::cuda {

/// Runs `job` on a thread, and throws driver_hung if it does not return. So the job must own all that it uses.
std::string run_guarded(std::string_view operation, std::function<std::string()> job);
/// The same, but in a child process where that is possible. It throws driver_crashed if the job ends that process.
std::string run_guarded(std::string_view operation, const platform::ChildJob& job, const std::string& argument);

/// Starts the driver, in order to see whether that crashes.
extern const platform::ChildJob driver_trial_job;

/// Starts the driver and returns the number of GPUs, which is positive, or throws the diagnosis. With `screen`, a child
/// process tries it first, so that a driver that crashes cannot end this process.
int start_driver(bool screen);

/// False if the driver has been started, and it or a GPU that certa can use is too old for CUDA 13's libraries.
bool suits_cuda_13();

/// The GPU, once it has computed a known answer in this process. Otherwise throws the diagnosis.
Gpu& probed_gpu(int index);

}  // namespace certa::cuda
