// Turns programs into a CUDA kernel of their own, through NVRTC.
#pragma once

#include <span>
#include <string>

#include "arrays/lazy/program/stage.hpp"
#include "cuda/nvrtc.hpp"

namespace certa::arrays::lazy {

/// The generated kernel's symbol. It takes a CompiledArguments (arguments.hpp) and the stream's count of launches.
inline constexpr const char* fused_kernel_symbol = "certa_fused";

/// Whether the operands and constants fit in a kernel's parameters, and the code is short enough to compile quickly.
bool can_compile(std::span<const Stage> stages);

/// How many indices each thread of the generated kernel loads at once.
int loads_ahead_of(const Stage& stage);

/// Stages with the same structure have the same kernel. Their extents, constants and most strides may differ.
std::string structure_of(std::span<const Stage> stages);

/// `architecture` is 90 for sm_90. Throws if NVRTC cannot be loaded.
cuda::Compilation compile_stages(std::span<const Stage> stages, int architecture);

}  // namespace certa::arrays::lazy
