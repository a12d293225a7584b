// The CVA engine's SIMD kernels for the CPU. A vector holds neighbouring scrambles of one Sobol point.
// exposure/basis_expansion.hpp defines the terms, such as scramble, bucket and column.
#pragma once

#include "xva/exposure/gemm.hpp"
#include "xva/exposure/sum_checks.hpp"
#include "xva/simulation/snapshot_tasks.hpp"

namespace certa::xva {

/// Each of these runs one row of its task: one step, bucket or column for all the paths of a batch.
void run_row(const DrawNormals& task, std::int64_t row);
void run_row(const TakeSteps& task, std::int64_t row);
void run_row(const TakeSnapshots& task, std::int64_t row);
void run_row(const FillDenseColumns& task, std::int64_t row);
void run_row(const FillSparseColumns& task, std::int64_t row);
void run_row(const SumColumns& task, std::int64_t row);
void run_row(const StoreBaseValues& task, std::int64_t column_and_stratum);
void run_row(const SumTimeWeights& task, std::int64_t row);
void run_row(const CheckSums& task, std::int64_t row);

/// The scrambles whose sums fill one cache line.
inline constexpr int line_scrambles = 8;

/// These run the exposure GEMM for some sets: in one bucket, or in `line_scrambles` scrambles of all the filled
/// buckets. No other thread may touch the same sums meanwhile.
void expose_on_cpu(const ExposureGemm& gemm, int bucket, int first_set, int end_set);
void expose_with_collateral_on_cpu(const ExposureGemm& gemm, int first_scramble, int first_set, int end_set);

void transpose_gemm_on_cpu(const GemmAdjoint& adjoint, int bucket, int group);

}  // namespace certa::xva
