// The remedies that depend on the operating system. Each is one or more whole sentences.
#pragma once

#include <string>

namespace certa::platform {

struct Advice {
  const char* host_out_of_memory;
  const char* thread_refused;
  const char* install_openblas;
  /// For a machine on which NVIDIA's driver was not found. It follows the advice to install one.
  const char* driver_missing;
  const char* driver_is_stub;
  const char* driver_crashed;
  const char* driver_hung;
  const char* driver_out_of_memory;
  const char* driver_cannot_initialise;
  const char* driver_refused_by_system;
  const char* driver_service_not_ready;
  const char* driver_mismatch;
  const char* driver_fails_for_no_known_cause;
  const char* no_gpu_shown;
  const char* ptx_compiler_missing;
  const char* virtual_gpu_unlicensed;
  const char* watchdog_timeout;
  const char* built_without_cuda;
};

extern const Advice advice;

/// How the system's display driver treats a GPU, as far as that matters to computing on it. `is_tcc` is the driver's
/// attribute of that name. The text is empty on Linux, which has no such modes.
std::string describe_display_driver(bool is_tcc);

}  // namespace certa::platform
