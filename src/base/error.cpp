#include "certa/error.hpp"

#include <system_error>
#include <utility>

namespace certa {

std::string_view name(ErrorCode code) noexcept {
  switch (code) {
    case ErrorCode::internal: return "internal";
    case ErrorCode::io_error: return "io_error";
    case ErrorCode::cancelled: return "cancelled";
    case ErrorCode::invalid_argument: return "invalid_argument";
    case ErrorCode::invalid_input: return "invalid_input";
    case ErrorCode::unsupported: return "unsupported";
    case ErrorCode::shape_mismatch: return "shape_mismatch";
    case ErrorCode::invalid_handle: return "invalid_handle";
    case ErrorCode::buffer_too_small: return "buffer_too_small";
    case ErrorCode::no_driver: return "no_driver";
    case ErrorCode::stub_driver: return "stub_driver";
    case ErrorCode::driver_too_old: return "driver_too_old";
    case ErrorCode::driver_mismatch: return "driver_mismatch";
    case ErrorCode::forward_compatibility: return "forward_compatibility";
    case ErrorCode::driver_hung: return "driver_hung";
    case ErrorCode::driver_crashed: return "driver_crashed";
    case ErrorCode::no_device: return "no_device";
    case ErrorCode::invalid_device: return "invalid_device";
    case ErrorCode::device_busy: return "device_busy";
    case ErrorCode::device_not_ready: return "device_not_ready";
    case ErrorCode::gpu_too_old: return "gpu_too_old";
    case ErrorCode::no_kernel_image: return "no_kernel_image";
    case ErrorCode::ptx_unusable: return "ptx_unusable";
    case ErrorCode::built_without_cuda: return "built_without_cuda";
    case ErrorCode::watchdog_timeout: return "watchdog_timeout";
    case ErrorCode::hardware_fault: return "hardware_fault";
    case ErrorCode::bad_launch: return "bad_launch";
    case ErrorCode::out_of_memory: return "out_of_memory";
    case ErrorCode::kernel_fault: return "kernel_fault";
    case ErrorCode::device_lost: return "device_lost";
    case ErrorCode::process_exiting: return "process_exiting";
    case ErrorCode::forked_process: return "forked_process";
    case ErrorCode::library_missing: return "library_missing";
    case ErrorCode::library_wrong_version: return "library_wrong_version";
    case ErrorCode::library_wrong_bitness: return "library_wrong_bitness";
    case ErrorCode::wrong_answer: return "wrong_answer";
    case ErrorCode::cuda_error: return "cuda_error";
    case ErrorCode::check_failed: return "check_failed";
  }
  return "unknown";
}

Error::Error(ErrorCode code, std::string message, std::string remedy)
    : std::runtime_error(message + "\n" + remedy),
      code_(code),
      message_(std::move(message)),
      remedy_(std::move(remedy)) {}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "the host ran out of memory", "Free some memory, or raise `ulimit -v`."};
  } catch (const std::exception& error) {
    // std::thread and std::async report a refused thread in this way.
    if (const auto* const system = dynamic_cast<const std::system_error*>(&error);
        system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
      return {ErrorCode::out_of_memory, "the system refused to start another thread",
              "Raise the limit on address space (`ulimit -v`) or on threads (`ulimit -u`), or use fewer threads."};
    }
    return {ErrorCode::internal, error.what(), "This is a fault in certa. Please report it, with what you ran."};
  }
}

}  // namespace certa
