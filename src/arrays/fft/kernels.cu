#include "arrays/fft/tasks.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::fft {
namespace {

/// A thread loads this many entries before it uses one, to keep memory busy.
constexpr int entries_together = 4;

template <class Real, bool IsComplex>
__device__ Sums sum_chunk(const SumLaunch<Real>& launch, std::int64_t member, std::int64_t row, std::int64_t begin) {
  Batch batch = launch.batch;
  batch.kind = IsComplex ? Kind::complex : batch.kind;
  const std::int64_t end = min(begin + launch.chunk, batch.lengths[2]);
  const double row_turns = row == 0 ? 0 : launch.chirp.row_turns(batch, row);
  const double turn = 1.0 / static_cast<double>(batch.lengths[2]);
  Sums sums{};
  for (std::int64_t first = begin + threadIdx.x % launch.lanes; first < end; first += entries_together * launch.lanes) {
    Number x[entries_together];
    Number y[entries_together];
    CERTA_UNROLL
    for (int i = 0; i < entries_together; ++i) {
      const std::int64_t j = first + i * launch.lanes;
      x[i] = j < end ? batch.at<Real>(false, member, row, j) : Number{};
      y[i] = j < end ? batch.at<Real>(true, member, row, j) : Number{};
    }
    CERTA_UNROLL
    for (int i = 0; i < entries_together; ++i) {
      const auto phase = static_cast<unsigned>(launch.chirp.phase(batch, 2, first + i * launch.lanes));
      Number weight;
      sincospi(batch.sign * fma(static_cast<double>(phase), turn, row_turns), &weight.im, &weight.re);
      sums.add(weight, x[i], y[i]);
    }
  }
  return sums;
}

template <class Real>
__device__ void sum_members(const SumLaunch<Real>& launch) {
  const Batch& batch = launch.batch;
  const std::int64_t rows = batch.lengths[0] * batch.lengths[1];
  const std::int64_t items = batch.members * rows * launch.chunks;
  // Last first: the end of what the transform wrote is still in L2.
  const std::int64_t item = items - 1 - cuda::thread_index() / launch.lanes;
  if (item < 0) {
    return;
  }
  const std::int64_t member = item / launch.chunks / rows;
  const std::int64_t row = item / launch.chunks % rows;
  const std::int64_t begin = item % launch.chunks * launch.chunk;
  const Sums sums = batch.kind == Kind::complex ? sum_chunk<Real, true>(launch, member, row, begin)
                                                : sum_chunk<Real, false>(launch, member, row, begin);
  const auto deposit = [&](double& total, double value) { cuda::deposit(total, value, launch.lanes); };
  Sums& total = launch.sums[member];
  deposit(total.input.re, sums.input.re);
  deposit(total.input.im, sums.input.im);
  deposit(total.output.re, sums.output.re);
  deposit(total.output.im, sums.output.im);
  deposit(total.input_energy, sums.input_energy);
  deposit(total.output_energy, sums.output_energy);
  deposit(total.input_size, sums.input_size);
}

/// A warp's findings are merged first, as atomics on one address take turns.
template <class Real>
__device__ void judge_members(const JudgeLaunch<Real>& launch) {
  __shared__ runtime::CheckResult of_threads[judge_threads];
  runtime::CheckResult& own = of_threads[threadIdx.x] = {};
  if (const std::int64_t member = cuda::thread_index(); member < launch.batch.members) {
    record_member<Real>(launch.batch, launch.sums[member], launch.gauss_sum, own);
  }
  double worst = own.worst_ratio;
  for (int distance = 16; distance > 0; distance /= 2) {
    worst = fmax(worst, cuda::shuffled(worst, cuda::lane_index() ^ distance));
  }
  if (cuda::lane_index() == 0) {
    math::atomic_max(launch.findings->worst_ratio, worst);
  }
  if (own.is_inconclusive()) {
    math::atomic_or(launch.findings->doubts, own.doubts);
  }
}

}  // namespace
}  // namespace certa::arrays::fft

#include "arrays/fft/kernel_list.hpp"
