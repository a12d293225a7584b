// The tasks that make the checksum of checksum.hpp. A "line" is a row or a column.
#pragma once

#include <cstring>

#include "arrays/sparse/format/panel_csr.hpp"
#include "arrays/sparse/format/triplet_view.hpp"
#include "math/hash.hpp"

namespace certa::arrays::sparse {

/// Random weights, computed on demand. Weight i has a random sign and a magnitude in [1, 2) that float32 holds exactly,
/// and is then divided by 2^exponents[i] if there are exponents. Even weights begin with the binary digits 1.00 and odd
/// ones with 1.10, so that two neighbours are never nearly equal by chance.
struct RandomWeights {
  std::uint64_t seed = 0;
  const std::int16_t* exponents = nullptr;

  CERTA_INLINE double with_exponent(std::int64_t i, int exponent) const {
    // These are the fields of an IEEE 754 double.
    constexpr std::uint64_t sign_and_fraction_bits_3_to_23 = 0x8003ffffe0000000;
    constexpr int exponent_bias = 1023;
    constexpr int fraction_bits = 52;
    const std::uint64_t bits = (random_word(seed, i) & sign_and_fraction_bits_3_to_23) |
                               static_cast<std::uint64_t>(i & 1) << (fraction_bits - 1) |
                               static_cast<std::uint64_t>(exponent_bias - exponent) << fraction_bits;
    double weight = 0;
    std::memcpy(&weight, &bits, sizeof(weight));
    return weight;
  }
  CERTA_INLINE double operator[](std::int64_t i) const {
    return with_exponent(i, exponents != nullptr ? exponents[i] : 0);
  }
};

/// Sums over the entries of one line: of weight * value, of the magnitudes of those terms, and of 1. They form an array
/// so that four GPU threads can add one each.
struct LineSums {
  enum Field { real, imaginary, magnitudes, length, fields };
  double field[fields];
};

struct LineSumArguments {
  TripletView entries;
  bool by_columns;
  /// These are indexed by the other axis: by column when rows are summed, and by row when columns are.
  RandomWeights weights;
  /// One for each line, zeroed beforehand.
  LineSums* sums;
};

/// What entry k adds, and to which line. Each Backend has its own way to do the additions.
template <class T>
struct LineSumTerms : LineSumArguments {
  CERTA_INLINE std::int64_t line(std::int64_t k) const { return by_columns ? entries.column(k) : entries.row(k); }
  CERTA_INLINE LineSums term(std::int64_t k) const {
    const Wide<T> value = widen(static_cast<const T*>(entries.values)[k]);
    const Complex<double> weighted = to_complex(value * weights[by_columns ? entries.row(k) : entries.column(k)]);
    return {.field = {weighted.re, weighted.im, magnitude(weighted), 1}};
  }
};

/// The largest weighted 1-norm and the largest length among some lines. A norm that is NaN counts as infinite.
struct LineMaxima {
  double norm;
  double length;

  CERTA_INLINE static LineMaxima of(const LineSums& line) {
    const double norm = line.field[LineSums::magnitudes];
    return {.norm = norm < HUGE_VAL ? norm : HUGE_VAL, .length = line.field[LineSums::length]};
  }
  CERTA_INLINE void merge(const LineMaxima& other) {
    norm = fmax(norm, other.norm);
    length = fmax(length, other.length);
  }
};

/// The weight for a larger norm would be close to underflow, so a matrix with such a row cannot be checked.
inline constexpr double max_checkable_row_norm = 0x1p1000;

/// Gives row i the exponent of the first power of two above its norm.
struct ChooseRowExponents {
  using Value = LineMaxima;
  const LineSums* rows;
  /// A smaller norm counts as this one. Otherwise the weight would magnify the row's errors from underflow.
  double min_norm;
  std::int16_t* exponents;

  CERTA_INLINE LineMaxima operator()(std::int64_t i) const {
    const LineMaxima row = LineMaxima::of(rows[i]);
    exponents[i] = static_cast<std::int16_t>(
        row.norm == 0 ? 0 : std::ilogb(clamp(row.norm, min_norm, max_checkable_row_norm)) + 1);
    return row;
  }
};

/// Copies column j's sums into the compact arrays of a Checksum.
template <class T>
struct StoreColumnSums {
  using Value = LineMaxima;
  const LineSums* columns;
  Wide<T>* sums;
  float* magnitudes;

  CERTA_INLINE LineMaxima operator()(std::int64_t j) const {
    // The magnitude enters an error bound, so neither rounding nor underflow in float32 may make it smaller.
    constexpr double rounding_margin = 1 + 0x1p-16;
    constexpr double min_magnitude = 0x1p-120;
    const LineSums column = columns[j];
    sums[j] = from_complex<Wide<T>>({column.field[LineSums::real], column.field[LineSums::imaginary]});
    const double upper_bound = fmax(column.field[LineSums::magnitudes] * rounding_margin, min_magnitude);
    magnitudes[j] = column.field[LineSums::length] > 0 ? static_cast<float>(upper_bound) : 0;
    return LineMaxima::of(column);
  }
};

/// Tells NaN or infinity in an input from a sum that overflowed. It runs only once such a sum has been seen.
template <class T>
struct CountNonFinite {
  struct Value {
    std::int64_t non_finite;

    CERTA_INLINE void merge(const Value& other) { non_finite += other.non_finite; }
  };
  const T* values;

  CERTA_INLINE Value operator()(std::int64_t k) const {
    const Complex<double> value = to_complex(widen(values[k]));
    return {.non_finite = std::isfinite(value.re) && std::isfinite(value.im) ? 0 : 1};
  }
};

}  // namespace certa::arrays::sparse
