// The tasks of an element-wise map, y[i] = f(a[i]) or y[i] = a[i] op b[i], and of the sample that checks it.
#pragma once

#include "arrays/primitives/map/functions.hpp"
#include "math/atomics.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

struct MapOperand {
  /// Its data is null for the second operand of a function of one argument.
  AnyArray array;
  /// 1 for an array with an element for each result, and 0 for one number that serves them all.
  std::int64_t stride;
};

/// Loads the operands as T, computes, and stores the result as the type of `y`.
template <class T>
struct Map {
  using Number = std::conditional_t<is_complex_type<T>, Complex<double>, T>;
  /// Integers are computed in 128 bits, in which an overflow of the result's type can be seen.
  using Intermediate = std::conditional_t<std::is_integral_v<T>, __int128, Number>;

  /// `function` applies to one operand, and `operation` to two.
  Function function;
  Arithmetic operation;
  MapOperand a;
  MapOperand b;
  AnyArray y;
  /// A counter, which is incremented if an integer result does not fit the type of `y`.
  std::uint64_t* overflows;

  CERTA_INLINE bool is_unary() const { return b.array.data == nullptr; }

  CERTA_INLINE static Number load(const MapOperand& operand, std::int64_t i) {
    return operand.array.data == nullptr ? Number{} : operand.array.load<Number>(i * operand.stride);
  }

  CERTA_INLINE Intermediate apply(Number first, Number second) const {
    return is_unary() ? evaluate(function, Intermediate(first)) : evaluate<Intermediate>(operation, first, second);
  }

  CERTA_INLINE bool is_overflow(Intermediate result) const {
    if constexpr (std::is_integral_v<T>) {
      return !fits_int64(result) || (y.dtype == DType::int32 && result != static_cast<std::int32_t>(result));
    } else {
      return false;
    }
  }

  CERTA_INLINE void operator()(std::int64_t i) const {
    const Intermediate result = apply(load(a, i), load(b, i));
    if (is_overflow(result)) {
      math::atomic_increment(*overflows);
    }
    y.store(i, static_cast<Number>(result));
  }
};

/// Gathers the operands and the result of a finished map at random places, for the host to compute again. The first
/// place is the last element, which is the one that a wrong bound on a loop or a grid would miss.
template <class T>
struct SampleMap {
  struct Sample {
    typename Map<T>::Number a;
    typename Map<T>::Number b;
    typename Map<T>::Number y;
    /// The task's seed, which shows the host that what it reads is not left over from an earlier call.
    std::uint64_t seed;
  };

  Map<T> map;
  std::int64_t size;
  std::uint64_t seed;
  Sample* samples;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::int64_t i = k == 0 ? size - 1 : static_cast<std::int64_t>(math::random_word(seed, k) % size);
    samples[k] = {.a = map.load(map.a, i),
                  .b = map.load(map.b, i),
                  .y = map.load({.array = map.y, .stride = 1}, i),
                  .seed = seed};
  }
};

}  // namespace certa::arrays::primitives
