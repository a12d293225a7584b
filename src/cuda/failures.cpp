// The message and the remedy for each failure of the CUDA driver. A "sticky" fault, such as an illegal address, leaves
// CUDA unusable until the process ends. The first one is kept, so that later errors can name it.
#include "cuda/failures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "cuda/build.hpp"
#include "cuda/driver.hpp"
#include "platform/advice.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

/// The first sticky fault, or null. It is never freed.
constinit std::atomic<const Error*> sticky_fault{nullptr};

/// Never throws: it runs while another failure is being explained.
int attribute_or_zero(Attribute attribute) {
  int value = 0;
  api::device_attribute.status(&value, attribute, std::max(current_activity().device, 0));
  return value;
}

/// Whether the error leaves CUDA unusable for the rest of the process.
bool is_sticky(int status) {
  constexpr std::array sticky{
      driver_error::ecc_uncorrectable,  driver_error::nvlink_uncorrectable,  driver_error::contained,
      driver_error::illegal_address,    driver_error::launch_timeout,        driver_error::context_is_destroyed,
      driver_error::assertion,          driver_error::hardware_stack_error,  driver_error::illegal_instruction,
      driver_error::misaligned_address, driver_error::invalid_address_space, driver_error::invalid_pc,
      driver_error::launch_failed,      driver_error::tensor_memory_leak,    driver_error::mps_client_terminated,
      driver_error::external_device};
  return std::ranges::find(sticky, status) != sticky.end();
}

Error no_kernel_image_error() {
  const int major = attribute_or_zero(Attribute::capability_major);
  const int minor = attribute_or_zero(Attribute::capability_minor);
  return {ErrorCode::no_kernel_image,
          fmt::format("this build has code for {}, and none for the GPU's compute capability {}.{}",
                      built_architectures, major, minor),
          fmt::format("Rebuild with -DCERTA_CUDA_ARCHITECTURES={}{}, or with the release preset.", major, minor)};
}

Error ptx_error(std::string_view cause, std::string_view remedy) {
  return {ErrorCode::ptx_unusable,
          fmt::format("the GPU needs this build's PTX (it has code for {}), but {}", built_architectures, cause),
          fmt::format("{} A build of certa for this very GPU needs no PTX.", remedy)};
}

Error out_of_memory_error() {
  return {ErrorCode::out_of_memory, "the driver ran out of memory", platform::advice.driver_out_of_memory};
}

Error not_initialised_error() {
  if (inherited_the_driver()) {
    return forked_process_error();
  }
  return {ErrorCode::device_not_ready, "the driver could not initialise", platform::advice.driver_cannot_initialise};
}

/// Empty in the default compute mode. The driver's status is no guide: in prohibited mode it gives "unknown error".
std::optional<Error> compute_mode_error() {
  switch (static_cast<ComputeMode>(attribute_or_zero(Attribute::compute_mode))) {
    case ComputeMode::prohibited:
      return Error(ErrorCode::device_busy, "the GPU is in prohibited compute mode, so no process may compute on it",
                   "Choose another GPU, or have an administrator run `nvidia-smi -c DEFAULT` for this one.");
    case ComputeMode::exclusive_process:
      return Error(ErrorCode::device_busy, "the GPU is in exclusive compute mode, and another process holds it",
                   "Wait for that process (nvidia-smi lists it), or choose another GPU.");
    default: return std::nullopt;
  }
}

/// The failures of NVIDIA's Multi-Process Service, through which several processes share a GPU.
Error mps_error(ErrorCode code, std::string_view cause, std::string_view remedy) {
  return {code, fmt::format("CUDA's Multi-Process Service (MPS) {}", cause),
          fmt::format("{} Its logs are in $CUDA_MPS_LOG_DIRECTORY, by default /var/log/nvidia-mps.", remedy)};
}

/// The cause and the remedy of a failed call of the driver. The caller adds what was being done.
Error cause_of(int status, std::string_view call) {
  constexpr const char* restart = "Restart the process: CUDA cannot recover inside it.";
  if (call == "cuDevicePrimaryCtxRetain" &&
      (status == driver_error::device_unavailable || status == driver_error::invalid_device ||
       status == driver_error::unknown)) {
    if (const auto refusal = compute_mode_error()) {
      return *refusal;
    }
  }
  switch (status) {
    case driver_error::out_of_memory: return out_of_memory_error();
    case driver_error::not_initialized: return not_initialised_error();
    case driver_error::deinitialized:
      return {ErrorCode::process_exiting, "CUDA has shut down, as the process is exiting",
              "Finish GPU work before main returns, not in the destructor of a static object."};
    case driver_error::invalid_configuration:
    case driver_error::launch_out_of_resources:
      return {ErrorCode::bad_launch, "a launch asked for more threads, registers or shared memory than the GPU has",
              "The GPU still works. Report this with the output of `certa devices`, and use --device cpu meanwhile."};
    case driver_error::stub_library: return stub_driver_error();
    case driver_error::insufficient_driver: return old_driver_error();
    case driver_error::call_requires_newer_driver:
      return {ErrorCode::driver_too_old,
              fmt::format("the driver, for CUDA {}, lacks this one call", version_text(driver_version())),
              install_driver_advice()};
    case driver_error::device_unavailable:
      return {ErrorCode::device_busy, "the GPU is busy or unavailable, and refused this process",
              "See in nvidia-smi what is using it and what its compute mode is, or choose another GPU."};
    case driver_error::invalid_device_function:
    case driver_error::no_binary_for_gpu: return no_kernel_image_error();
    case driver_error::no_device: return no_device_error();
    case driver_error::invalid_device:
      return {ErrorCode::invalid_device, "the driver knows no GPU of that number",
              "Choose one that `certa devices` lists, and check CUDA_VISIBLE_DEVICES."};
    case driver_error::device_not_licensed:
      return {ErrorCode::device_not_ready, "the virtual GPU has no licence to compute",
              platform::advice.virtual_gpu_unlicensed};
    case driver_error::invalid_context:
    case driver_error::context_is_destroyed:
      return {
          ErrorCode::device_lost,
          "other code in this process reset or destroyed the GPU's context, and certa's memory and kernels with it",
          "Restart the process, and do not call cudaDeviceReset, or a wrapper such as numba.cuda.close, while certa is "
          "in use."};
    case driver_error::ecc_uncorrectable:
      return {ErrorCode::hardware_fault,
              "the GPU's memory had an uncorrectable ECC error, so its data cannot be trusted",
              "Restart the process and check `nvidia-smi -q -d ECC`. Replace the card if it recurs."};
    case driver_error::nvlink_uncorrectable:
      return {ErrorCode::hardware_fault, "NVLink had an uncorrectable error, so the GPU's data cannot be trusted",
              "Restart the process and check `nvidia-smi nvlink -e`. Have the link serviced if it recurs."};
    case driver_error::invalid_ptx: return ptx_error("the driver could not compile it", "Update the driver.");
    case driver_error::jit_compiler_not_found:
      return ptx_error("the driver's PTX compiler library is missing", platform::advice.ptx_compiler_missing);
    case driver_error::unsupported_ptx_version:
      return ptx_error(fmt::format("toolkit {} is newer than the driver's CUDA {}", version_text(toolkit_version),
                                   version_text(driver_version())),
                       "Update the driver to that version.");
    case driver_error::jit_compilation_disabled:
      return ptx_error("compiling PTX is switched off", "Unset CUDA_DISABLE_PTX_JIT.");
    case driver_error::operating_system:
      return {ErrorCode::device_not_ready, "the operating system refused a call that the driver made",
              platform::advice.driver_refused_by_system};
    case driver_error::invalid_handle:
      return {ErrorCode::invalid_handle, "a CUDA stream is not valid: it was destroyed, or belongs to another GPU",
              "Give the context a stream of its own device, and keep that stream alive while you make calls on the "
              "context."};
    case driver_error::launch_timeout:
      return {ErrorCode::watchdog_timeout, "the display watchdog stopped a launch that ran too long",
              platform::advice.watchdog_timeout};
    case driver_error::system_not_ready:
      return {ErrorCode::device_not_ready, "the system is not ready, as a service of the driver is not running",
              platform::advice.driver_service_not_ready};
    case driver_error::system_driver_mismatch:
      return {ErrorCode::driver_mismatch,
              fmt::format("the kernel's display driver and {} are different versions", driver_library().path.string()),
              platform::advice.driver_mismatch};
    case driver_error::compat_not_supported_on_device:
      return {ErrorCode::forward_compatibility,
              fmt::format("{} is a forward-compatibility driver, which this GPU does not support",
                          driver_library().path.string()),
              "Take the cuda-compat folder off the library path, and update the system's own driver."};
    case driver_error::mps_connection_failed:
      return mps_error(
          ErrorCode::device_not_ready, "could not be reached",
          "Start nvidia-cuda-mps-control, and check that CUDA_MPS_PIPE_DIRECTORY names its folder and that "
          "its server runs as this user.");
    case driver_error::mps_rpc_failure:
      return mps_error(ErrorCode::device_not_ready, "broke off a request from this process",
                       "Restart its server, and then this process.");
    case driver_error::mps_server_not_ready:
      return mps_error(ErrorCode::device_not_ready,
                       "is not ready for new clients, as it may be recovering from a fault",
                       "Try again when its other clients have exited.");
    case driver_error::mps_max_clients_reached:
      return mps_error(ErrorCode::device_busy, "has as many clients as the GPU allows",
                       "Run fewer processes on this GPU.");
    case driver_error::mps_max_connections_reached:
      return mps_error(ErrorCode::device_busy, "has run out of connections to the GPU",
                       "Run fewer processes on this GPU, or lower CUDA_DEVICE_MAX_CONNECTIONS.");
    case driver_error::mps_client_terminated:
      return mps_error(ErrorCode::device_lost, "ended this process's use of the GPU", restart);
    case driver_error::stream_capture_unsupported:
    case driver_error::stream_capture_invalidated:
    case driver_error::stream_capture_implicit:
      return {ErrorCode::invalid_argument,
              "a CUDA graph is being captured, and certa must wait for the GPU to check a result",
              "Call certa outside the capture."};
    default: break;
  }
  if (is_sticky(status)) {
    return {
        ErrorCode::kernel_fault,
        status == driver_error::illegal_address ? "a kernel read or wrote an illegal address" : "a kernel faulted",
        fmt::format("{} Check the size and lifetime of device memory lent to certa, and other GPU code in the process.",
                    restart)};
  }
  return {ErrorCode::cuda_error, "the driver reported a failure with no known cause",
          platform::advice.driver_fails_for_no_known_cause};
}

}  // namespace

Activity& current_activity() {
  thread_local Activity activity;
  return activity;
}

void throw_if_lost() {
  if (const Error* const first = sticky_fault) {
    throw Error(
        ErrorCode::device_lost,
        fmt::format("CUDA is unusable in this process since its first failure, which was: {}", first->message()),
        first->remedy());
  }
}

void remember_as_sticky(const Error& error) {
  const Error* const kept = new Error(error);
  if (const Error* none = nullptr; !sticky_fault.compare_exchange_strong(none, kept)) {
    delete kept;
  }
}

void fail(int status, const char* call) {
  throw_if_lost();
  const Error cause = cause_of(status, call);
  const Activity& activity = current_activity();
  const char* status_name = nullptr;
  api::error_name.status(status, &status_name);
  const Error error(
      cause.code(),
      fmt::format("{}{}: {} ({} gave CUDA error {}{}{})", activity.operation,
                  activity.device < 0 ? "" : fmt::format(" on cuda:{}", activity.device), cause.message(), call, status,
                  status_name != nullptr ? ", " : "", status_name != nullptr ? status_name : ""),
      cause.remedy());
  if (is_sticky(status)) {
    remember_as_sticky(error);
  }
  throw Error(error);
}

std::string install_driver_advice() {
  // 580 is the first series of drivers for CUDA 13, and 525 the first for CUDA 12.
  return fmt::format("Install NVIDIA's driver, version {} or later.", toolkit_version >= 13000 ? 580 : 525);
}

Error forked_process_error() {
  return {ErrorCode::forked_process, "CUDA was started before this process was forked, and cannot be used in the child",
          "Start workers by spawn, not fork, or fork before the first GPU call."};
}

Error stub_driver_error() {
  return {ErrorCode::stub_driver,
          fmt::format("{} is the toolkit's stub for linking, not a driver", driver_library().path.string()),
          fmt::format("{} {}", platform::advice.driver_is_stub, install_driver_advice())};
}

Error old_driver_error() {
  return {ErrorCode::driver_too_old,
          fmt::format("the driver is too old: it supports CUDA {}, and this build needs {}",
                      version_text(driver_version()), version_text(toolkit_version / 1000 * 1000)),
          install_driver_advice()};
}

Error no_device_error() {
  if (const auto visible = platform::environment("CUDA_VISIBLE_DEVICES")) {
    return {
        ErrorCode::no_device,
        fmt::format("the driver works but shows no GPU, with CUDA_VISIBLE_DEVICES='{}'", *visible),
        "Unset CUDA_VISIBLE_DEVICES, or correct it: an empty list hides all, and a list ends at its first bad item."};
  }
  return {ErrorCode::no_device, "the driver works but shows no GPU", platform::advice.no_gpu_shown};
}

Error no_cuda_build_error() {
  return {ErrorCode::built_without_cuda, "this certa was built without CUDA", platform::advice.built_without_cuda};
}

}  // namespace certa::cuda
