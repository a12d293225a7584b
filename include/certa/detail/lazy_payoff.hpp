// Monte Carlo for a payoff that is written with lazy arrays. It is behind Python's `certa.monte_carlo`, and nothing
// here is for users.
#pragma once

#include "certa/lazy_array.hpp"
#include "certa/monte_carlo.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

/// What the slices of one run share.
struct DrawSource {
  MonteCarloOptions options;
  /// The table from `sobol_directions`.
  std::vector<std::uint32_t> directions;
  /// How many vectors of draws the payoff has asked for.
  std::int64_t requests = 0;
};

/// The numbers of `Draws` for a slice of the paths, as vectors. A slice has the same points of every scramble.
class LazyDraws {
 public:
  LazyDraws(std::shared_ptr<LazyRunner> runner, Device device, std::shared_ptr<DrawSource> source,
            std::int64_t first_point, std::int64_t points);

  LazyArray path() const { return path_.copy(); }
  LazyArray uniform(std::int64_t k) const;
  LazyArray normal(std::int64_t k) const { return apply(Operation::normal_quantile, uniform(k)); }

 private:
  LazyArray sobol_digits(int dimension) const;

  std::shared_ptr<LazyRunner> runner_;
  Device device_;
  std::shared_ptr<DrawSource> source_;
  Scrambles scrambles_;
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
