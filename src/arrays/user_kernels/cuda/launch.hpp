#pragma once

#include "arrays/user_kernels/arguments.hpp"

namespace certa::arrays::user_kernels {

/// Runs the kernel to its end, and copies back the outputs that were copied to the GPU. Throws unless the context has
/// the GPU that the kernel was compiled for, and that allows `size`.
Report launch_on_gpu(Context& context, std::string_view operation, const CompiledKernel& kernel, const LaunchSize& size,
                     const std::vector<BoundArgument>& arguments);

}  // namespace certa::arrays::user_kernels
