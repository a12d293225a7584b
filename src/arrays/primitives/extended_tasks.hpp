// Sums and scans in Extended numbers, for data with which doubles may have overflowed or underflowed on the way.
//
// They keep the order of reduce_tasks.hpp and scan_tasks.hpp, so both back ends still give the same bits.
#pragma once

#include "arrays/primitives/extended.hpp"
#include "arrays/primitives/folds.hpp"
#include "arrays/primitives/scan_tasks.hpp"

namespace certa::arrays::primitives {

/// The fold `Sum`, for T of double precision. Sums of single precision cannot leave the range of doubles.
template <class T, bool IsDot>
struct ExtendedSum {
  using Number = ExtendedOf<T>;
  struct State {
    Number sum{};
    Number echo{};
    Extended size{};

    CERTA_INLINE void merge(const State& other) {
      sum = sum + other.sum;
      echo = echo + other.echo;
      size = size + other.size;
    }
  };
  Sum<T, IsDot> plain;

  CERTA_INLINE State term(std::int64_t element, std::int64_t /*position*/) const {
    const Number x = extend(widen(plain.x[element]));
    const Number value = IsDot ? x * extend(widen(plain.other[element])) : x;
    return {.sum = value, .echo = value * plain.weight(), .size = size_of(value)};
  }

  CERTA_INLINE Judgement finish(const State& state, const Lines& /*lines*/, std::int64_t line, Results& y) const {
    y.store(line, rounded(state.sum));
    if (overflows_as<T>(state.sum, rounded(state.sum))) {
      return {0, Judgement::out_of_range};
    }
    // Terms so large that the bound itself overflows leave the sum undetermined.
    const double bound = rounded(state.size * sum_error_factor) + precision_of<T>().smallest_normal;
    return is_finite(bound) ? Judgement::within(rounded(size_of(state.echo - state.sum * plain.weight())), bound)
                            : Judgement{0, Judgement::inconclusive};
  }
};

template <class T>
using ExtendedPlainSum = ExtendedSum<T, false>;
template <class T>
using ExtendedDot = ExtendedSum<T, true>;

/// Flags a factor whose modulus is above 1. With no such factor, a partial product underflows only if the results do.
template <class T>
struct FindGrowth {
  using Value = Judgement;
  const T* x;

  CERTA_INLINE Judgement operator()(std::int64_t i) const {
    return {0, math::norm(to_complex(widen(x[i]))) > 1 ? +Judgement::too_large : 0};
  }
};

/// One level of a running sum or product, with a run to an index. The check repeats the pass with `compares` set.
template <class T>
struct ExtendedScanLevel {
  using Value = Judgement;
  using Number = ExtendedOf<T>;
  /// The operation and this level's shape, and for the lowest level its elements and results.
  ScanLevel<T> plain;
  /// The items and results of an upper level, which are the totals and carries of the level below. Otherwise null.
  const Number* items = nullptr;
  Number* results = nullptr;
  /// If it is not null, the pass stores each run's total there and no results.
  Number* totals = nullptr;
  /// Null if a line is one run.
  const Number* carries = nullptr;
  bool compares = false;

  CERTA_INLINE static bool has_same_bits(Extended a, Extended b) {
    return is_same(a.fraction, b.fraction) && a.exponent == b.exponent;
  }
  CERTA_INLINE static bool has_same_bits(Complex<Extended> a, Complex<Extended> b) {
    return has_same_bits(a.re, b.re) && has_same_bits(a.im, b.im);
  }

  CERTA_INLINE Judgement put(Number& place, Number value) const {
    if (!compares) {
      place = value;
    }
    return Judgement::exact(has_same_bits(place, value));
  }

  CERTA_INLINE Judgement put_result(std::int64_t at, Number value) const {
    if (results != nullptr) {
      return put(results[at], value);
    }
    const T result = canonical(cast<T>(rounded(value)));
    if (!compares) {
      plain.y[at] = result;
    }
    Judgement judgement = Judgement::exact(is_same(plain.y[at], result));
    judgement.flags = overflows_as<T>(value, result) ? +Judgement::out_of_range : 0;
    return judgement;
  }

  CERTA_INLINE Judgement operator()(std::int64_t index) const {
    const auto run = plain.run_at(index);
    const std::int64_t inner = plain.lines.inner;
    Number state = totals == nullptr && carries != nullptr ? carries[index] : extend(plain.identity);
    Judgement judgement{};
    for (int k = 0; k < run.count; ++k) {
      const std::int64_t at = run.start + k * inner;
      const Number item = items != nullptr ? items[at] : extend(widen(plain.x[at]));
      state = plain.operation == Scan::sum ? state + item : state * item;
      if (totals == nullptr) {
        judgement.merge(put_result(at + plain.shift * inner, state));
      }
    }
    if (totals != nullptr) {
      return put(totals[index], state);
    }
    if (run.is_first && plain.shift == 1) {
      judgement.merge(put_result(run.start, extend(plain.identity)));
    }
    return judgement;
  }
};

}  // namespace certa::arrays::primitives
