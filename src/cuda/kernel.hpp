// Typed handles of GPU kernels, and the macros that define a kernel and its handle from one line.
//
// Each capability lists its kernels once, in a `kernel_list.hpp`. nvcc reads that list at the end of the capability's
// .cu file, where each line defines a kernel. The host compiler reads the same list, and each line defines a handle. So
// a launch of a kernel that does not exist, or with the wrong arguments, does not compile.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/embedded.hpp"
#include "certa/detail/architecture.hpp"
#include "cuda/ledger.hpp"

namespace certa::cuda {

/// A kernel that takes an `Arguments`, which is a struct that the host and the device share.
template <class Arguments>
struct Kernel {
  static_assert(sizeof(Arguments) + sizeof(Ledger*) <= 4096, "cards before Volta take no more bytes of parameters");

  /// The fat binary that holds it, and its symbol there.
  const base::Embedded* image;
  const char* symbol;
  /// The largest block that it was compiled for.
  unsigned threads;
};

/// The kernel that CERTA_KERNEL listed for this type of arguments.
template <class Arguments>
constexpr Kernel<Arguments> kernel_for() {
  static_assert(
      requires { listed_kernel(std::type_identity<Arguments>()); },
      "No kernel takes these arguments. Add one to the capability's kernel_list.hpp, and include that file.");
  return listed_kernel(std::type_identity<Arguments>());
}

/// Arguments that have this member describe a kernel that takes indices, counts or pointers from uploaded tables. It
/// does nothing after an upload was corrupted, as it could otherwise run wild before the host has seen the ledger.
template <class Arguments>
inline constexpr bool trusts_uploads = requires { requires Arguments::trusts_uploads; };

/// Arguments that have this member describe a kernel that first calls `await_previous_kernel`, so that a small grid of
/// it may have a dependent launch. That hides about 2 microseconds of each launch in a chain of short kernels. Such a
/// kernel must not use `__ldg`, whose loads the compiler may move ahead of the wait.
template <class Arguments>
inline constexpr bool may_start_early = requires { requires Arguments::may_start_early; };

/// The shape of a one-dimensional launch.
struct Grid {
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes = 0;
  /// Asks for a programmatic dependent launch, if the GPU has those: the kernel may start while the one before it
  /// drains, and must wait for that one itself (`await_previous_kernel`).
  bool is_dependent_launch = false;

  /// A grid with a thread for each of `items`.
  static Grid covering(std::int64_t items, unsigned threads) {
    return {.blocks = static_cast<unsigned>((items + threads - 1) / threads), .threads = threads};
  }
};

}  // namespace certa::cuda

// The macros take types as arguments, and only one .cu file reads each list.
// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers)
#ifdef __CUDACC__

#define CERTA_DEFINE_KERNEL(name, Arguments, function, threads, bounds)                         \
  extern "C" __global__ void bounds certa_##name(const CERTA_GRID_CONSTANT Arguments arguments, \
                                                 certa::cuda::Ledger* ledger) {                 \
    if constexpr (certa::cuda::may_start_early<Arguments>) {                                    \
      certa::detail::await_previous_kernel();                                                   \
    }                                                                                           \
    if (blockIdx.x == 0 && threadIdx.x == 0) {                                                  \
      atomicAdd(&ledger->launches, 1);                                                          \
    }                                                                                           \
    if (!certa::cuda::trusts_uploads<Arguments> || ledger->upload_balance == 0) {               \
      function(arguments);                                                                      \
    }                                                                                           \
  }

#define CERTA_LIST_BY_TYPE(name, Arguments)

#else

// `kernel_image` is the fat binary that the list declares, and that certa_kernels() embeds (cmake/Cuda.cmake).
#define CERTA_DEFINE_KERNEL(name, Arguments, function, threads, bounds) \
  inline constexpr certa::cuda::Kernel<Arguments> name##_kernel{&kernel_image, "certa_" #name, (threads)};
#define CERTA_LIST_BY_TYPE(name, Arguments) \
  constexpr auto listed_kernel(std::type_identity<Arguments>) { return name##_kernel; }

#endif

/// Defines a kernel that calls the device function `function(arguments)`, and its handle `name_kernel`. `threads` and
/// the optional last argument, the blocks that should fit on a multiprocessor together, are its launch bounds. Use this
/// where several kernels take the same type of arguments.
#define CERTA_NAMED_KERNEL(name, Arguments, function, threads, ...) \
  CERTA_DEFINE_KERNEL(name, Arguments, function, threads, __launch_bounds__(threads __VA_OPT__(, ) __VA_ARGS__))

/// The same for the only kernel that takes an `Arguments`. A launch then needs no handle, because the type of its
/// arguments selects the kernel.
#define CERTA_KERNEL(name, Arguments, function, ...)         \
  CERTA_NAMED_KERNEL(name, Arguments, function, __VA_ARGS__) \
  CERTA_LIST_BY_TYPE(name, Arguments)

/// These apply one of the kernel macros to a template for several element types. Names end in BLAS's letter for the
/// type.
#define CERTA_FOR_EACH_REAL(KERNEL, name, Template, ...)       \
  KERNEL(name##_s, Template<float> __VA_OPT__(, ) __VA_ARGS__) \
  KERNEL(name##_d, Template<double> __VA_OPT__(, ) __VA_ARGS__)
#define CERTA_FOR_EACH_FLOATING(KERNEL, name, Template, ...)                               \
  CERTA_FOR_EACH_REAL(KERNEL, name, Template, __VA_ARGS__)                                 \
  KERNEL(name##_c, Template<certa::math::StoredComplex<float>> __VA_OPT__(, ) __VA_ARGS__) \
  KERNEL(name##_z, Template<certa::math::StoredComplex<double>> __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)
