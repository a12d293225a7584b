// The GPU kernels of the CVA engine. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "runtime/task.hpp"
#include "xva/cuda/gemm_tasks.hpp"
#include "xva/cuda/tensor_tasks.hpp"
#include "xva/exposure/adjoint_tasks.hpp"
#include "xva/exposure/eepe_tasks.hpp"
#include "xva/exposure/integral_tasks.hpp"
#include "xva/exposure/pfe_tasks.hpp"
#include "xva/exposure/sum_checks.hpp"
#include "xva/simulation/snapshot_tasks.hpp"

namespace certa::xva {

extern const base::Embedded kernel_image;

/// Four threads share a leg, so that together they read whole sectors of memory.
using AttributeLegsOnGpu = AttributeLegs<4>;

// A block has 128 threads. The last argument is the number of blocks that should fit on a multiprocessor.
#define CERTA_XVA_TASK_KERNEL(name, Task, blocks) CERTA_TUNED_TASK_KERNEL(name, Task, 128, blocks)

CERTA_XVA_TASK_KERNEL(draw_normals, DrawNormals, 4)
CERTA_XVA_TASK_KERNEL(take_steps, TakeSteps, 4)
CERTA_XVA_TASK_KERNEL(collapse_legs, CollapseLegs, 4)
CERTA_XVA_TASK_KERNEL(carry_weights, CarryWeights, 4)
CERTA_XVA_TASK_KERNEL(list_entries, ListEntries, 4)
CERTA_XVA_TASK_KERNEL(drop_stray_entries, DropStrayEntries, 4)
CERTA_XVA_TASK_KERNEL(place_entries, PlaceEntries, 4)
CERTA_XVA_TASK_KERNEL(take_snapshots, TakeSnapshots, 4)
CERTA_XVA_TASK_KERNEL(fill_dense_columns, FillDenseColumns, 4)
CERTA_XVA_TASK_KERNEL(fill_sparse_columns, FillSparseColumns, 4)
CERTA_XVA_TASK_KERNEL(store_base_values, StoreBaseValues, 4)
CERTA_XVA_TASK_KERNEL(time_strata, TimeStrata, 4)
CERTA_XVA_TASK_KERNEL(list_terms, ListTerms, 4)
CERTA_XVA_TASK_KERNEL(place_tiles, PlaceTiles, 4)
CERTA_XVA_TASK_KERNEL(pack_terms, PackTerms, 4)
CERTA_XVA_TASK_KERNEL(sum_columns, SumColumns, 4)
CERTA_XVA_TASK_KERNEL(expose_dense, ExposeDense, 3)
CERTA_XVA_TASK_KERNEL(expose_entries, ExposeEntries, 3)
CERTA_XVA_TASK_KERNEL(expose_and_keep, ExposeAndKeep, 3)
CERTA_XVA_TASK_KERNEL(expose_with_collateral, ExposeWithCollateral, 4)
CERTA_XVA_TASK_KERNEL(integrate_exposure, IntegrateExposure, 3)
CERTA_XVA_TASK_KERNEL(integrate_and_keep, IntegrateAndKeep, 2)
CERTA_XVA_TASK_KERNEL(integrate_with_collateral, IntegrateWithCollateral, 3)
CERTA_XVA_TASK_KERNEL(transpose_gemm, TransposeGemm, 4)
CERTA_XVA_TASK_KERNEL(transpose_entries, TransposeEntries, 4)
CERTA_XVA_TASK_KERNEL(sum_time_weights, SumTimeWeights, 4)
CERTA_XVA_TASK_KERNEL(check_sums, CheckSums, 8)
CERTA_XVA_TASK_KERNEL(average_columns, AverageColumns, 4)
CERTA_XVA_TASK_KERNEL(summarise_cells, SummariseCells, 4)
CERTA_XVA_TASK_KERNEL(sum_over_dates, SumOverDates, 4)
CERTA_XVA_TASK_KERNEL(sum_integrals, SumIntegrals, 4)
CERTA_XVA_TASK_KERNEL(integrate_profiles, IntegrateProfiles, 4)
CERTA_XVA_TASK_KERNEL(average_effective_exposure, AverageEffectiveExposure, 4)
CERTA_XVA_TASK_KERNEL(remove_bias_of_maximum, RemoveBiasOfMaximum, 4)
CERTA_XVA_TASK_KERNEL(differentiate_default_density, DifferentiateDefaultDensity, 4)
CERTA_XVA_TASK_KERNEL(sum_deflators, SumDeflators, 4)
CERTA_XVA_TASK_KERNEL(add_exposures, AddExposures, 4)
CERTA_XVA_TASK_KERNEL(round_exposures, RoundExposures, 4)
CERTA_XVA_TASK_KERNEL(total_exposures, TotalExposures, 4)
CERTA_XVA_TASK_KERNEL(differentiate_credit, DifferentiateCredit, 4)
CERTA_XVA_TASK_KERNEL(carry_adjoints, CarryAdjoints, 4)
CERTA_XVA_TASK_KERNEL(attribute_legs, AttributeLegsOnGpu, 3)
CERTA_KERNEL(select_quantile, QuantileProblem, select_quantile, quantile_threads, 8)

#define CERTA_XVA_TENSOR_KERNEL(name, has_collateral, keeps_paths, integrates, blocks)                 \
  CERTA_NAMED_KERNEL(name, TensorGemm, (run_on_tensor_cores<has_collateral, keeps_paths, integrates>), \
                     TensorGemm::threads, blocks)

CERTA_XVA_TENSOR_KERNEL(tensor_expose, false, false, false, 4)
CERTA_XVA_TENSOR_KERNEL(tensor_expose_and_keep, false, true, false, 3)
CERTA_XVA_TENSOR_KERNEL(tensor_expose_with_collateral, true, true, false, 2)
CERTA_XVA_TENSOR_KERNEL(tensor_integrate, false, false, true, 4)
CERTA_XVA_TENSOR_KERNEL(tensor_integrate_and_keep, false, true, true, 3)
CERTA_XVA_TENSOR_KERNEL(tensor_integrate_with_collateral, true, true, true, 2)

}  // namespace certa::xva
