// Rewrites a kernel's PTX so that one floating-point instruction of one thread can be made to give a wrong result.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace certa::testing::faults {

/// The patched module has a variable of this type and name.
struct PtxFault {
  static constexpr const char* symbol = "certa_fault";
  /// The thread's number along x in the whole grid.
  std::uint32_t thread;
  /// The thread's floating-point instructions count this down. The one that reaches 0 is wrong. The thread stores what
  /// is left when it ends.
  std::int32_t countdown;
  /// The bits to flip in a result of each width.
  std::uint64_t double_bits;
  std::uint32_t single_bits;
};

/// Returns a module with only that kernel of `module`, patched. It is empty if the kernel has neither such an
/// instruction nor a call.
std::string patch_kernel(std::string_view module, std::string_view kernel);

}  // namespace certa::testing::faults
