// The GPU kernels of the CVA engine. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "runtime/task.hpp"
#include "xva/adjoint_tasks.hpp"
#include "xva/eepe_tasks.hpp"
#include "xva/integral_tasks.hpp"
#include "xva/pfe_tasks.hpp"
#include "xva/product_tasks.hpp"
#include "xva/tensor_tasks.hpp"

namespace certa::xva {

extern const base::Embedded kernel_image;

// The last argument is the blocks that should fit on a multiprocessor.
#define CERTA_SLICE_KERNEL(name, Task, blocks) CERTA_TUNED_TASK_KERNEL(name, Task, 128, blocks)

CERTA_SLICE_KERNEL(draw_normals, DrawNormals, 4)
CERTA_SLICE_KERNEL(take_steps, TakeSteps, 4)
CERTA_SLICE_KERNEL(retire_states, RetireStates, 4)
CERTA_SLICE_KERNEL(collapse_legs, CollapseLegs, 4)
CERTA_SLICE_KERNEL(carry_weights, CarryWeights, 4)
CERTA_SLICE_KERNEL(list_entries, ListEntries, 4)
CERTA_SLICE_KERNEL(place_entries, PlaceEntries, 4)
CERTA_SLICE_KERNEL(take_snapshots, TakeSnapshots, 4)
CERTA_SLICE_KERNEL(fill_dense_columns, FillDenseColumns, 4)
CERTA_SLICE_KERNEL(fill_sparse_columns, FillSparseColumns, 4)
CERTA_SLICE_KERNEL(store_base_values, StoreBaseValues, 4)
CERTA_SLICE_KERNEL(time_strata, TimeStrata, 4)
CERTA_SLICE_KERNEL(list_terms, ListTerms, 4)
CERTA_SLICE_KERNEL(place_tiles, PlaceTiles, 4)
CERTA_SLICE_KERNEL(pack_terms, PackTerms, 4)
CERTA_SLICE_KERNEL(sum_columns, SumColumns, 4)
CERTA_SLICE_KERNEL(expose_dense, ExposeDense, 3)
CERTA_SLICE_KERNEL(expose_entries, ExposeEntries, 3)
CERTA_SLICE_KERNEL(expose_and_keep, ExposeAndKeep, 3)
CERTA_SLICE_KERNEL(expose_with_collateral, ExposeWithCollateral, 4)
CERTA_SLICE_KERNEL(integrate_exposure, IntegrateExposure, 3)
CERTA_SLICE_KERNEL(integrate_and_keep, IntegrateAndKeep, 2)
CERTA_SLICE_KERNEL(integrate_with_collateral, IntegrateWithCollateral, 3)
CERTA_SLICE_KERNEL(transpose_product, TransposeProduct, 4)
CERTA_SLICE_KERNEL(transpose_entries, TransposeEntries, 4)
CERTA_SLICE_KERNEL(average_columns, AverageColumns, 4)
CERTA_SLICE_KERNEL(summarise_cells, SummariseCells, 4)
CERTA_SLICE_KERNEL(summarise_sets, SummariseSets, 4)
CERTA_SLICE_KERNEL(sum_integrals, SumIntegrals, 4)
CERTA_SLICE_KERNEL(integrate_profiles, IntegrateProfiles, 4)
CERTA_SLICE_KERNEL(average_effective_exposure, AverageEffectiveExposure, 4)
CERTA_SLICE_KERNEL(remove_bias_of_maximum, RemoveBiasOfMaximum, 4)
CERTA_SLICE_KERNEL(differentiate_default_density, DifferentiateDefaultDensity, 4)
CERTA_SLICE_KERNEL(sum_deflators, SumDeflators, 4)
CERTA_SLICE_KERNEL(add_exposures, AddExposures, 4)
CERTA_SLICE_KERNEL(round_exposures, RoundExposures, 4)
CERTA_SLICE_KERNEL(total_exposures, TotalExposures, 4)
CERTA_SLICE_KERNEL(differentiate_credit, DifferentiateCredit, 4)
CERTA_SLICE_KERNEL(carry_adjoints, CarryAdjoints, 4)
CERTA_SLICE_KERNEL(attribute_legs, AttributeLegsOnGpu, 3)
CERTA_KERNEL(select_quantile, Quantiles, select_quantile, quantile_threads, 8)

}  // namespace certa::xva
