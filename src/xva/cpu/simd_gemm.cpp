// The exposure GEMM and its transpose on SIMD lanes, compiled for each instruction set and chosen at run time.
//
// These are only the loops over tiles. The formulas are in exposure/gemm.hpp and exposure/exposure.hpp, and
// exposure/basis_expansion.hpp defines the terms. A vector holds neighbouring scrambles of one Sobol point.
#include "xva/cpu/simd_kernels.hpp"
#include "xva/exposure/exposure.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "xva/cpu/simd_gemm.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "xva/cpu/simd_paths-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

/// A tile of this many sets and two points fills half of the vector registers. With short vectors one set is faster.
constexpr int tile_sets = Lanes::count == 8 || Lanes::count == 4 ? Lanes::count : 1;
constexpr int tile_points = 2;

HWY_FLATTEN void store_base_lanes(const xva::StoreBaseValues& task, std::int64_t column_and_stratum) {
  for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
    task.store<SimdPaths>(column_and_stratum, scramble);
  }
}

HWY_FLATTEN void expose_lanes(const xva::ExposureGemm& shared, int bucket, int first_set, int end_set) {
  const xva::ExposureGemm gemm = shared;  // A copy, which the stores below cannot alias.
  for (int segment = 0; segment < gemm.batch.segments(); ++segment) {
    for (int set = first_set; set < end_set; set += tile_sets) {
      for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
        if (gemm.integrates) {
          xva::expose<SimdPaths, tile_sets, tile_points, /*KeepsPaths=*/true, /*Integrates=*/true>(gemm, bucket, set,
                                                                                                   segment, scramble);
        } else {
          xva::expose<SimdPaths, tile_sets, tile_points, /*KeepsPaths=*/true, /*Integrates=*/false>(gemm, bucket, set,
                                                                                                    segment, scramble);
        }
      }
    }
  }
}

HWY_FLATTEN void expose_with_collateral_lanes(const xva::ExposureGemm& shared, int first_scramble, int first_set,
                                              int end_set) {
  constexpr int points = xva::stratum_points;
  const xva::ExposureGemm gemm = shared;
  for (int bucket = gemm.expansion.filled.first; bucket < gemm.expansion.filled.end(); ++bucket) {
    for (int point = 0; point < gemm.batch.points; point += points) {
      for (int set = first_set; set < end_set; ++set) {
        for (int scramble = first_scramble; scramble < first_scramble + xva::line_scrambles; scramble += Lanes::count) {
          if (gemm.integrates) {
            xva::expose_with_collateral<SimdPaths, 1, points, true>(gemm, bucket, bucket + 1, set, point, scramble);
          } else {
            xva::expose_with_collateral<SimdPaths, 1, points, false>(gemm, bucket, bucket + 1, set, point, scramble);
          }
        }
      }
    }
  }
}

HWY_FLATTEN void transpose_gemm_lanes(const xva::GemmAdjoint& adjoint, int bucket, int group) {
  // This tile has four columns where the other has two points, so half of the sets fill as many registers.
  constexpr int sets = (tile_sets + 1) / 2;
  for (int column = 0; column < adjoint.gemm.expansion.width; column += xva::adjoint_columns) {
    for (int set = group * xva::group_size; set < std::min((group + 1) * xva::group_size, adjoint.gemm.set_count);
         set += sets) {
      for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
        xva::transpose_gemm<SimdPaths, sets, xva::adjoint_columns>(adjoint, bucket, set, column, scramble);
      }
    }
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(store_base_lanes);
HWY_EXPORT(expose_lanes);
HWY_EXPORT(expose_with_collateral_lanes);
HWY_EXPORT(transpose_gemm_lanes);

void xva::run_row(const StoreBaseValues& task, std::int64_t column_and_stratum) {
  HWY_DYNAMIC_DISPATCH(store_base_lanes)(task, column_and_stratum);
}

void xva::expose_on_cpu(const ExposureGemm& gemm, int bucket, int first_set, int end_set) {
  HWY_DYNAMIC_DISPATCH(expose_lanes)(gemm, bucket, first_set, end_set);
}

void xva::expose_with_collateral_on_cpu(const ExposureGemm& gemm, int first_scramble, int first_set, int end_set) {
  HWY_DYNAMIC_DISPATCH(expose_with_collateral_lanes)(gemm, first_scramble, first_set, end_set);
}

void xva::transpose_gemm_on_cpu(const GemmAdjoint& adjoint, int bucket, int group) {
  HWY_DYNAMIC_DISPATCH(transpose_gemm_lanes)(adjoint, bucket, group);
}

}  // namespace certa
#endif
