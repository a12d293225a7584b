// The functions that run the two passes of batch.hpp on one thread of the CPU. The GPU's back end also calls
// `solve_on_cpu`, to check a sample of its results.
#pragma once

#include "pricing/batch.hpp"
#include "pricing/methods/american/exercise_premium.hpp"
#include "pricing/methods/valuation.hpp"

namespace certa::pricing {

/// The status with which the fast pass marks a row for the second pass. No caller sees it.
inline constexpr auto deferred_status = static_cast<PriceStatus>(255);

/// Runs the fast pass with a row in each SIMD lane, and returns the number of rows that it finished.
std::uint64_t run_fast_pass_on_cpu(const Batch& batch);

/// Solves any row by the method of its family.
Solution solve_on_cpu(const Option& option, const Request& request);

/// The method for Americans, with a node of the exercise boundary in each SIMD lane.
struct SimdAmericanMethod {
  struct Memo {
    AmericanScratch scratch;
    int solved_levels;
  };
  Memo* memo = nullptr;

  Valuation<double> price(const Option& option, double tolerance) const;
  Greeks<double> greeks(const Option& option, double tolerance) const;
};

}  // namespace certa::pricing
