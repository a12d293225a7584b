// Makes one floating-point instruction of a kernel give a wrong result, by launching a patched copy of the kernel.
// The vendors' kernels and users' functors have no PTX here, and are not patched.
#pragma once

#include <functional>
#include <string>

namespace certa::testing::faults {

/// Reads the PTX of certa's kernels that the build has kept. Processes that are forked later share it.
void read_built_ptx();

/// Hooks call these, so that a kernel which NVRTC has just compiled can be patched too.
void note_compiled_ptx(std::string ptx);
void note_loaded_module(void* module);

struct KernelLaunch {
  void* module;
  std::string name;
  unsigned threads_along_x;
  unsigned shared_bytes;
  /// Launches the given function in place of the kernel, and returns the driver's status.
  std::function<int(void* function)> launch_instead;
};

/// Whether the kernel's PTX is known, and has a floating-point instruction.
bool can_be_patched(const KernelLaunch& launch);
/// Launches the patched copy, and returns the driver's status. The thread that it picks may end before the fault.
int launch_with_wrong_instruction(const KernelLaunch& launch, std::uint64_t seed, bool& has_struck);

}  // namespace certa::testing::faults
