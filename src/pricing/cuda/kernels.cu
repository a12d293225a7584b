// The bodies of the pricing kernels: the fast pass, a second pass for each method, and the sample for the check.
// batch.hpp describes the passes and the families. The mathematics is in methods/, which the CPU shares.
#include "math/hash.hpp"
#include "pricing/cuda/arguments.hpp"
#include "pricing/cuda/warp_group.cuh"
#include "pricing/methods/american/greeks.hpp"
#include "pricing/methods/american/price.hpp"
#include "pricing/methods/solve.hpp"

namespace certa::pricing {
namespace {

using math::is_same_value;

__device__ PlainOption<double> disguised(PlainOption<double> option, std::uint32_t zero) {
  for (double* const input : {&option.spot, &option.strike, &option.expiry, &option.rate, &option.dividend,
                              &option.volatility, &option.fixings}) {
    *input = math::disguised(*input, zero);
  }
  return option;
}

/// Returns whether the row is finished, and then sets `checksum` to its terms. Otherwise the second pass takes it.
__device__ bool try_fast_price(const KernelArguments& arguments, std::int64_t row, std::uint64_t& checksum) {
  const Batch& batch = arguments.batch;
  const PlainOption<double> option{.is_asian = batch.contract[row],
                                   .is_put = batch.type[row],
                                   .spot = batch.column(Field::spot)[row],
                                   .strike = batch.column(Field::strike)[row],
                                   .expiry = batch.column(Field::expiry)[row],
                                   .rate = batch.column(Field::rate)[row],
                                   .dividend = batch.column(Field::dividend)[row],
                                   .volatility = batch.column(Field::volatility)[row],
                                   .fixings = or_zero(batch.number(Field::fixings, row))};
  bool is_eligible = is_valid(option);
  if (batch.has_exotic_columns) {
#pragma unroll
    for (int index = 0; index < field_count; ++index) {
      const auto field = static_cast<Field>(index);
      is_eligible = is_eligible && !(is_exotic(field) && is_given(batch.number(field, row)));
    }
  }
  if (!is_eligible) {
    return false;
  }
  Valuation<double> price{};
#pragma unroll 1
  for (int evaluation = 0; evaluation < batch.request.evaluations(); ++evaluation) {
    const Valuation<double> earlier = price;
    price = fast_price(arguments.table, disguised(option, evaluation * batch.request.zero));
    if (evaluation > 0 &&
        !(is_same_value(price.value, earlier.value) && is_same_value(price.error_bound, earlier.error_bound))) {
      arguments.readback->summary.check.merge_atomically(runtime::CheckResult::exact(false));
    }
  }
  if (!is_acceptable(price, option.spot, batch.request)) {
    return false;
  }
  batch.outputs[value_output][row] = price.value;
  batch.outputs[error_bound_output][row] = price.error_bound;
  batch.status[row] = PriceStatus::ok;
  checksum = math::checksum_term(price.value, row) + math::checksum_term(price.error_bound, row) +
             math::checksum_term(PriceStatus::ok, row);
  return true;
}

/// An American's boundary jumps at expiry if it starts from strike x rate / dividend, and not from the strike.
__device__ Family family_on_gpu(const Batch& batch, std::int64_t row) {
  const Family family = batch.family(row);
  const double carry = batch.column(Field::rate)[row] - batch.column(Field::dividend)[row];
  const bool jumps = static_cast<OptionType>(batch.type[row]) == OptionType::put ? carry < 0 : carry > 0;
  return family == Family::american && jumps ? Family::american_with_jump : family;
}

/// The fast pass, with a thread for each row.
__device__ void price_or_defer(const KernelArguments& arguments) {
  const Batch& batch = arguments.batch;
  BatchSummary& summary = arguments.readback->summary;
  const std::int64_t row = cuda::thread_index();
  std::uint64_t checksum = 0;
  const bool is_finished =
      row < batch.rows && batch.request.wants_only_prices() && try_fast_price(arguments, row, checksum);
  if (row < batch.rows && !is_finished) {
    const int own_family = index_of(family_on_gpu(batch, row));
    // Unrolled, each atomic addition has one address for the whole warp, so the compiler can merge them into one.
#pragma unroll
    for (int family = 0; family < family_count; ++family) {
      if (family == own_family) {
        const std::uint64_t position = cuda::atomic_add(&summary.deferred_rows[family], 1);
        arguments.deferred[family * batch.rows + position] = static_cast<std::uint32_t>(row);
      }
    }
  }
  const int finished_in_block = __syncthreads_count(static_cast<int>(is_finished));
  batch.balance.add(checksum);
  if (threadIdx.x == 0) {
    cuda::atomic_add(&summary.finished_rows, finished_in_block);
  }
}

/// The second pass, with `threads_per_row` threads for each deferred row. `solve_row(option)` gives the first of them
/// the solution.
template <class SolveRow>
__device__ __forceinline__ void solve_listed_rows(const KernelArguments& arguments, unsigned threads_per_row,
                                                  const SolveRow& solve_row) {
  const std::int64_t position = arguments.begin + cuda::thread_index() / threads_per_row;
  if (position >= arguments.end) {
    return;
  }
  const Batch& batch = arguments.batch;
  const std::uint32_t row = arguments.deferred[position];
  // Only a fault can list such a row. The count of finished rows then falls short.
  if (row >= batch.rows) {
    return;
  }
  const Solution solution = solve_row(batch.option(row));
  if (threadIdx.x % threads_per_row == 0) {
    BatchSummary& summary = arguments.readback->summary;
    batch.store(row, solution);
    batch.balance.add(batch.checksum_of(row, solution));
    cuda::atomic_add(&summary.finished_rows, 1);
    if (solution.status != PriceStatus::ok) {
      cuda::atomic_add(&summary.rows_by_status[static_cast<int>(solution.status)], 1);
      cuda::atomic_add(&summary.rows_not_ok, 1);
    }
    summary.check.merge_atomically(solution.check);
  }
}

/// All `GroupSize` threads of a row work on each of its evaluations.
template <int GroupSize, class Method>
__device__ __forceinline__ void solve_deferred(const KernelArguments& arguments, const Method& method) {
  solve_listed_rows(arguments, GroupSize,
                    [&](const Option& option) { return solve(method, option, arguments.batch.request); });
}

/// Two neighbouring threads make a row's two evaluations at once. A book of the usual size leaves the GPU the room.
template <class Method>
__device__ __forceinline__ void solve_side_by_side(const KernelArguments& arguments, const Method& method) {
  const Request& request = arguments.batch.request;
  solve_listed_rows(arguments, request.evaluations(), [&](const Option& option) {
    Solution solution = solve_once(method, option, request);
    if (request.checks) {
      const unsigned long long checksum = checksum_of(solution, 0, [](int /*output*/) { return true; });
      const unsigned pair = 3U << (threadIdx.x % 32 / 2 * 2);
      solution.check.merge(runtime::CheckResult::exact(checksum == __shfl_xor_sync(pair, checksum, 1)));
    }
    return solution;
  });
}

/// The method for Americans, with a node of the exercise boundary in each thread of a group.
struct WarpAmericanMethod {
  using Group = WarpGroup<american_group_size>;

  /// The levels that the boundary in `scratch` was solved with.
  using Memo = int;

  const BoundaryRules* rules;
  Memo* memo = nullptr;

  __device__ static AmericanScratch& scratch() {
    __shared__ AmericanScratch of_each_group[solver_threads / Group::size];
    return of_each_group[threadIdx.x / Group::size];
  }
  __device__ __noinline__ Valuation<double> price(const Option& option, double tolerance) const {
    Memo empty = 0;
    return american_price<Group>(*rules, scratch(), option, tolerance, memo != nullptr ? *memo : empty);
  }
  __device__ __noinline__ Greeks<double> greeks(const Option& option, double tolerance) const {
    return american_greeks<Group>(*rules, scratch(), option, tolerance);
  }
};

__device__ void solve_closed_forms(const KernelArguments& arguments) {
  solve_side_by_side(arguments, ClosedFormMethod{});
}

__device__ void solve_continuous_asians(const KernelArguments& arguments) {
  solve_side_by_side(arguments, ContinuousAsianMethod{.table = arguments.table});
}

__device__ void solve_heston(const KernelArguments& arguments) { solve_deferred<1>(arguments, HestonMethod{}); }

__device__ void solve_americans(const KernelArguments& arguments) {
  solve_deferred<american_group_size>(arguments, WarpAmericanMethod{.rules = arguments.rules});
}

__device__ void solve_discrete_asians(const KernelArguments& arguments) {
  using Group = WarpGroup<discrete_asian_group_size>;
  __shared__ RecursionScratch scratch[solver_threads / Group::size];
  solve_deferred<Group::size>(
      arguments, DiscreteAsianMethod<Group>{.table = arguments.table, .scratch = &scratch[threadIdx.x / Group::size]});
}

/// Each thread copies one random row. The first takes the last row, which a launch that was too short would miss.
__device__ void take_sample(const KernelArguments& arguments) {
  const Batch& batch = arguments.batch;
  const std::int64_t row =
      threadIdx.x == 0 ? batch.rows - 1
                       : static_cast<std::int64_t>(math::random_word(arguments.sample_seed, threadIdx.x) % batch.rows);
  arguments.readback->samples[threadIdx.x] = {.option = batch.option(row),
                                              .value = batch.outputs[value_output][row],
                                              .error_bound = batch.outputs[error_bound_output][row],
                                              .status = batch.status[row]};
}

}  // namespace
}  // namespace certa::pricing

// The list defines the kernels, so it must follow the bodies that they call.
#include "pricing/cuda/kernel_list.hpp"
