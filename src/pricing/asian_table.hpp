// The fast method for arithmetic Asians: Black's formula plus a small correction, which is tabulated as piecewise
// polynomials in moneyness, spread and growth. The correction is small enough that single precision carries it to 1e-9.
// Fixings add a series in their `step`, which is one over their number, and 0 for a continuous average.
#pragma once

#include "pricing/black.hpp"

namespace certa::pricing {

/// Equal cells along one axis of the table.
template <int Cells>
struct Axis {
  static constexpr int cells = Cells;
  double low;
  double high;

  template <class Real>
  CERTA_INLINE Real in_cells(Real x) const {
    return (x - low) * (Cells / (high - low));
  }
};

/// The log of strike over forward, in units of `table_deviation`.
CERTA_INLINE constexpr Axis<30> moneyness_axis() { return {-6.5, 8.5}; }
/// Volatility times the square root of expiry.
CERTA_INLINE constexpr Axis<10> spread_axis() { return {0, 2.5}; }
/// Rate less dividend, times expiry.
CERTA_INLINE constexpr Axis<2> growth_axis() { return {-0.6, 1.2}; }

inline constexpr int table_cells = moneyness_axis().cells * spread_axis().cells * growth_axis().cells;

/// With fewer, the series converges slowly and the recursion is short.
inline constexpr int least_table_fixings = 6;
inline constexpr int step_terms = 6;

/// The deviation given to Black's formula. It follows that of the average, to keep the correction small.
template <class Real>
CERTA_INLINE Real table_deviation(Real spread, Real growth, Real step) {
  return spread * (0.57735 + 0.072 * growth + 0.433 * step);
}

/// The coefficients of four neighbouring powers of moneyness: one load and one SIMD operation.
#ifdef __CUDACC__
struct alignas(16) Quad {
  float lane[4];
  CERTA_INLINE float operator[](int i) const { return lane[i]; }
};
CERTA_INLINE Quad multiply_add(Quad a, float x, Quad b) {
  return {{a[0] * x + b[0], a[1] * x + b[1], a[2] * x + b[2], a[3] * x + b[3]}};
}
#else
using Quad = float __attribute__((vector_size(16)));
CERTA_INLINE Quad multiply_add(Quad a, float x, Quad b) { return a * x + b; }
#endif

/// A polynomial of a total degree in spread and growth, in the order that Horner's rule reads it.
template <int Degree>
struct Triangle {
  static constexpr int degree = Degree;
  Quad terms[(Degree + 1) * (Degree + 2) / 2];

  CERTA_INLINE Quad at(float spread, float growth) const {
    Quad outer = terms[0];
    int next = 1;
    CERTA_UNROLL
    for (int inner_degree = 1; inner_degree <= Degree; ++inner_degree) {
      Quad inner = terms[next++];
      CERTA_UNROLL
      for (int i = 0; i < inner_degree; ++i) {
        inner = multiply_add(inner, spread, terms[next++]);
      }
      outer = multiply_add(outer, growth, inner);
    }
    return outer;
  }
};

/// Coordinates run from -1 to 1 across a cell. Values and errors are per unit of spread.
struct alignas(64) TableCell {
  Triangle<5> low_powers;
  Triangle<2> high_powers;
  /// The largest term by far, and so the one that needs double precision.
  double constant;
  float error;
  /// In the outermost cells: a bound on the correction at any strike beyond the table.
  float error_beyond;

  CERTA_INLINE double at(float moneyness, float spread, float growth) const {
    const float square = moneyness * moneyness;
    const Quad sum = multiply_add(high_powers.at(spread, growth), square * square, low_powers.at(spread, growth));
    return constant + ((sum[0] + sum[1] * moneyness) + (sum[2] + sum[3] * moneyness) * square);
  }
};

struct AsianTable {
  const TableCell* continuous;
  /// For each cell, `step_terms` Chebyshev coefficients in the share of the longest step. Their series is multiplied by
  /// that share. Null leaves fixings outside the table.
  const TableCell* by_step;
};

struct CellLookup {
  AsianTable table;

  /// `moneyness` is beyond 1 in size only for a strike outside the table.
  CERTA_INLINE void operator()(double& value, double& error, double index, double moneyness, double spread,
                               double growth, double share) const {
    const bool inside = fabs(moneyness) <= 1;
    const auto value_of = [&](const TableCell& cell) {
      return inside ? cell.at(static_cast<float>(moneyness), static_cast<float>(spread), static_cast<float>(growth))
                    : 0;
    };
    const TableCell& cell = table.continuous[static_cast<int>(index)];
    value = value_of(cell);
    error = inside ? cell.error : cell.error_beyond;
    if (share > 0) {
      const double x = 2 * share - 1;
      double weight = share;
      double before = share * x;
      CERTA_UNROLL_ON_GPU(1)
      for (int degree = 0; degree < step_terms; ++degree) {
        const TableCell& term = table.by_step[static_cast<int>(index * step_terms) + degree];
        value += weight * value_of(term);
        error += fabs(weight) * (inside ? term.error : term.error_beyond);
        const double next = 2 * x * weight - before;
        before = weight;
        weight = next;
      }
    }
  }
};

/// Appends this axis's cell to `index`, and returns the coordinate within that cell.
template <class Real, int Cells>
CERTA_INLINE Real enter_cell(Axis<Cells> axis, Real x, Real& index) {
  const Real position = axis.in_cells(x);
  const Real cell = clamp(floor(position), Real(0.0), Real(Cells - 1.0));
  index = index * static_cast<double>(Cells) + cell;
  return 2.0 * (position - cell) - 1.0;
}

/// What the Asian adds to Black's time value. Outside the table the error is 1: nothing is known.
template <class Real>
CERTA_INLINE void table_correction(const AsianTable& table, Real moneyness, Real spread, Real growth, Real step,
                                   Real& value, Real& error) {
  Real index(0.0);
  const Real local_growth = enter_cell(growth_axis(), growth, index);
  const Real local_spread = enter_cell(spread_axis(), spread, index);
  const Real local_moneyness = enter_cell(moneyness_axis(), moneyness, index);
  const Real share = step * static_cast<double>(least_table_fixings);
  const auto covered = fmax(fabs(local_growth), local_spread) <= 1.0 && share <= (table.by_step == nullptr ? 0.0 : 1.0);
  per_lane(CellLookup{table}, value, error, index, local_moneyness, select(covered, local_spread, Real(0.0)),
           select(covered, local_growth, Real(0.0)), select(covered, share, Real(0.0)));
  value = select(covered, value * spread, Real(0.0));
  error = select(covered, error * spread, Real(1.0));
}

}  // namespace certa::pricing
