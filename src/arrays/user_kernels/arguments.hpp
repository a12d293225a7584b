// Matches a caller's arguments to the types of a kernel's parameters.
#pragma once

#include "arrays/user_kernels/compiled_kernel.hpp"
#include "certa/user_kernel.hpp"

namespace certa::arrays::user_kernels {

/// An argument that suits its parameter.
struct BoundArgument {
  /// For a pointer, the caller's array. It is null for a number.
  const Array* array = nullptr;
  /// Whether the kernel may write to that array.
  bool is_output = false;
  /// For a number, its bits in the parameter's type. A narrower type takes the low bytes.
  std::uint64_t bits = 0;
};

/// Throws unless there is one suitable argument for each parameter. The result points into `arguments`.
std::vector<BoundArgument> bind_arguments(std::string_view operation, const CompiledKernel& kernel,
                                          const std::vector<KernelArgument>& arguments);

}  // namespace certa::arrays::user_kernels
