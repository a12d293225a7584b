// The program that the build runs to compute the table of methods/asian/table.hpp. At the nodes of each cell it prices
// continuous averages by Laplace inversion, and averages of fixings from their distribution, and fits the difference
// from Black's formula. table.hpp defines the cells, the axes and the series in the fixing step, which is 1 / fixings.
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <vector>

#include "pricing/methods/asian/laplace.hpp"
#include "pricing/table_generator/average_density.hpp"
#include "pricing/table_generator/cell_fit.hpp"

namespace certa::pricing {
namespace {

/// The numbers of fixings at which the series in the step is interpolated. Their steps lie near Chebyshev's points, and
/// the two extra nodes give two coefficients to drop.
constexpr std::array<int, step_term_count + 2> node_fixings{min_table_fixings, 7, 8, 10, 15, 26, 60, 160};
constexpr int step_nodes = node_fixings.size();

/// A column is the cells that differ only in moneyness.
constexpr int cells_per_column = moneyness_axis().cells;
constexpr int table_columns = table_cells / cells_per_column;

/// The safety factor on the bound for strikes beyond the table.
constexpr double margin_beyond = 2;

/// The point of an axis at the coordinate `local`, from -1 to 1, within one of its cells.
template <int Cells>
double coordinate_in(Axis<Cells> axis, int cell, double local) {
  return axis.low + (axis.high - axis.low) * (cell + 0.5 + 0.5 * local) / Cells;
}

struct Node {
  double moneyness, total_vol, growth;
};

Node node_of(int cell, CubeIndex i) {
  const auto local = [&](int axis) { return std::cos(node_angle(cube_shape[axis], i[axis])); };
  const int column = cell / cells_per_column;
  return {.moneyness = coordinate_in(moneyness_axis(), cell % cells_per_column, local(0)),
          .total_vol = coordinate_in(total_vol_axis(), column % total_vol_axis().cells, local(1)),
          .growth = coordinate_in(growth_axis(), column / total_vol_axis().cells, local(2))};
}

/// The values at a cell's nodes for one fixing step, per unit of total volatility.
struct Samples {
  Cube corrections{};
  /// The larger of the Asian's time value and Black's. Both fall with the distance from the money, so at the table's
  /// edge this bounds their difference beyond it. It is 0 at the other nodes.
  Cube edge_prices{};
  double error = 0;
};

/// Evaluates the correction at a cell's nodes. `time_value(index, log_strike)` gives the Asian's time value as an
/// Estimate.
template <class TimeValue>
Samples sample(int cell, double fixing_step, TimeValue time_value) {
  // Nodes run from high to low, so the first cell of a column has the table's edge at its last node.
  const int edge_node = cell % cells_per_column == 0 ? cube_shape[0] - 1 : 0;
  Samples samples;
  for_each_index([&](CubeIndex i) {
    const auto [moneyness, total_vol, growth] = node_of(cell, i);
    const double deviation = table_deviation(total_vol, growth, fixing_step);
    const Estimate asian = time_value(i, moneyness * deviation);
    const double black = black_time_value(exp(moneyness * deviation), moneyness * deviation, deviation);
    samples.corrections[flat(i)] = (asian.value - black) / total_vol;
    samples.edge_prices[flat(i)] = i[0] == edge_node ? std::max(asian.value + asian.error, black) / total_vol : 0;
    samples.error = std::max(samples.error, asian.error / total_vol);
  });
  return samples;
}

Samples sample_continuous(int cell) {
  // Nodes that differ only in the total volatility share one interpolant for small deviations.
  std::map<CubeIndex, laplace::SmallDeviations> interpolants;
  return sample(cell, 0, [&](CubeIndex i, double log_strike) {
    const Node node = node_of(cell, i);
    const double deviation = node.total_vol * laplace::deviation_per_total_vol(node.growth);
    if (deviation >= laplace::min_deviation) {
      return laplace::invert(log_strike, node.total_vol, node.growth);
    }
    const auto entry = interpolants.try_emplace({i[0], 0, i[2]}, log_strike / deviation, node.growth).first;
    return entry->second.time_value(deviation);
  });
}

/// The distributions that a column's cells share, by the number of fixings and the nodes of total volatility and
/// growth.
using Densities = std::map<std::array<int, 3>, AverageDensity>;

Densities densities_of(int column) {
  Densities densities;
  for_each_index([&](CubeIndex i) {
    const Node node = node_of(column * cells_per_column, i);
    for (const int fixings : node_fixings) {
      densities.try_emplace({fixings, i[1], i[2]}, node.total_vol, node.growth, fixings);
    }
  });
  return densities;
}

/// The fixing step at a node, as a fraction of the longest in the table.
double relative_step_at(int node) { return static_cast<double>(min_table_fixings) / node_fixings[node]; }

/// A Chebyshev coefficient of the Lagrange polynomial in the relative step that is 1 at `node`, and 0 at the others.
double lagrange_to_chebyshev(int degree, int node) {
  double sum = 0;
  for (int point = 0; point < step_nodes; ++point) {
    const double step = 0.5 + 0.5 * std::cos(node_angle(step_nodes, point));
    double value = 1;
    for (int other = 0; other < step_nodes; ++other) {
      if (other != node) {
        value *= (step - relative_step_at(other)) / (relative_step_at(node) - relative_step_at(other));
      }
    }
    sum += values_to_chebyshev(step_nodes, degree, point) * value;
  }
  return sum;
}

/// Fills a cell's `step_term_count` terms with the series for what the fixings add to the continuous average.
void fit_step_terms(TableCell* terms, int cell, const Samples& continuous, const Densities& densities) {
  // This allows for the terms that are beyond the two which are dropped.
  constexpr double truncation_margin = 1.5;
  std::array<Cube, step_nodes> series{};
  // This is the most that fixings add to `edge_prices`, per unit of relative step.
  double edge_slope = 0;
  for (int node = 0; node < step_nodes; ++node) {
    const Samples samples = sample(cell, 1.0 / node_fixings[node], [&](CubeIndex i, double log_strike) {
      return Estimate{.value = densities.at({node_fixings[node], i[1], i[2]}).time_value(log_strike), .error = 0};
    });
    for (int degree = 0; degree < step_nodes; ++degree) {
      const double weight = lagrange_to_chebyshev(degree, node) / relative_step_at(node);
      for (int i = 0; i < cube_size; ++i) {
        series[degree][i] += weight * (samples.corrections[i] - continuous.corrections[i]);
      }
    }
    for (int i = 0; i < cube_size; ++i) {
      edge_slope = std::max(edge_slope, (samples.edge_prices[i] - continuous.edge_prices[i]) / relative_step_at(node));
    }
  }
  double dropped = 0;
  for (int i = 0; i < cube_size; ++i) {
    dropped = std::max(dropped, fabs(series[step_term_count][i]) + fabs(series[step_term_count + 1][i]));
  }
  // The first term's weight is the relative step itself, so it carries the errors that belong to the whole series.
  fit_cell(terms[0], series[0], truncation_margin * dropped + AverageDensity::error, margin_beyond * edge_slope);
  for (int degree = 1; degree < step_term_count; ++degree) {
    fit_cell(terms[degree], series[degree], 0, 0);
  }
}

/// The cells are in the order that methods/asian/embedded_table.hpp expects.
std::vector<TableCell> make_table() {
  std::vector<Densities> densities(table_columns);
#pragma omp parallel for schedule(dynamic)
  for (int column = 0; column < table_columns; ++column) {
    densities[column] = densities_of(column);
  }
  std::vector<TableCell> table(std::size_t{table_cells} * (1 + step_term_count));
#pragma omp parallel for schedule(dynamic)
  for (int cell = 0; cell < table_cells; ++cell) {
    const Samples continuous = sample_continuous(cell);
    fit_cell(table[cell], continuous.corrections, continuous.error,
             margin_beyond * std::ranges::max(continuous.edge_prices));
    fit_step_terms(&table[table_cells + cell * step_term_count], cell, continuous, densities[cell / cells_per_column]);
  }
  return table;
}

}  // namespace
}  // namespace certa::pricing

int main(int argc, char** argv) {
  if (argc != 2) {
    std::puts("usage: make_asian_table OUTPUT");
    return 2;
  }
  const std::vector<certa::pricing::TableCell> table = certa::pricing::make_table();
  std::ofstream file(argv[1], std::ios::binary);
  file.write(reinterpret_cast<const char*>(table.data()), std::ssize(table) * std::streamsize{sizeof(table[0])});
  return file.flush() ? 0 : 1;
}
