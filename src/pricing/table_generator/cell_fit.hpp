// Fits the polynomial of one cell of the Asian table (methods/asian/table.hpp), by Chebyshev interpolation in three
// dimensions. The coefficients above the cell's degrees are dropped, and their sizes give the cell's error bound.
#pragma once

#include <array>
#include <utility>

#include "pricing/methods/asian/table.hpp"

namespace certa::pricing {

/// A node or a coefficient of a cell, by moneyness, total volatility and growth.
using CubeIndex = std::array<int, 3>;

/// The nodes along each axis. They are more than the degrees that are kept, so that there are coefficients to drop.
inline constexpr CubeIndex cube_shape{9, 7, 7};
inline constexpr int cube_size = cube_shape[0] * cube_shape[1] * cube_shape[2];

/// The values at a cell's nodes, or its coefficients.
using Cube = std::array<double, cube_size>;

inline int flat(CubeIndex i) { return (i[0] * cube_shape[1] + i[1]) * cube_shape[2] + i[2]; }

template <class Visit>
void for_each_index(Visit visit) {
  for (int i = 0; i < cube_size; ++i) {
    visit(CubeIndex{i / cube_shape[2] / cube_shape[1], i / cube_shape[2] % cube_shape[1], i % cube_shape[2]});
  }
}

/// Applies the matrix `entry(count, to, from)` along each axis in turn.
template <class Entry>
Cube transform_axes(Cube cube, Entry entry) {
  for (int axis = 0; axis < 3; ++axis) {
    Cube result{};
    for_each_index([&](CubeIndex to) {
      CubeIndex from = to;
      for (int k = 0; k < cube_shape[axis]; ++k) {
        from[axis] = k;
        result[flat(to)] += entry(cube_shape[axis], to[axis], k) * cube[flat(from)];
      }
    });
    cube = result;
  }
  return cube;
}

/// The cosine of this angle is a root of the Chebyshev polynomial of degree `count`.
inline double node_angle(int count, int node) { return pi * (node + 0.5) / count; }

/// An entry of the discrete cosine transform.
inline double values_to_chebyshev(int count, int degree, int node) {
  return (degree == 0 ? 1.0 : 2.0) / count * std::cos(degree * node_angle(count, node));
}

/// The coefficient of x^power in the Chebyshev polynomial of that degree.
inline double chebyshev_to_powers(int count, int power, int degree) {
  if (power < 0 || power > degree) {
    return 0;
  }
  if (degree < 2) {
    return power == degree ? 1 : 0;
  }
  return 2 * chebyshev_to_powers(count, power - 1, degree - 1) - chebyshev_to_powers(count, power, degree - 2);
}

/// Stores the coefficients of four powers of moneyness, from `first_power` on.
template <int Degree>
void store_powers(BivariatePolynomials<Degree>& polynomials, const Cube& powers, int first_power) {
  int next = 0;
  for (int growth_power = Degree; growth_power >= 0; --growth_power) {
    for (int vol_power = Degree - growth_power; vol_power >= 0; --vol_power) {
      for (int i = 0; i < 4; ++i) {
        polynomials.terms[next][i] = static_cast<float>(powers[flat({first_power + i, vol_power, growth_power})]);
      }
      ++next;
    }
  }
}

/// Fits `cell` to the `values` at its nodes, whose error `node_error` bounds.
inline void fit_cell(TableCell& cell, const Cube& values, double node_error, double error_beyond) {
  // This allows for the coefficients that are beyond even the nodes' degree.
  constexpr double truncation_margin = 1.25;
  constexpr double float_rounding = 0x1p-24;
  Cube chebyshev = transform_axes(values, values_to_chebyshev);
  double dropped = 0;
  for_each_index([&](CubeIndex i) {
    // A TableCell holds the powers 0 to 3 of moneyness in `low_powers`, and 4 to 7 in `high_powers`.
    const int degree = i[0] < 4 ? decltype(cell.low_powers)::degree : decltype(cell.high_powers)::degree;
    if (i[0] >= 8 || i[1] + i[2] > degree) {
      dropped += fabs(chebyshev[flat(i)]);
      chebyshev[flat(i)] = 0;
    }
  });
  Cube powers = transform_axes(chebyshev, chebyshev_to_powers);
  cell.constant = std::exchange(powers[0], 0);
  store_powers(cell.low_powers, powers, 0);
  store_powers(cell.high_powers, powers, 4);

  // A term is rounded when it is stored, and about once for each level of Horner's rule above it.
  double rounding = 0;
  for_each_index([&](CubeIndex i) { rounding += (5 + i[0] + i[1] + i[2]) * float_rounding * fabs(powers[flat(i)]); });
  cell.error = static_cast<float>(truncation_margin * dropped + rounding + node_error);
  cell.error_beyond = static_cast<float>(error_beyond);
}

}  // namespace certa::pricing
