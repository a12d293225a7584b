// Run by the build: fills the Asian table from the general method and writes it to argv[1].
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include "pricing/asian_laplace.hpp"
#include "pricing/asian_table.hpp"

namespace certa::pricing {
namespace {

// More nodes than the kept degree, so that the dropped coefficients measure the error.
constexpr std::array<int, 3> nodes{9, 7, 7};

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

void fill(TableCell& cell, int index) {
  const int moneyness_cell = index % moneyness_axis().cells;
  const int spread_cell = index / moneyness_axis().cells % spread_axis().cells;
  const int growth_cell = index / moneyness_axis().cells / spread_axis().cells;

  Cube values{};
  double node_error = 0;
  double edge_price = 0;
  const int edge_node = moneyness_cell == 0 ? nodes[0] - 1 : 0;
  std::map<Index, laplace::SmallDeviations> shared_by_spreads;
  for_each_index([&](Index i) {
    const auto local = [&](int axis) { return std::cos(node_angle(nodes[axis], i[axis])); };
    const double spread = position(spread_axis(), spread_cell, local(1));
    const double growth = position(growth_axis(), growth_cell, local(2));
    const double deviation = table_deviation(spread, growth);
    const double log_strike = position(moneyness_axis(), moneyness_cell, local(0)) * deviation;
    const double own_deviation = spread * laplace::deviation_per_spread(growth);
    const Estimate exact = own_deviation < laplace::least_deviation
                               ? shared_by_spreads.try_emplace({i[0], 0, i[2]}, log_strike / own_deviation, growth)
                                     .first->second.at(own_deviation)
                               : laplace::invert(log_strike, spread, growth);
    const double black = black_time_value(exp(log_strike), log_strike, deviation);
    values[flat(i)] = (exact.value - black) / spread;
    node_error = std::max(node_error, exact.error / spread);
    if (i[0] == edge_node) {
      edge_price = std::max({edge_price, (exact.value + exact.error) / spread, black / spread});
    }
  });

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
  // Both prices fall with distance from the money, so their size here bounds their difference beyond.
  cell.error_beyond = static_cast<float>(2 * edge_price);
}

}  // namespace
}  // namespace certa::pricing

int main(int argc, char** argv) {
  using namespace certa::pricing;
  if (argc != 2) {
    std::puts("usage: make_asian_table OUTPUT");
    return 2;
  }
  std::vector<TableCell> table(table_cells);
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < table_cells; ++index) {
    fill(table[index], index);
  }
  std::ofstream file(argv[1], std::ios::binary);
  file.write(reinterpret_cast<const char*>(table.data()), table_cells * sizeof(TableCell));
  return file.flush() ? 0 : 1;
}
