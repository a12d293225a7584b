// Monte Carlo for a payoff that is written with lazy arrays. It is behind Python's `certa.monte_carlo`, and nothing
// here is for users.
#pragma once

#include "certa/lazy_array.hpp"
#include "certa/monte_carlo.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

/// The numbers of `Draws` for a slice of the paths, as vectors. A slice has the same points of every scramble.
class LazyDraws {
 public:
  LazyDraws(std::shared_ptr<LazyRunner> runner, Device device, const MonteCarloOptions& options,
            std::shared_ptr<const std::vector<std::uint32_t>> directions, std::int64_t first_point,
            std::int64_t points);

  LazyArray path() const { return path_.copy(); }
  LazyArray uniform(std::int64_t k) const;
  LazyArray normal(std::int64_t k) const { return apply(Operation::normal_quantile, uniform(k)); }

 private:
  LazyArray sobol_digits(int dimension) const;

  std::shared_ptr<LazyRunner> runner_;
  Device device_;
  MonteCarloOptions options_;
  Scrambles scrambles_;
  std::shared_ptr<const std::vector<std::uint32_t>> directions_;
  std::int64_t first_point_;
  std::int64_t points_;
  /// For each path of the slice: its scramble, its point counted from `first_point_`, and its own number.
  LazyArray scramble_, point_, path_;
};

/// Gives each item's values on the paths of a slice.
using LazyPayoff = std::function<std::vector<LazyArray>(LazyDraws)>;

/// Returns an estimate for each item, and gives the runner the report.
std::vector<Estimate> monte_carlo(const std::shared_ptr<LazyRunner>& runner, Device device, const LazyPayoff& payoff,
                                  const MonteCarloOptions& options);

}  // namespace certa::detail
#pragma GCC visibility pop
