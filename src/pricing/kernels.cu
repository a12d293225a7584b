#include "cuda/branch_free_double.cuh"
#include "cuda/warp.cuh"
#include "math/atomics.hpp"
#include "pricing/kernels.hpp"
#include "pricing/solve.hpp"
#include "runtime/check_result.hpp"
#include "runtime/task.hpp"

namespace certa::pricing {
namespace {

/// Threads of a warp that work on one option.
template <int Size>
struct Team {
  using Real = cuda::BranchFreeDouble;
  static constexpr int size = Size;

  __device__ static int rank() { return static_cast<int>(threadIdx.x % Size); }
  __device__ static unsigned members() { return cuda::whole_warp >> (32 - Size) << (cuda::lane_index() - rank()); }
  __device__ static Real index() { return rank(); }
  __device__ static Real load(const double* from) { return from[rank()]; }
  __device__ static void store(double* to, Real value) { to[rank()] = value.raw; }
  __device__ static void store_once(double* to, double value) {
    if (rank() == 0) {
      *to = value;
    }
  }
  __device__ static void wait() { __syncwarp(members()); }
  __device__ static double sum(Real value) {
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      value.raw += __shfl_xor_sync(members(), value.raw, distance);
    }
    return value.raw;
  }
  __device__ static double largest(Real value) {
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      value.raw = fmax(value.raw, __shfl_xor_sync(members(), value.raw, distance));
    }
    return value.raw;
  }
};

/// The method for Americans, with a node of the boundary in each thread of a team.
struct ByBoundaryOnGpu {
  const BoundaryRules* rules;

  __device__ static AmericanScratch& scratch() {
    __shared__ AmericanScratch teams[solving_block / american_team];
    return teams[threadIdx.x / american_team];
  }
  __device__ __noinline__ Quote<double> quote(const Option& option, double tolerance) const {
    return american_quote<Team<american_team>>(*rules, scratch(), option, tolerance);
  }
  __device__ __noinline__ Greeks<double> greeks(const Option& option, double tolerance) const {
    return american_greeks<Team<american_team>>(*rules, scratch(), option, tolerance);
  }
};

template <int TeamSize, class Method>
__device__ __forceinline__ void solve_listed(const KernelArguments& arguments, const Method& method) {
  const std::int64_t position = arguments.begin + cuda::thread_index() / TeamSize;
  if (position >= arguments.end) {
    return;
  }
  const Batch& batch = arguments.batch;
  const std::uint32_t row = arguments.lists[position];
  const Solution solution = solve(method, batch.option(row), batch.request);
  if (threadIdx.x % TeamSize == 0) {
    Tally& tally = arguments.findings->tally;
    batch.record(row, solution);
    cuda::atomic_add(&tally.finished, 1);
    if (solution.status != PriceStatus::ok) {
      cuda::atomic_add(&tally.statuses[static_cast<int>(solution.status)], 1);
    }
    math::atomic_max(tally.worst, solution.excess);
  }
}

__device__ void solve_formulas(const KernelArguments& arguments) { solve_listed<1>(arguments, ByFormula{}); }
__device__ void solve_continuous(const KernelArguments& arguments) {
  solve_listed<1>(arguments, ByTableOrInversion{arguments.table});
}
__device__ void solve_heston(const KernelArguments& arguments) { solve_listed<1>(arguments, ByFourier{}); }
__device__ void solve_americans(const KernelArguments& arguments) {
  solve_listed<american_team>(arguments, ByBoundaryOnGpu{arguments.rules});
}
__device__ void solve_fixings(const KernelArguments& arguments) {
  __shared__ RecursionScratch scratch[solving_block / 32];
  solve_listed<32>(arguments, ByTableOrRecursion<Team<32>>{arguments.table, &scratch[threadIdx.x / 32]});
}

__device__ bool price_fast(const KernelArguments& arguments, std::int64_t i) {
  const Batch& batch = arguments.batch;
  const Column<double>* const inputs = batch.inputs;
  const Row<double> row{batch.contract[i],
                        batch.type[i],
                        inputs[field::spot][i],
                        inputs[field::strike][i],
                        inputs[field::expiry][i],
                        inputs[field::rate][i],
                        inputs[field::dividend][i],
                        inputs[field::volatility][i],
                        or_zero(batch.input(field::fixings, i))};
  bool is_plain = is_valid(row);
  for (int index = field::first_optional; index < field::count && batch.has_optional_columns; ++index) {
    is_plain = is_plain && !(is_exotic(index) && is_given(batch.input(index, i)));
  }
  if (!is_plain) {
    return false;
  }
  const Quote<double> quote = fast_quote(arguments.table, row);
  batch.outputs[0][i] = quote.value;
  batch.outputs[1][i] = quote.error_bound;
  batch.status[i] = PriceStatus::ok;
  return is_good_enough(quote, row.spot, batch.request);
}

__device__ Family family_on_gpu(const Batch& batch, std::int64_t i) {
  const Family family = family_of(static_cast<Contract>(batch.contract[i]), batch.input(field::fixings, i));
  const double carry = batch.inputs[field::rate][i] - batch.inputs[field::dividend][i];
  const bool jumps = static_cast<OptionType>(batch.type[i]) == OptionType::put ? carry < 0 : carry > 0;
  return family == american_family && jumps ? jumping_american_family : family;
}

__device__ void price_or_list(const KernelArguments& arguments) {
  const Batch& batch = arguments.batch;
  Tally& tally = arguments.findings->tally;
  const std::int64_t i = cuda::thread_index();
  const bool is_finished = i < batch.rows && batch.request.is_plain() && price_fast(arguments, i);
  if (i < batch.rows && !is_finished) {
    const Family own = family_on_gpu(batch, i);
    // With one address at a time, the compiler makes a single atomic of a warp's.
#pragma unroll
    for (int family = 0; family < families; ++family) {
      if (family == own) {
        arguments.lists[family * batch.rows + cuda::atomic_add(&tally.left[family], 1)] = static_cast<std::uint32_t>(i);
      }
    }
  }
  const int finished = __syncthreads_count(static_cast<int>(is_finished));
  if (threadIdx.x == 0) {
    cuda::atomic_add(&tally.finished, finished);
  }
}

/// The first sample is the last row, where a short launch would show.
__device__ void take_sample(const KernelArguments& arguments) {
  const Batch& batch = arguments.batch;
  const std::int64_t i =
      threadIdx.x == 0 ? batch.rows - 1
                       : static_cast<std::int64_t>(math::random_word(arguments.sample_seed, threadIdx.x) % batch.rows);
  arguments.findings->samples[threadIdx.x] = {batch.option(i), batch.outputs[0][i], batch.outputs[1][i],
                                              batch.status[i]};
}

}  // namespace

CERTA_NAMED_KERNEL(price_fast, KernelArguments, price_or_list, fast_block, 3)
CERTA_NAMED_KERNEL(price_sample, KernelArguments, take_sample, sample_size)
CERTA_NAMED_KERNEL(price_formulas, KernelArguments, solve_formulas, solving_block, 4)
CERTA_NAMED_KERNEL(price_continuous, KernelArguments, solve_continuous, solving_block, 6)
CERTA_NAMED_KERNEL(price_fixings, KernelArguments, solve_fixings, solving_block, 10)
CERTA_NAMED_KERNEL(price_americans, KernelArguments, solve_americans, solving_block, 6)
CERTA_NAMED_KERNEL(price_heston, KernelArguments, solve_heston, solving_block, 6)

}  // namespace certa::pricing
