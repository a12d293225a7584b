// The fast method for arithmetic Asians. As a fraction of the average's mean,
//
//   time value = Black's time value at `table_deviation` + total_vol correction(moneyness, total_vol, growth).
//
// methods/black.hpp has the notation. The correction's domain is cut into boxes, called cells, with a polynomial in
// each. The correction is small enough that single precision carries it to 1e-9.
//
// Fixings add a Chebyshev series in their step, which is one over their number. The build computes the table from the
// general methods (table_generator/), and embeds it in the library.
#pragma once

#include "pricing/methods/black.hpp"

namespace certa::pricing {

/// One axis of the table, cut into equal cells.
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

/// Moneyness is the logarithm of the strike over the forward, in units of `table_deviation`.
CERTA_INLINE constexpr Axis<30> moneyness_axis() { return {.low = -6.5, .high = 8.5}; }
CERTA_INLINE constexpr Axis<10> total_vol_axis() { return {.low = 0, .high = 2.5}; }
CERTA_INLINE constexpr Axis<2> growth_axis() { return {.low = -0.6, .high = 1.2}; }

/// Cells are stored by growth, then by total volatility, and then by moneyness.
inline constexpr int table_cells = moneyness_axis().cells * total_vol_axis().cells * growth_axis().cells;

/// With fewer fixings than this, the series in the step converges slowly, and the recursion is short anyway.
inline constexpr int min_table_fixings = 6;
inline constexpr int step_term_count = 6;

/// The deviation that is given to Black's formula. It follows that of the average's logarithm, which keeps the
/// correction small. The coefficients round those of its Taylor series: 1 / sqrt(3), 1 / (8 sqrt(3)) and sqrt(3) / 4.
template <class Real>
CERTA_INLINE Real table_deviation(Real total_vol, Real growth, Real fixing_step) {
  return total_vol * (0.57735 + 0.072 * growth + 0.433 * fixing_step);
}

/// The coefficients of four neighbouring powers of moneyness, which take one load and one SIMD operation.
#ifdef __CUDACC__
struct alignas(16) Float4 {
  float elements[4];
  CERTA_INLINE float operator[](int i) const { return elements[i]; }
};
CERTA_INLINE Float4 multiply_add(Float4 a, float x, Float4 b) {
  return {{a[0] * x + b[0], a[1] * x + b[1], a[2] * x + b[2], a[3] * x + b[3]}};
}
#else
using Float4 = float __attribute__((vector_size(16)));
CERTA_INLINE Float4 multiply_add(Float4 a, float x, Float4 b) { return a * x + b; }
#endif

/// Four polynomials of total degree `Degree` in the total volatility and the growth. The terms are in the order in
/// which Horner's rule reads them: by falling powers of the growth, and within those by falling powers of the
/// volatility.
template <int Degree>
struct BivariatePolynomials {
  static constexpr int degree = Degree;
  Float4 terms[(Degree + 1) * (Degree + 2) / 2];

  CERTA_INLINE Float4 at(float total_vol, float growth) const {
    Float4 outer = terms[0];
    int next = 1;
    CERTA_UNROLL
    for (int inner_degree = 1; inner_degree <= Degree; ++inner_degree) {
      Float4 inner = terms[next++];
      CERTA_UNROLL
      for (int i = 0; i < inner_degree; ++i) {
        inner = multiply_add(inner, total_vol, terms[next++]);
      }
      outer = multiply_add(outer, growth, inner);
    }
    return outer;
  }
};

/// One cell's polynomial. Its coordinates run from -1 to 1, and its values and errors are per unit of total volatility.
struct alignas(64) TableCell {
  /// The coefficients of the powers 0 to 3 of moneyness, and of the powers 4 to 7.
  BivariatePolynomials<5> low_powers;
  BivariatePolynomials<2> high_powers;
  /// The largest term by far, and so the only one that needs double precision.
  double constant;
  /// A bound on the polynomial's error within the cell.
  float error;
  /// In the outermost cells, this bounds the correction at any strike beyond the table.
  float error_beyond;

  CERTA_INLINE double at(float moneyness, float total_vol, float growth) const {
    const float square = moneyness * moneyness;
    const Float4 sum =
        multiply_add(high_powers.at(total_vol, growth), square * square, low_powers.at(total_vol, growth));
    return constant + ((sum[0] + sum[1] * moneyness) + (sum[2] + sum[3] * moneyness) * square);
  }
};

struct AsianTable {
  const TableCell* continuous;
  /// With s = min_table_fixings / fixings, the fixings add s times the sum of c[k] T[k](2 s - 1), where T are the
  /// Chebyshev polynomials. This holds the `step_term_count` coefficients c of each cell. If it is null, options with
  /// fixings are outside the table.
  const TableCell* step_terms;
};

/// Evaluates the table for one option, in the coordinates of its cell.
struct CellLookup {
  AsianTable table;

  /// `index` is the cell's. `moneyness` is beyond 1 in size only for a strike outside the table. `relative_step` is
  /// the s of AsianTable, and 0 for a continuous average.
  CERTA_INLINE void operator()(double& value, double& error, double index, double moneyness, double total_vol,
                               double growth, double relative_step) const {
    const bool inside = fabs(moneyness) <= 1;
    const auto evaluate = [&](const TableCell& cell) {
      return inside ? cell.at(static_cast<float>(moneyness), static_cast<float>(total_vol), static_cast<float>(growth))
                    : 0;
    };
    const TableCell& cell = table.continuous[static_cast<int>(index)];
    value = evaluate(cell);
    error = inside ? cell.error : cell.error_beyond;
    if (relative_step > 0) {
      // The weights s T[k](x) follow Chebyshev's recurrence, which starts from T[0] = 1 and T[-1] = x.
      const double x = 2 * relative_step - 1;
      double weight = relative_step;
      double previous_weight = relative_step * x;
      CERTA_UNROLL_ON_GPU(1)
      for (int degree = 0; degree < step_term_count; ++degree) {
        const TableCell& term = table.step_terms[static_cast<int>(index * step_term_count) + degree];
        value += weight * evaluate(term);
        error += fabs(weight) * (inside ? term.error : term.error_beyond);
        const double next_weight = 2 * x * weight - previous_weight;
        previous_weight = weight;
        weight = next_weight;
      }
    }
  }
};

/// Appends the cell of `x` on this axis to `index`, and returns the coordinate within that cell.
template <class Real, int Cells>
CERTA_INLINE Real enter_cell(Axis<Cells> axis, Real x, Real& index) {
  const Real position = axis.in_cells(x);
  const Real cell = clamp(floor(position), Real(0.0), Real(Cells - 1.0));
  index = index * static_cast<double>(Cells) + cell;
  return 2.0 * (position - cell) - 1.0;
}

/// Sets `value` to what the Asian adds to Black's time value. Outside the table nothing is known, so `error` is 1.
template <class Real>
CERTA_INLINE void look_up_correction(const AsianTable& table, Real moneyness, Real total_vol, Real growth,
                                     Real fixing_step, Real& value, Real& error) {
  Real index(0.0);
  const Real local_growth = enter_cell(growth_axis(), growth, index);
  const Real local_vol = enter_cell(total_vol_axis(), total_vol, index);
  const Real local_moneyness = enter_cell(moneyness_axis(), moneyness, index);
  const Real relative_step = fixing_step * static_cast<double>(min_table_fixings);
  const auto covered =
      fmax(fabs(local_growth), local_vol) <= 1.0 && relative_step <= (table.step_terms == nullptr ? 0.0 : 1.0);
  per_lane(CellLookup{table}, value, error, index, local_moneyness, select(covered, local_vol, Real(0.0)),
           select(covered, local_growth, Real(0.0)), select(covered, relative_step, Real(0.0)));
  value = select(covered, value * total_vol, Real(0.0));
  error = select(covered, error * total_vol, Real(1.0));
}

}  // namespace certa::pricing
