#include "certa/random.hpp"

#include <fmt/core.h>

#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "certa/error.hpp"

namespace certa {

std::vector<std::uint32_t> sobol_directions(int dimensions) {
  using Table = boost::random::detail::qrng_tables::sobol;
  if (dimensions < 0 || dimensions > most_sobol_dimensions) {
    throw Error(ErrorCode::invalid_argument, fmt::format("Sobol points cannot have {} dimensions", dimensions),
                fmt::format("Ask for at most {}, and draw the rest as pseudo-random numbers.", most_sobol_dimensions));
  }
  std::vector<std::uint32_t> directions(32 * dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    std::uint32_t* const own = &directions[32 * dimension];
    const unsigned polynomial = dimension == 0 ? 1 : Table::polynomial(dimension - 1);
    const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
    for (int k = 0; k < 32; ++k) {
      if (dimension == 0 || k < degree) {
        const unsigned odd = dimension == 0 ? 1 : Table::minit(dimension - 1, k);
        for (int bit = 0; bit <= k; ++bit) {
          own[k] |= (odd >> bit & 1) << (k - bit);
        }
        continue;
      }
      own[k] = own[k - degree] << degree;
      for (int back = 1; back <= degree; ++back) {
        own[k] ^= (polynomial >> (degree - back) & 1) * own[k - back];
      }
    }
  }
  return directions;
}

std::vector<BridgeStep> brownian_bridge(const std::vector<double>& times) {
  const auto time_at = [&](int index) { return index < 0 ? 0 : times[index]; };
  const int count = static_cast<int>(times.size());
  for (int i = 0; i < count; ++i) {
    if (!(times[i] > time_at(i - 1) && std::isfinite(times[i]))) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("Brownian bridge: time {} is {}, after {}", i, times[i], time_at(i - 1)),
                  "Give finite times that rise from above 0.");
    }
  }
  std::vector<BridgeStep> steps;
  if (count > 0) {
    steps.push_back({count - 1, -1, -1, 0, 0, std::sqrt(times.back())});
  }
  for (std::size_t k = 0; k < steps.size(); ++k) {
    for (const auto& [left, right] : {std::pair(steps[k].left, steps[k].at), std::pair(steps[k].at, steps[k].right)}) {
      if (const int at = left + (right - left) / 2; right - left > 1) {
        const double before = times[at] - time_at(left);
        const double after = times[right] - times[at];
        steps.push_back({at, left, right, after / (before + after), before / (before + after),
                         std::sqrt(before * after / (before + after))});
      }
    }
  }
  return steps;
}

}  // namespace certa
