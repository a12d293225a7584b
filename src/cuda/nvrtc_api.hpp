// The part of NVRTC's C interface that certa uses. It is declared here so that certa builds without a toolkit, and
// tests/interfaces/nvrtc.cpp compares it with nvrtc.h.
#pragma once

#include <cstddef>

namespace certa::cuda {

/// nvrtcResult.
using NvrtcStatus = int;
inline constexpr NvrtcStatus nvrtc_success = 0;

/// nvrtcProgram.
using NvrtcProgram = void*;

/// Calls `X(name, symbol, parameter types...)` for each function. They all return an NvrtcStatus.
#define CERTA_NVRTC_FUNCTIONS(X)                                                                          \
  X(create_program, nvrtcCreateProgram, NvrtcProgram*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                                   \
  X(destroy_program, nvrtcDestroyProgram, NvrtcProgram*)                                                  \
  X(add_name_expression, nvrtcAddNameExpression, NvrtcProgram, const char*)                               \
  X(compile_program, nvrtcCompileProgram, NvrtcProgram, int, const char* const*)                          \
  X(get_log_size, nvrtcGetProgramLogSize, NvrtcProgram, std::size_t*)                                     \
  X(get_log, nvrtcGetProgramLog, NvrtcProgram, char*)                                                     \
  X(get_cubin_size, nvrtcGetCUBINSize, NvrtcProgram, std::size_t*)                                        \
  X(get_cubin, nvrtcGetCUBIN, NvrtcProgram, char*)                                                        \
  X(get_ptx_size, nvrtcGetPTXSize, NvrtcProgram, std::size_t*)                                            \
  X(get_ptx, nvrtcGetPTX, NvrtcProgram, char*)                                                            \
  X(get_lowered_name, nvrtcGetLoweredName, NvrtcProgram, const char*, const char**)

}  // namespace certa::cuda
