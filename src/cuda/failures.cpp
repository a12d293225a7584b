#include "cuda/failures.hpp"

#include <fmt/core.h>

#include <mutex>
#include <optional>

#include "cuda/build.hpp"
#include "cuda/driver.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

struct StickyFault {
  std::mutex mutex;
  std::optional<Error> first;
};

StickyFault& sticky_fault() {
  static auto* const fault = new StickyFault;
  return *fault;
}

/// Never throws: it runs while another failure is being explained.
int attribute_or_zero(Attribute attribute) {
  int value = 0;
  api::device_attribute.status(&value, attribute, std::max(current_activity().device, 0));
  return value;
}

bool is_sticky(int status) {
  return (status >= 714 && status <= 719) || status == 214 || status == 220 || status == 226 || status == 700 ||
         status == 702 || status == 710 || status == 721 || status == 810 || status == 911;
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
          fmt::format("{}, or rebuild certa on this machine, which needs no PTX.", remedy)};
}

Error out_of_memory_error() {
  return {ErrorCode::out_of_memory, "the driver ran out of memory",
          "Stop other programs on the GPU (nvidia-smi lists them), and lift any limit set by ulimit -v."};
}

Error cause_of(int status) {
  constexpr const char* restart = "Restart the process: CUDA cannot recover inside it.";
  switch (status) {
    case 2: return out_of_memory_error();
    case 3: return forked_process_error();
    case 4:
      return {ErrorCode::process_exiting, "CUDA has shut down, as the process is exiting",
              "Finish GPU work before main returns, not in the destructor of a static object."};
    case 9:
    case 701:
      return {ErrorCode::bad_launch, "a launch asked for more threads, registers or shared memory than the GPU has",
              "The GPU still works. Report this with the output of `certa devices`, and use --device cpu meanwhile."};
    case 34: return stub_driver_error();
    case 35: return old_driver_error();
    case 36:
      return {ErrorCode::driver_too_old,
              fmt::format("the driver, for CUDA {}, lacks this one call", version_text(driver_version())),
              install_driver_advice()};
    case 46:
      return {ErrorCode::device_busy, "the GPU is in exclusive or prohibited compute mode, and refused this process",
              "Wait for the process that holds it (see nvidia-smi), choose another GPU, or ask for the default compute "
              "mode."};
    case 98:
    case 209: return no_kernel_image_error();
    case 100: return no_device_error();
    case 101:
      return {ErrorCode::invalid_device, "the driver knows no GPU of that number",
              "Choose one that `certa devices` lists, and check CUDA_VISIBLE_DEVICES."};
    case 214:
      return {ErrorCode::hardware_fault,
              "the GPU's memory had an uncorrectable ECC error, so its data cannot be trusted",
              "Restart the process and check `nvidia-smi -q -d ECC`. Replace the card if it recurs."};
    case 220:
      return {ErrorCode::hardware_fault, "NVLink had an uncorrectable error, so the GPU's data cannot be trusted",
              "Restart the process and check `nvidia-smi nvlink -e`. Have the link serviced if it recurs."};
    case 218: return ptx_error("the driver could not compile it", "Update the driver");
    case 221: return ptx_error("the driver's PTX compiler library is missing", "Install libnvidia-ptxjitcompiler");
    case 222:
      return ptx_error(fmt::format("toolkit {} is newer than the driver's CUDA {}", version_text(toolkit_version),
                                   version_text(driver_version())),
                       "Update the driver to that version");
    case 223: return ptx_error("compiling PTX is switched off", "Unset CUDA_DISABLE_PTX_JIT");
    case 702:
      return {ErrorCode::watchdog_timeout, "the display watchdog stopped a launch that ran too long",
              "Restart the process, and close other programs that load the GPU or use one that drives no display."};
    case 802:
      return {ErrorCode::device_not_ready, "the system is not ready, as a driver daemon is not running",
              "Start it (systemctl start nvidia-fabricmanager on NVSwitch machines), and try again."};
    case 803:
      return {ErrorCode::driver_mismatch,
              fmt::format("the kernel's display driver and {} are different versions", driver_library().path.string()),
              "Reboot if the driver was just upgraded. Otherwise reinstall it, and remove stray copies of libcuda."};
    case 804:
      return {ErrorCode::forward_compatibility,
              fmt::format("{} is a forward-compatibility driver, which this GPU does not support",
                          driver_library().path.string()),
              "Take the cuda-compat folder off the library path, and update the system's own driver."};
    default: break;
  }
  if (is_sticky(status)) {
    return {
        ErrorCode::kernel_fault, status == 700 ? "a kernel read or wrote an illegal address" : "a kernel faulted",
        fmt::format("{} Check the size and lifetime of device memory lent to certa, and other GPU code in the process.",
                    restart)};
  }
  return {ErrorCode::cuda_error, "the driver reported a failure with no known cause",
          "Look for NVRM lines in dmesg. After a suspend, reload the nvidia_uvm module; otherwise reboot."};
}

}  // namespace

Activity& current_activity() {
  thread_local Activity activity;
  return activity;
}

void throw_if_lost() {
  StickyFault& fault = sticky_fault();
  const std::scoped_lock lock(fault.mutex);
  if (fault.first) {
    throw Error(
        ErrorCode::device_lost,
        fmt::format("CUDA is unusable in this process since its first failure, which was: {}", fault.first->message()),
        fault.first->remedy());
  }
}

void remember_as_sticky(const Error& error) {
  StickyFault& fault = sticky_fault();
  const std::scoped_lock lock(fault.mutex);
  if (!fault.first) {
    fault.first = error;
  }
}

void fail(int status, const char* call) {
  throw_if_lost();
  const Error cause = cause_of(status);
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
  return fmt::format("Install NVIDIA's driver, version {} or later.", toolkit_version >= 13000 ? 580 : 525);
}

Error forked_process_error() {
  return {ErrorCode::forked_process, "CUDA was started before this process was forked, and cannot be used in the child",
          "Start workers by spawn, not fork, or fork before the first GPU call."};
}

Error stub_driver_error() {
  return {ErrorCode::stub_driver,
          fmt::format("{} is the toolkit's stub for linking, not a driver", driver_library().path.string()),
          "Take the stubs folder off LD_LIBRARY_PATH. " + install_driver_advice()};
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
  return {ErrorCode::no_device, "the driver works but shows no GPU",
          "Check that nvidia-smi lists the card, and that this user or container may open /dev/nvidia*."};
}

Error no_cuda_build_error() {
  return {ErrorCode::built_without_cuda, "this certa was built without CUDA",
          "On a machine with an NVIDIA GPU, install the CUDA 13 toolkit so that nvcc is on PATH, and use ./run again."};
}

}  // namespace certa::cuda
