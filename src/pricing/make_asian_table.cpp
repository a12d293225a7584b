// Run by the build: fills the Asian table from the general methods and writes it to argv[1].
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include "pricing/asian_density.hpp"
#include "pricing/asian_laplace.hpp"
#include "pricing/asian_table.hpp"

namespace certa::pricing {
namespace {

// More nodes than the kept degree, so that the dropped coefficients measure the error.
constexpr std::array<int, 3> nodes{9, 7, 7};
/// Their steps lie near Chebyshev's points.
constexpr std::array<int, step_terms + 2> node_fixings{least_table_fixings, 7, 8, 10, 15, 26, 60, 160};
constexpr int step_nodes = node_fixings.size();

/// Values or coefficients by moneyness, spread and growth.
using Cube = std::array<double, std::size_t{nodes[0]} * nodes[1] * nodes[2]>;
using Index = std::array<int, 3>;

int flat(Index i) { return (i[0] * nodes[1] + i[1]) * nodes[2] + i[2]; }

template <class Visit>
void for_each_index(Visit visit) {
  for (int i = 0; i < static_cast<int>(Cube().size()); ++i) {
    visit(Index{i / nodes[2] / nodes[1], i / nodes[2] % nodes[1], i % nodes[2]});
  }
}

/// Applies the matrix `entry(count, to, from)` along each axis in turn.
template <class Entry>
Cube transform(Cube cube, Entry entry) {
  for (int axis = 0; axis < 3; ++axis) {
    Cube result{};
    for_each_index([&](Index to) {
      Index from = to;
      for (from[axis] = 0; from[axis] < nodes[axis]; ++from[axis]) {
        result[flat(to)] += entry(nodes[axis], to[axis], from[axis]) * cube[flat(from)];
      }
    });
    cube = result;
  }
  return cube;
}

double node_angle(int count, int node) { return pi * (node + 0.5) / count; }

double values_to_chebyshev(int count, int degree, int node) {
  return (degree == 0 ? 1.0 : 2.0) / count * std::cos(degree * node_angle(count, node));
}

double chebyshev_to_powers(int count, int power, int degree) {
  if (power < 0 || power > degree) {
    return 0;
  }
  if (degree < 2) {
    return power == degree ? 1 : 0;
  }
  return 2 * chebyshev_to_powers(count, power - 1, degree - 1) - chebyshev_to_powers(count, power, degree - 2);
}

template <int Cells>
double position(Axis<Cells> axis, int cell, double local) {
  return axis.low + (axis.high - axis.low) * (cell + 0.5 + 0.5 * local) / Cells;
}

template <int Degree>
void store(Triangle<Degree>& triangle, const Cube& powers, int first_power) {
  int next = 0;
  for (int growth = Degree; growth >= 0; --growth) {
    for (int spread = Degree - growth; spread >= 0; --spread, ++next) {
      for (int lane = 0; lane < 4; ++lane) {
        triangle.terms[next][lane] = static_cast<float>(powers[flat({first_power + lane, spread, growth})]);
      }
    }
  }
}

void fit(TableCell& cell, const Cube& values, double node_error, double error_beyond) {
  Cube chebyshev = transform(values, values_to_chebyshev);
  double dropped = 0;
  for_each_index([&](Index i) {
    const int degree = i[0] < 4 ? decltype(cell.low_powers)::degree : decltype(cell.high_powers)::degree;
    if (i[0] >= 8 || i[1] + i[2] > degree) {
      dropped += fabs(chebyshev[flat(i)]);
      chebyshev[flat(i)] = 0;
    }
  });
  Cube powers = transform(chebyshev, chebyshev_to_powers);
  cell.constant = std::exchange(powers[0], 0);
  store(cell.low_powers, powers, 0);
  store(cell.high_powers, powers, 4);

  // A term is rounded when stored and about once for each level of Horner's rule above it.
  double rounding = 0;
  for_each_index([&](Index i) { rounding += (5 + i[0] + i[1] + i[2]) * 0x1p-24 * fabs(powers[flat(i)]); });
  cell.error = static_cast<float>(1.25 * dropped + rounding + node_error);
  cell.error_beyond = static_cast<float>(error_beyond);
}

struct Node {
  double moneyness, spread, growth;
};

Node node_of(int cell, Index i) {
  const auto local = [&](int axis) { return std::cos(node_angle(nodes[axis], i[axis])); };
  const int column = cell / moneyness_axis().cells;
  return {position(moneyness_axis(), cell % moneyness_axis().cells, local(0)),
          position(spread_axis(), column % spread_axis().cells, local(1)),
          position(growth_axis(), column / spread_axis().cells, local(2))};
}

/// A cell's nodes at one step, per unit of spread.
struct Samples {
  Cube corrections{};
  /// The larger of the two prices. Both fall with distance from the money, so at the table's edge this bounds their
  /// difference beyond. It is 0 at other nodes.
  Cube edge_prices{};
  double error = 0;
};

/// `time_value(index, log_strike)` gives an Estimate.
template <class TimeValue>
Samples sample(int cell, double step, TimeValue time_value) {
  const int edge_node = cell % moneyness_axis().cells == 0 ? nodes[0] - 1 : 0;
  Samples samples;
  for_each_index([&](Index i) {
    const auto [moneyness, spread, growth] = node_of(cell, i);
    const double deviation = table_deviation(spread, growth, step);
    const Estimate exact = time_value(i, moneyness * deviation);
    const double black = black_time_value(exp(moneyness * deviation), moneyness * deviation, deviation);
    samples.corrections[flat(i)] = (exact.value - black) / spread;
    samples.edge_prices[flat(i)] = i[0] == edge_node ? std::max(exact.value + exact.error, black) / spread : 0;
    samples.error = std::max(samples.error, exact.error / spread);
  });
  return samples;
}

Samples sample_continuous(int cell) {
  std::map<Index, laplace::SmallDeviations> shared_by_spreads;
  return sample(cell, 0, [&](Index i, double log_strike) {
    const Node node = node_of(cell, i);
    const double deviation = node.spread * laplace::deviation_per_spread(node.growth);
    return deviation < laplace::least_deviation
               ? shared_by_spreads.try_emplace({i[0], 0, i[2]}, log_strike / deviation, node.growth)
                     .first->second.at(deviation)
               : laplace::invert(log_strike, node.spread, node.growth);
  });
}

/// By fixings, spread and growth. The cells of a column differ only in moneyness, and so share them.
using Densities = std::map<Index, AverageDensity>;

Densities densities_of(int column) {
  Densities densities;
  for_each_index([&](Index i) {
    const Node node = node_of(column * moneyness_axis().cells, i);
    for (const int fixings : node_fixings) {
      densities.try_emplace({fixings, i[1], i[2]}, node.spread, node.growth, fixings);
    }
  });
  return densities;
}

double share_at(int node) { return static_cast<double>(least_table_fixings) / node_fixings[node]; }

/// A Chebyshev coefficient of the polynomial in the share that is 1 at `node`, and 0 at the others.
double lagrange_to_chebyshev(int degree, int node) {
  double sum = 0;
  for (int point = 0; point < step_nodes; ++point) {
    const double share = 0.5 + 0.5 * std::cos(node_angle(step_nodes, point));
    double value = 1;
    for (int other = 0; other < step_nodes; ++other) {
      value *= other == node ? 1 : (share - share_at(other)) / (share_at(node) - share_at(other));
    }
    sum += values_to_chebyshev(step_nodes, degree, point) * value;
  }
  return sum;
}

void fit_steps(TableCell* terms, int cell, const Samples& continuous, const Densities& densities) {
  std::array<Cube, step_nodes> series{};
  double edge_slope = 0;
  for (int node = 0; node < step_nodes; ++node) {
    const Samples samples = sample(cell, 1.0 / node_fixings[node], [&](Index i, double log_strike) {
      return Estimate{densities.at({node_fixings[node], i[1], i[2]}).time_value(log_strike), 0};
    });
    for (int degree = 0; degree < step_nodes; ++degree) {
      const double weight = lagrange_to_chebyshev(degree, node) / share_at(node);
      for (std::size_t i = 0; i < Cube().size(); ++i) {
        series[degree][i] += weight * (samples.corrections[i] - continuous.corrections[i]);
      }
    }
    for (std::size_t i = 0; i < Cube().size(); ++i) {
      edge_slope = std::max(edge_slope, (samples.edge_prices[i] - continuous.edge_prices[i]) / share_at(node));
    }
  }
  double dropped = 0;
  for (std::size_t i = 0; i < Cube().size(); ++i) {
    dropped = std::max(dropped, fabs(series[step_terms][i]) + fabs(series[step_terms + 1][i]));
  }
  // The first term's weight is the share itself, so it carries what belongs to the whole series.
  fit(terms[0], series[0], 1.5 * dropped + AverageDensity::error, 2 * edge_slope);
  for (int degree = 1; degree < step_terms; ++degree) {
    fit(terms[degree], series[degree], 0, 0);
  }
}

}  // namespace
}  // namespace certa::pricing

int main(int argc, char** argv) {
  using namespace certa::pricing;
  if (argc != 2) {
    std::puts("usage: make_asian_table OUTPUT");
    return 2;
  }
  constexpr int columns = table_cells / moneyness_axis().cells;
  std::vector<Densities> densities(columns);
#pragma omp parallel for schedule(dynamic)
  for (int column = 0; column < columns; ++column) {
    densities[column] = densities_of(column);
  }
  std::vector<TableCell> table(std::size_t{table_cells} * (1 + step_terms));
#pragma omp parallel for schedule(dynamic)
  for (int cell = 0; cell < table_cells; ++cell) {
    const Samples continuous = sample_continuous(cell);
    fit(table[cell], continuous.corrections, continuous.error, 2 * std::ranges::max(continuous.edge_prices));
    fit_steps(&table[table_cells + cell * step_terms], cell, continuous, densities[cell / moneyness_axis().cells]);
  }
  std::ofstream file(argv[1], std::ios::binary);
  file.write(reinterpret_cast<const char*>(table.data()), std::ssize(table) * std::streamsize{sizeof(TableCell)});
  return file.flush() ? 0 : 1;
}
