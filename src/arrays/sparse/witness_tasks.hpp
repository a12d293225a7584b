// The kernels of the checks. They read the caller's entries and vectors, and never the stored layout.
//
// A matrix's witness is z = A'r, for a secret random r with |r[i]| below 2 over the 1-norm of row i. Any right
// y = A x then has r.y = z.x, up to rounding.
#pragma once

#include <cstring>

#include "arrays/sparse/layout.hpp"
#include "math/hash.hpp"

namespace certa::arrays::sparse {

/// Signed weights from [1, 2) that a float holds, each divided by 2^exponent if there are exponents.
struct Weights {
  std::uint64_t seed = 0;
  const std::int16_t* exponents = nullptr;

  CERTA_INLINE double at(std::int64_t i, int exponent) const {
    const std::uint64_t bits =
        (math::random_word(seed, i) & 0x800fffffe0000000) | static_cast<std::uint64_t>(1023 - exponent) << 52;
    double weight = 0;
    std::memcpy(&weight, &bits, sizeof(weight));
    return weight;
  }
  CERTA_INLINE double operator[](std::int64_t i) const { return at(i, exponents != nullptr ? exponents[i] : 0); }
};

/// Over the entries of one row or column: the weighted sum, the same in magnitudes, and their number.
struct Tally {
  enum Field { real, imaginary, size, count, fields };
  double field[fields];
};

template <class T>
struct TallyEntries {
  Entries entries;
  bool by_columns;
  /// Of the other index.
  Weights weights;
  Tally* tallies;

  CERTA_INLINE std::int64_t target(std::int64_t k) const { return by_columns ? entries.column(k) : entries.row(k); }
  CERTA_INLINE Tally term(std::int64_t k) const {
    const Wide<T> value = widen(static_cast<const T*>(entries.values)[k]);
    const Complex<double> weighted = to_complex(value * weights[by_columns ? entries.row(k) : entries.column(k)]);
    return {{weighted.re, weighted.im, magnitude(weighted), 1}};
  }
};

/// The largest size and count among some tallies. A size that is not a number counts as infinite.
struct Peaks {
  double size;
  double count;

  CERTA_INLINE static Peaks of(const Tally& tally) {
    const double size = tally.field[Tally::size];
    return {size < HUGE_VAL ? size : HUGE_VAL, tally.field[Tally::count]};
  }
  CERTA_INLINE void merge(const Peaks& other) { size = fmax(size, other.size), count = fmax(count, other.count); }
};

inline constexpr double largest_row_norm = 0x1p1000;

/// Large rows would otherwise mask small ones. Rows near underflow are not scaled up in full, or their error would.
struct ScaleRows {
  using Value = Peaks;
  const Tally* tallies;
  double smallest_norm;
  std::int16_t* exponents;

  CERTA_INLINE Peaks operator()(std::int64_t i) const {
    const Peaks row = Peaks::of(tallies[i]);
    exponents[i] =
        static_cast<std::int16_t>(row.size == 0 ? 0 : std::ilogb(clamp(row.size, smallest_norm, largest_row_norm)) + 1);
    return row;
  }
};

template <class T>
struct KeepColumns {
  using Value = Peaks;
  const Tally* tallies;
  Wide<T>* sums;
  /// Rounded up.
  float* sizes;

  CERTA_INLINE Peaks operator()(std::int64_t j) const {
    const Tally tally = tallies[j];
    sums[j] = from_complex<Wide<T>>({tally.field[Tally::real], tally.field[Tally::imaginary]});
    const double size = fmax(tally.field[Tally::size] * (1 + 0x1p-16), 0x1p-120);
    sizes[j] = tally.field[Tally::count] > 0 ? static_cast<float>(size) : 0;
    return Peaks::of(tally);
  }
};

/// One side of r.y = z.x.
struct Projection {
  Complex<double> value;
  /// The magnitudes that rounding acts on: their sum, and a bound on the sum of their squares by row.
  double size;
  double square;
  /// The sum of the weights' magnitudes, and of the inputs'.
  double weight;
  double input;

  CERTA_INLINE void merge(const Projection& other) {
    value = value + other.value;
    size += other.size, square += other.square, weight += other.weight, input += other.input;
  }
};

/// A matrix of vectors is checked as one random combination of them. `Simple` promises one vector and no addend.
template <class T, bool Simple>
struct ProjectResult {
  Weights rows;
  Weights mix;
  std::int64_t width;
  const T* y;
  const T* addend;
  Complex<double> beta;

  CERTA_INLINE Projection operator()(std::int64_t element) const {
    const std::int64_t i = Simple ? element : element / width;
    const double r = rows.at(i, rows.exponents[i]) * (Simple ? 1 : mix.at(element % width, 0));
    if (Simple || addend == nullptr) {
      return {to_complex(widen(y[element]) * r), 0, 0, fabs(r), 0};
    }
    const Wide<T> old = widen(addend[element]);
    const double input = magnitude(beta) * magnitude(old);
    const double size = fabs(r) * input;
    return {to_complex((widen(y[element]) - from_complex<Wide<T>>(beta) * old) * r), size, size * size, fabs(r), input};
  }
};

template <class T, bool Simple>
struct ProjectOperand {
  const Wide<T>* sums;
  const float* sizes;
  bool conjugates;
  Weights mix;
  std::int64_t width;
  const T* x;

  CERTA_INLINE Projection operator()(std::int64_t element) const {
    const std::int64_t j = Simple ? element : element / width;
    const Wide<T> weighted = Simple ? widen(x[element]) : widen(x[element]) * mix.at(element % width, 0);
    const double input = magnitude(weighted);
    const double size = sizes[j] * input;
    // By Cauchy and Schwarz, and as |r[i]| times the row's norm is below 2.
    return {to_complex((conjugates ? conj(sums[j]) : sums[j]) * weighted), size, 2 * size * input, 0, input};
  }
};

struct Projections {
  Projection result;
  Projection operand;

  CERTA_INLINE void merge(const Projections& other) { result.merge(other.result), operand.merge(other.operand); }
};

/// Both sides in one pass, since a second wait for the device would cost more than a small check does.
template <class T, bool Simple>
struct Project {
  using Value = Projections;
  ProjectResult<T, Simple> result;
  ProjectOperand<T, Simple> operand;
  std::int64_t result_size;
  std::int64_t operand_size;

  CERTA_INLINE Projections operator()(std::int64_t i) const {
    return {i < result_size ? result(i) : Projection{}, i < operand_size ? operand(i) : Projection{}};
  }
};

template <class T>
struct FillWeights {
  Weights weights;
  T* x;

  CERTA_INLINE void operator()(std::int64_t j) const { x[j] = narrow<T>(from_complex<Wide<T>>({weights[j], 0})); }
};

/// Compares a product by the weights with the tallies of the same, row by row.
template <class T>
struct JudgeRows {
  struct Value {
    /// The largest residual over its bound.
    double worst;
    std::uint64_t inconclusive;

    CERTA_INLINE void merge(const Value& other) {
      worst = fmax(worst, other.worst), inconclusive += other.inconclusive;
    }
  };
  const Tally* tallies;
  const T* y;
  double relative_error;
  double absolute_error;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const Tally tally = tallies[i];
    if (!(tally.field[Tally::size] < precision_of<T>().largest)) {
      return {0, 1};
    }
    const Complex<double> expected{tally.field[Tally::real], tally.field[Tally::imaginary]};
    const double residual = magnitude(to_complex(widen(y[i])) - expected);
    return {fmin(residual / (relative_error * tally.field[Tally::size] + absolute_error), 1e300), 0};
  }
};

}  // namespace certa::arrays::sparse
