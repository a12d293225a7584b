// A driver can report success for a launch that never ran. So a user's kernel is compiled with one more statement, in
// which its first thread adds one to a counter in the module.
#pragma once

#include <string>
#include <string_view>

namespace certa::arrays::user_kernels {

/// The counter's mangled name. It is a variable template, so a binary has it only if some kernel got the statement.
inline constexpr const char* launch_count_symbol = "_Z18certa_launch_countILi0EE";

/// Returns the source with that statement at the start of each `__global__` function of the kernel's name. A kernel
/// that comes from a macro or an included file is not found. The lines keep their numbers.
std::string with_launch_count(std::string_view source, std::string_view kernel_name);

}  // namespace certa::arrays::user_kernels
