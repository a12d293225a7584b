// The part of cuFFT's interface that certa calls. tests/interfaces/cufft.cpp compares it with NVIDIA's headers.
#pragma once

#include <cstddef>

namespace certa::arrays::fft::cufft {

/// cufftHandle and cudaStream_t.
using PlanHandle = int;
using StreamHandle = void*;

/// cufftResult.
enum class Status : int { success = 0, allocation_failed = 2 };

/// cufftType. R and C are real and complex in single precision, and D and Z in double precision.
enum class Type : int { r2c = 0x2a, c2r = 0x2c, c2c = 0x29, d2z = 0x6a, z2d = 0x6c, z2z = 0x69 };

enum class Direction : int { forward = -1, inverse = 1 };

/// Calls `X(symbol, signature)` for each function.
#define CERTA_CUFFT_FUNCTIONS(X)                                                                                      \
  X(cufftCreate, Status(PlanHandle* plan))                                                                            \
  X(cufftDestroy, Status(PlanHandle plan))                                                                            \
  X(cufftSetAutoAllocation, Status(PlanHandle plan, int allocates_workspace))                                         \
  X(cufftMakePlanMany64,                                                                                              \
    Status(PlanHandle plan, int rank, long long* lengths, long long* input_embedding, long long input_stride,         \
           long long input_distance, long long* output_embedding, long long output_stride, long long output_distance, \
           Type type, long long batch, std::size_t* workspace_bytes))                                                 \
  X(cufftSetStream, Status(PlanHandle plan, StreamHandle stream))                                                     \
  X(cufftSetWorkArea, Status(PlanHandle plan, void* workspace))                                                       \
  X(cufftXtExec, Status(PlanHandle plan, void* input, void* output, Direction direction))

/// The name of a function of the library, with its signature in its type.
template <class Signature>
struct Function {
  const char* symbol;
};

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): NVIDIA's names.
#define CERTA_DECLARE_CUFFT_FUNCTION(symbol, ...) inline constexpr Function<__VA_ARGS__> symbol{#symbol};
CERTA_CUFFT_FUNCTIONS(CERTA_DECLARE_CUFFT_FUNCTION)
#undef CERTA_DECLARE_CUFFT_FUNCTION
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace certa::arrays::fft::cufft
