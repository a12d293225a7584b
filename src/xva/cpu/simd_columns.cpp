// Paths and their columns on SIMD lanes, compiled for each instruction set and chosen at run time. Each function works
// on a copy of its task, which its stores cannot alias.
//
// Each function runs one row of a task from simulation/ or exposure/column_tasks.hpp, where the formulas are. A row is
// one step of the Brownian bridge, one time bucket or one column, for all the paths of a batch.
#include "xva/cpu/simd_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "xva/cpu/simd_columns.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "xva/cpu/simd_paths-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

HWY_FLATTEN void draw_normals_lanes(const xva::DrawNormals& shared, std::int64_t row) {
  const xva::DrawNormals task = shared;
  const xva::GridStep step = task.steps[row];
  const std::int64_t first_point = task.first_path / xva::scrambles;
  for (int factor = 0; factor < task.states.factors(); ++factor) {
    double* const numbers = &task.states.at(step.at, factor, 0);
    // With the scramble outermost, the key of its Sobol points is made once.
    for (int scramble = 0; scramble < xva::scrambles; ++scramble) {
      for (std::int64_t point = 0; point < task.paths / xva::scrambles; ++point) {
        numbers[point * xva::scrambles + scramble] = task.uniform(step, factor, first_point + point, scramble);
      }
    }
    for (std::int64_t path = 0; path < task.paths; path += Lanes::count) {
      SimdPaths::normal_quantile(Lanes::load(numbers + path)).store(numbers + path);
    }
  }
}

HWY_FLATTEN void take_steps_lanes(const xva::TakeSteps& shared, std::int64_t row) {
  const xva::TakeSteps task = shared;
  for (std::int64_t path = 0; path < task.paths; path += Lanes::count) {
    task.take<SimdPaths>(row, path);
  }
}

HWY_FLATTEN void take_snapshots_lanes(const xva::TakeSnapshots& shared, std::int64_t row) {
  const xva::TakeSnapshots task = shared;
  for (std::int64_t path = 0; path < task.count; path += Lanes::count) {
    task.take<SimdPaths>(task.paths.first_bucket + static_cast<int>(row), path);
  }
}

HWY_FLATTEN void fill_dense_lanes(const xva::FillDenseColumns& shared, std::int64_t row) {
  const xva::FillDenseColumns task = shared;
  const int bucket = task.expansion.filled.first + static_cast<int>(row);
  for (std::int64_t point = 0; point < task.batch.points; point += xva::stratum_points) {
    for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
      task.fill<SimdPaths, xva::stratum_points>(bucket, point * xva::scrambles + scramble);
    }
  }
}

HWY_FLATTEN void fill_sparse_lanes(const xva::FillSparseColumns& shared, std::int64_t row) {
  const xva::FillSparseColumns task = shared;
  for (std::int64_t path = 0; path < task.batch.padded_paths(); path += Lanes::count) {
    task.fill<SimdPaths>(static_cast<int>(row), path);
  }
}

HWY_FLATTEN void sum_columns_lanes(const xva::SumColumns& shared, std::int64_t row) {
  const xva::SumColumns task = shared;
  for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
    task.add<SimdPaths>(static_cast<int>(row), scramble);
  }
}

HWY_FLATTEN void sum_time_weights_lanes(const xva::SumTimeWeights& task, std::int64_t row) {
  for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
    task.add<SimdPaths>(row, scramble);
  }
}

HWY_FLATTEN void check_sums_lanes(const xva::CheckSums& task, std::int64_t row) {
  for (int scramble = 0; scramble < xva::scrambles; scramble += Lanes::count) {
    task.check<SimdPaths>(row, scramble);
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(draw_normals_lanes);
HWY_EXPORT(take_steps_lanes);
HWY_EXPORT(take_snapshots_lanes);
HWY_EXPORT(fill_dense_lanes);
HWY_EXPORT(fill_sparse_lanes);
HWY_EXPORT(sum_columns_lanes);
HWY_EXPORT(sum_time_weights_lanes);
HWY_EXPORT(check_sums_lanes);

void xva::run_row(const DrawNormals& task, std::int64_t row) { HWY_DYNAMIC_DISPATCH(draw_normals_lanes)(task, row); }

void xva::run_row(const TakeSteps& task, std::int64_t row) { HWY_DYNAMIC_DISPATCH(take_steps_lanes)(task, row); }

void xva::run_row(const TakeSnapshots& task, std::int64_t row) {
  HWY_DYNAMIC_DISPATCH(take_snapshots_lanes)(task, row);
}

void xva::run_row(const FillDenseColumns& task, std::int64_t row) { HWY_DYNAMIC_DISPATCH(fill_dense_lanes)(task, row); }

void xva::run_row(const FillSparseColumns& task, std::int64_t row) {
  HWY_DYNAMIC_DISPATCH(fill_sparse_lanes)(task, row);
}

void xva::run_row(const SumColumns& task, std::int64_t row) { HWY_DYNAMIC_DISPATCH(sum_columns_lanes)(task, row); }
void xva::run_row(const SumTimeWeights& task, std::int64_t row) {
  HWY_DYNAMIC_DISPATCH(sum_time_weights_lanes)(task, row);
}
void xva::run_row(const CheckSums& task, std::int64_t row) { HWY_DYNAMIC_DISPATCH(check_sums_lanes)(task, row); }

}  // namespace certa
#endif
