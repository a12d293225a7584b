/// @file
/// certa reports a failure by throwing an Error, which has a code, a message and a remedy.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace certa {

/// The cause of an Error. The numbers and names are stable across releases. The hundreds give the family: 1 for the
/// run, 2 for usage and input, 3 for the device and 4 for a check. After a code that is called sticky, CUDA cannot be
/// used until the process restarts. docs/reference/errors.md gives the remedy for each code.
enum class ErrorCode {
  internal = 100,   ///< certa itself has a fault, which should be reported.
  io_error = 101,   ///< A file could not be written or locked, or a child process could not start.
  cancelled = 102,  ///< The caller or a signal stopped the call.

  invalid_argument = 200,  ///< An argument is missing, out of range, or at odds with another.
  invalid_input = 201,     ///< A file cannot be read, data are wrong, or an integer overflows.
  unsupported = 202,       ///< The input is sound, but certa does not handle it.
  shape_mismatch = 203,    ///< The operands' shapes do not fit each other.
  invalid_handle = 204,    ///< A handle of the C interface, or a CUDA stream lent to certa, is not valid.
  buffer_too_small = 205,  ///< An output buffer passed to the C interface is too short.

  no_driver = 300,              ///< NVIDIA's driver library, `libcuda.so.1` or `nvcuda.dll`, was not found.
  stub_driver = 301,            ///< The `libcuda.so.1` that was found is the toolkit's stub for linking.
  driver_too_old = 302,         ///< The driver is older than this build's version of CUDA.
  driver_mismatch = 303,        ///< The driver's kernel module and library have different versions.
  forward_compatibility = 304,  ///< A CUDA compatibility package is in use on a GPU that does not support it.
  driver_hung = 305,            ///< The driver or a library did not return in time.
  driver_crashed = 306,         ///< The driver ended the child process that questioned it.
  no_device = 307,              ///< The driver shows no GPU, or a UserKernel was launched on the CPU.
  invalid_device = 308,         ///< No GPU has the number that was asked for.
  device_busy = 309,            ///< The GPU's compute mode, or a full Multi-Process Service, bars this process.
  device_not_ready = 310,       ///< The driver cannot initialise, or a service that it needs is not ready.
  gpu_too_old = 311,            ///< The GPU's compute capability is below what this build has code for.
  no_kernel_image = 312,        ///< The build, or the file with the caller's functor, has no code for this GPU.
  ptx_unusable = 313,           ///< The driver cannot compile the build's PTX.
  built_without_cuda = 314,     ///< The build, or the file with the caller's functor, is for the CPU alone.
  watchdog_timeout = 315,       ///< The display's watchdog stopped a kernel. This is sticky.
  hardware_fault = 316,         ///< The GPU had an uncorrectable ECC or NVLink error. This is sticky.
  bad_launch = 317,             ///< A launch needs more threads, registers or shared memory than the GPU has.
  out_of_memory = 318,          ///< The device, the host or a memory limit leaves no room.
  kernel_fault = 319,           ///< A kernel faulted, for example on an illegal address. This is sticky.
  device_lost = 320,            ///< An earlier fault was sticky, or other code reset the GPU's context.
  process_exiting = 321,        ///< CUDA has already shut down, because the process is ending.
  forked_process = 322,         ///< CUDA, or an object in use by another thread, was inherited through a fork.
  library_missing = 323,        ///< OpenBLAS or one of NVIDIA's libraries does not load.
  library_wrong_version = 324,  ///< Only another major version of a library was found.
  library_wrong_bitness = 325,  ///< The library that was found is a 32-bit one.
  wrong_answer = 326,           ///< The device reported success but got a known answer wrong.
  cuda_error = 327,             ///< The driver or a library failed for no known cause.
  bridge_failed = 328,          ///< The 64-bit process behind certa32.dll did not start, or has ended.

  check_failed = 400,  ///< A result failed its check and any retry, a proof is false, or two runs' residues differ.
};

/// Returns the enumerator's spelling, such as "no_driver".
std::string_view name(ErrorCode code) noexcept;

/// Returns the status with which the command exits on this error. It is 2 for bad usage or input, 3 for the device, 4
/// for a failed check, and 1 for anything else.
constexpr int exit_status(ErrorCode code) noexcept { return static_cast<int>(code) / 100; }

/// The exception that certa throws. `what()` returns the message followed by the remedy.
class Error : public std::runtime_error {
 public:
  /// Makes an error from its three parts, which the accessors return unchanged.
  Error(ErrorCode code, std::string message, std::string remedy);

  /// Returns the cause. Programs should branch on this and not on the message.
  ErrorCode code() const noexcept { return code_; }
  /// Returns what was attempted and what was found.
  const std::string& message() const noexcept { return message_; }
  /// Returns what the user can do about this case.
  const std::string& remedy() const noexcept { return remedy_; }

 private:
  ErrorCode code_;
  std::string message_;
  std::string remedy_;
};

/// Converts the exception that is being handled to an Error. Call it only inside a `catch` block. A failure to allocate
/// memory or to start a thread becomes `out_of_memory`, and any other `std::exception` becomes `internal`. An exception
/// of any other type is thrown again.
Error current_error();

}  // namespace certa
#pragma GCC visibility pop
