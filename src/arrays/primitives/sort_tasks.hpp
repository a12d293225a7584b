#pragma once

#include "arrays/primitives/numbers.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

/// The checks compare values, and share nothing with the keys that were sorted.
template <class T>
CERTA_INLINE bool comes_before(T a, T b, bool descending) {
  return !is_nan(a) && (is_nan(b) || (descending ? a > b : a < b));
}

/// Neighbours are in order, and the sums of a seeded hash of each element agree.
template <class T>
struct CheckSorted {
  struct Value {
    std::uint64_t imbalance;
    std::uint64_t descents;

    CERTA_INLINE void merge(const Value& other) { imbalance += other.imbalance, descents += other.descents; }
  };
  const T* x;
  const T* y;
  std::uint64_t seed;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    return {math::mix(seed + same_bits<Bits<T>>(x[i])) - math::mix(seed + same_bits<Bits<T>>(y[i])),
            comes_before(y[i], y[i > 0 ? i - 1 : 0], false) ? 1U : 0U};
  }
};

template <class T>
struct MakeSortKeys {
  const T* x;
  bool descending;
  Bits<T>* keys;
  std::int64_t* elements;

  CERTA_INLINE void operator()(std::int64_t i) const { keys[i] = order_key(x[i], descending), elements[i] = i; }
};

struct KeyByLine {
  Lines lines;
  const std::int64_t* elements;
  std::int64_t* keys;

  CERTA_INLINE void operator()(std::int64_t i) const { keys[i] = lines.line_of(elements[i]); }
};

/// `elements` is sorted, line after line.
struct PlaceOrder {
  Lines lines;
  const std::int64_t* elements;
  std::int64_t* order;

  CERTA_INLINE void operator()(std::int64_t i) const {
    order[i] = lines.position_of(elements[lines.line_of(i) * lines.length + lines.position_of(i)]);
  }
};

/// Where each element of the result comes from.
struct Order {
  Lines lines;
  const std::int64_t* positions;

  CERTA_INLINE bool is_inside(std::int64_t i) const { return positions[i] >= 0 && positions[i] < lines.length; }
  CERTA_INLINE std::int64_t source(std::int64_t i) const {
    return i + (positions[i] - lines.position_of(i)) * lines.inner;
  }
};

/// Pairs of a key and a position that rise strictly are all different, so they are the stable order.
template <class T>
struct CheckOrder {
  using Value = Judgement;
  Order order;
  const T* x;
  bool descending;

  CERTA_INLINE Judgement operator()(std::int64_t i) const {
    const std::int64_t last = order.lines.position_of(i) == 0 ? i : i - order.lines.inner;
    if (!order.is_inside(i) || !order.is_inside(last) || last == i) {
      return Judgement::exact(order.is_inside(i) && last == i);
    }
    const T a = x[order.source(last)];
    const T b = x[order.source(i)];
    return Judgement::exact(is_same(a, b) ? order.positions[last] < order.positions[i]
                                          : comes_before(a, b, descending));
  }
};

/// Moves elements of any type, or with `compares` only judges an earlier move.
struct Rearrange {
  using Value = Judgement;
  Order order;
  const void* from;
  void* to;
  int item_bytes;
  bool compares;

  template <class Word>
  CERTA_INLINE bool move(std::int64_t source, std::int64_t target) const {
    const Word word = static_cast<const Word*>(from)[source];
    if (!compares) {
      static_cast<Word*>(to)[target] = word;
    }
    return !compares || static_cast<const Word*>(to)[target] == word;
  }

  CERTA_INLINE Judgement operator()(std::int64_t i) const {
    if (!order.is_inside(i)) {
      return Judgement::exact(false);
    }
    const std::int64_t source = order.source(i);
    switch (item_bytes) {
      case 1: return Judgement::exact(move<std::uint8_t>(source, i));
      case 4: return Judgement::exact(move<std::uint32_t>(source, i));
      case 8: return Judgement::exact(move<std::uint64_t>(source, i));
      default:
        return Judgement::exact(move<std::uint64_t>(2 * source, 2 * i) &&
                                move<std::uint64_t>(2 * source + 1, 2 * i + 1));
    }
  }
};

}  // namespace certa::arrays::primitives
