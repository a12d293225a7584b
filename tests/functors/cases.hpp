// Functors that nvcc compiles where there is one, and g++ elsewhere. They are kept apart from GoogleTest, which
// nvcc is slow to read.
#pragma once

#include "certa/monte_carlo.hpp"
#include "integrands.hpp"

namespace certa::testing::functors {

inline constexpr int profile_length = 605;

struct Profile {
  float at[profile_length];
};

/// Terms of many sizes and both signs, which every back end computes exactly alike.
CERTA_HOST_DEVICE inline double awkward_term(std::int64_t i) {
  return static_cast<double>(i * 7919 % 10007 - 5003) / static_cast<double>(1 + i % 4093 * (i % 4093));
}

Reduced<double> sum_awkward(Context& context, std::int64_t count, double slice_seconds);
Reduced<std::int64_t> count_to(Context& context, std::int64_t count);
/// The sum of the numbers below `count`, from an initial value of type int.
int sum_as_int(Context& context, int count);
/// The sum of `terms`, from an initial value of type `Sum`.
template <class Sum, class Term>
Sum sum_as(Context& context, const std::vector<Term>& terms);
/// Sums 1000 item + path from an initial value of 7, first for each item and then over all of them.
std::pair<std::vector<std::int64_t>, std::int64_t> sum_pairs(Context& context, IndexSpace space);
/// Element k of the value for i is (i + k) % 3.
Profile sum_profiles(Context& context, std::int64_t count);
Result squares(Context& context, std::int64_t count);
Result halves(Context& context, const Array& floats);
/// Counts its calls in `calls`, which is on the context's device.
Result count_calls(Context& context, std::int64_t count, std::uint64_t* calls, bool is_pure);
double largest(Context& context, const Array& doubles);
/// The sum of x (x - 1). The compiler may fuse that product with the merge's addition.
double sum_products(Context& context, const Array& doubles, double slice_seconds);
/// The sum of a FunctorData's elements. It calls `meanwhile` with their address before the functor reads them.
double sum_table(Context& context, const Array& doubles, const std::function<void(const double*)>& meanwhile);
/// Each call draws `steps` numbers.
Reduced<double> slow_sum(Context& context, IndexSpace space, int steps, double slice_seconds);
/// A call at 100 with volatility 20% and no interest, on the geometric mean of 8 fixings over a year.
Estimate asian_call(Context& context, const MonteCarloOptions& options);
/// One item for each integrand.
Reduced<std::vector<Estimate>> integrate(Context& context, const std::vector<Integrand>& integrands,
                                         const MonteCarloOptions& options);
/// Item 2 gives NaN on path 77 and infinity later.
void poisoned(Context& context, const MonteCarloOptions& options);
/// Runs a functor from a file that was compiled for a GPU on which no test runs.
void run_foreign(Context& context);

}  // namespace certa::testing::functors
