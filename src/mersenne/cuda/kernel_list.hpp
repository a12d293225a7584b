// The GPU's kernels, and tables of their handles. See cuda/kernel.hpp for how such a list is used.
//
// There is a kernel for each shape in shapes.hpp. Each family has a fat binary of its own, so that the families compile
// in parallel and a test loads only the two that it uses. nvcc therefore reads one family of this list at a time.
#pragma once

#include <array>
#include <span>

#include "cuda/kernel.hpp"
#include "mersenne/cuda/arguments.hpp"

// clang-format off
#define CERTA_EACH_ROW_SHAPE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6)
#define CERTA_EACH_MIDDLE_RADIX(X) X(2) X(4) X(8) X(16) X(32)
#define CERTA_THREE_MEMBERS(X, family) X(family, 0) X(family, 1) X(family, 2)
#define CERTA_EIGHT_MEMBERS(X, family) \
  CERTA_THREE_MEMBERS(X, family) X(family, 3) X(family, 4) X(family, 5) X(family, 6) X(family, 7)
// clang-format on

#define CERTA_ROW_KERNEL(index)                                                                        \
  CERTA_NAMED_KERNEL(mersenne_rows_##index, RowArguments, run_rows<index>, row_shape(index).threads(), \
                     row_shape(index).min_blocks)
#define CERTA_MIDDLE_KERNEL(radix) \
  CERTA_DEFINE_KERNEL(mersenne_middle_##radix, MiddleArguments, run_middle<radix>, middle_threads, )
#define CERTA_COLUMN_KERNEL(family, member)                                                      \
  CERTA_NAMED_KERNEL(mersenne_columns_##family##_##member, ColumnArguments, run_columns<member>, \
                     column_shape(family, member).threads(), column_shape(family, member).min_blocks)

namespace certa::mersenne {

#ifdef __CUDACC__

#ifndef CERTA_FAMILY
CERTA_EACH_ROW_SHAPE(CERTA_ROW_KERNEL)
CERTA_EACH_MIDDLE_RADIX(CERTA_MIDDLE_KERNEL)
#elif CERTA_FAMILY == 0
CERTA_THREE_MEMBERS(CERTA_COLUMN_KERNEL, CERTA_FAMILY)
#else
CERTA_EIGHT_MEMBERS(CERTA_COLUMN_KERNEL, CERTA_FAMILY)
#endif

#else

#define CERTA_ROW_HANDLE(index) mersenne_rows_##index##_kernel,
#define CERTA_MIDDLE_HANDLE(radix) MiddleKernel{(radix), mersenne_middle_##radix##_kernel},
#define CERTA_COLUMN_HANDLE(family, member) mersenne_columns_##family##_##member##_kernel,

struct MiddleKernel {
  int radix;
  cuda::Kernel<MiddleArguments> kernel;
};

namespace row_family {

extern const base::Embedded kernel_image;
CERTA_EACH_ROW_SHAPE(CERTA_ROW_KERNEL)
CERTA_EACH_MIDDLE_RADIX(CERTA_MIDDLE_KERNEL)

/// Indexed as `row_shape` is.
inline constexpr std::array row_kernels{CERTA_EACH_ROW_SHAPE(CERTA_ROW_HANDLE)};
static_assert(row_kernels.size() == row_shapes);
inline constexpr std::array middle_kernels{CERTA_EACH_MIDDLE_RADIX(CERTA_MIDDLE_HANDLE)};

}  // namespace row_family

#define CERTA_COLUMN_FAMILY(family, EACH_MEMBER)                                   \
  namespace column_family_##family {                                               \
    extern const base::Embedded kernel_image;                                      \
    EACH_MEMBER(CERTA_COLUMN_KERNEL, family)                                       \
    inline constexpr std::array kernels{EACH_MEMBER(CERTA_COLUMN_HANDLE, family)}; \
    static_assert(kernels.size() == column_members(family));                       \
  }

CERTA_COLUMN_FAMILY(0, CERTA_THREE_MEMBERS)
CERTA_COLUMN_FAMILY(1, CERTA_EIGHT_MEMBERS)
CERTA_COLUMN_FAMILY(2, CERTA_EIGHT_MEMBERS)
CERTA_COLUMN_FAMILY(3, CERTA_EIGHT_MEMBERS)
CERTA_COLUMN_FAMILY(4, CERTA_EIGHT_MEMBERS)
CERTA_COLUMN_FAMILY(5, CERTA_EIGHT_MEMBERS)

/// Indexed by family and then by member, as `column_shape` is.
inline constexpr std::array<std::span<const cuda::Kernel<ColumnArguments> >, column_families> column_kernels{
    column_family_0::kernels, column_family_1::kernels, column_family_2::kernels,
    column_family_3::kernels, column_family_4::kernels, column_family_5::kernels};

#endif

}  // namespace certa::mersenne
