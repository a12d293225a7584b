// Turns the driver's status codes into causes and remedies, and remembers a sticky fault, which is one that leaves CUDA
// unusable for the rest of the process.
#pragma once

#include <string>
#include <string_view>

#include "certa/error.hpp"

namespace certa::cuda {

/// What this thread is doing, for the message of a call that fails.
struct Activity {
  std::string_view operation = "starting CUDA";
  /// -1 before a device is chosen.
  int device = -1;
};
Activity& current_activity();

/// Throws device_lost, naming the first sticky fault, if there has been one.
void throw_if_lost();
void remember_as_sticky(const Error& error);

std::string install_driver_advice();
Error forked_process_error();
Error stub_driver_error();
Error old_driver_error();
Error no_device_error();
Error no_cuda_build_error();

}  // namespace certa::cuda
