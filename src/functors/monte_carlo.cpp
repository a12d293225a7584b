#include "certa/monte_carlo.hpp"

#include <fmt/core.h>

#include <numeric>

namespace certa::detail {

IndexSpace split_paths(const MonteCarloOptions& options) {
  if (options.paths < 2) {
    throw Error(ErrorCode::invalid_argument, fmt::format("monte_carlo: {} paths give no standard error", options.paths),
                "Ask for at least 2.");
  }
  if (options.sobol_dimensions == 0) {
    return {1, options.paths};
  }
  if (options.scrambles < 2 || options.paths % options.scrambles != 0 || options.paths / options.scrambles > 1L << 32) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("monte_carlo: {} paths cannot be split into {} scrambles", options.paths, options.scrambles),
        "Ask for at least 2 scrambles of equally many paths, at most 2^32 and best a power of two.");
  }
  return {options.scrambles, options.paths / options.scrambles};
}

std::vector<Estimate> estimates_from(const std::vector<Moments>& rows, std::int64_t scrambles) {
  std::vector<Estimate> estimates(rows.size() / scrambles);
  for (std::int64_t item = 0; item < std::ssize(estimates); ++item) {
    const Moments all = std::accumulate(&rows[item * scrambles], &rows[item * scrambles] + scrambles, Moments{},
                                        [&](const Moments& total, const Moments& row) {
                                          return total + (scrambles == 1 ? row : Moments{1, row.mean, 0, row.bad_path});
                                        });
    const std::string of_item = estimates.size() > 1 ? fmt::format(" of item {}", item) : "";
    if (all.bad_path != INT64_MAX && std::isfinite(all.mean)) {
      throw Error(ErrorCode::check_failed, fmt::format("monte_carlo: the totals{} contradict each other", of_item),
                  "Run it again. If this recurs, run `certa doctor`, undo any overclocking, or use another device.");
    }
    if (all.bad_path != INT64_MAX) {
      throw Error(
          ErrorCode::invalid_input,
          fmt::format("monte_carlo: path {}{} is the first that gave {}", all.bad_path, of_item,
                      std::isnan(all.mean) ? std::abs(all.mean) : all.mean),
          "Run on the CPU, which has the same draws, and inspect the functor where `draws.path` has that value.");
    }
    if (!std::isfinite(all.squares)) {
      throw Error(ErrorCode::invalid_input, fmt::format("monte_carlo: the variance{} overflows", of_item),
                  "Scale the values down.");
    }
    estimates[item] = {all.mean, std::sqrt(all.squares / (all.count - 1) / all.count)};
  }
  return estimates;
}

}  // namespace certa::detail
