// Kernels that turn entries into a Layout, and back.
#pragma once

#include "arrays/sparse/layout.hpp"

namespace certa::arrays::sparse {

/// An entry's segment and then its column in the panel, in 32 bits where those suffice.
struct Keys {
  void* data;
  bool is_wide;

  CERTA_INLINE std::uint64_t operator[](std::int64_t k) const {
    return is_wide ? static_cast<const std::uint64_t*>(data)[k] : static_cast<const std::uint32_t*>(data)[k];
  }
  CERTA_INLINE void set(std::int64_t k, std::uint64_t key) const {
    if (is_wide) {
      static_cast<std::uint64_t*>(data)[k] = key;
    } else {
      static_cast<std::uint32_t*>(data)[k] = static_cast<std::uint32_t>(key);
    }
  }
};

struct Count {
  std::int64_t total;

  CERTA_INLINE void merge(const Count& other) { total += other.total; }
};

template <class T>
CERTA_INLINE bool is_zero(T value) {
  return magnitude(widen(value)) == 0;
}

template <class T>
struct CountNonzeros {
  using Value = Count;
  const T* values;

  CERTA_INLINE Count operator()(std::int64_t k) const { return {is_zero(values[k]) ? 0 : 1}; }
};

template <class T>
struct MakeKeys {
  Entries entries;
  int shift;
  Keys keys;
  T* values;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::uint64_t column = entries.column(k);
    const std::uint64_t segment = (column >> shift) * entries.rows + entries.row(k);
    const T value = static_cast<const T*>(entries.values)[k];
    keys.set(k, segment << shift | (column & ((std::uint64_t{1} << shift) - 1)));
    values[k] = value;
  }
};

struct SurveyKeys {
  struct Value {
    std::int64_t descents;
    std::int64_t repeats;

    CERTA_INLINE void merge(const Value& other) { descents += other.descents, repeats += other.repeats; }
  };
  Keys keys;

  CERTA_INLINE Value operator()(std::int64_t k) const {
    const std::uint64_t key = keys[k];
    const std::uint64_t next = keys[k + 1];
    return {next < key ? 1 : 0, next == key ? 1 : 0};
  }
};

/// Marks the first entry of each key with 1. Summing the marks then ranks those that stay.
template <class T>
struct MarkKept {
  Keys keys;
  const T* values;
  std::int64_t count;
  bool drops_zeros;
  std::int64_t* marks;

  CERTA_INLINE void operator()(std::int64_t k) const {
    marks[k] = k < count && (k == 0 || keys[k] != keys[k - 1]) && !(drops_zeros && is_zero(values[k])) ? 1 : 0;
  }
};

template <class T>
struct SumDuplicates {
  MarkKept<T> ranked;
  Keys new_keys;
  T* new_values;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::int64_t rank = ranked.marks[k];
    if (ranked.marks[k + 1] == rank) {
      return;
    }
    const std::uint64_t key = ranked.keys[k];
    Wide<T> sum = widen(ranked.values[k]);
    for (++k; k < ranked.count && ranked.keys[k] == key; ++k) {
      sum = sum + widen(ranked.values[k]);
    }
    new_keys.set(rank, key);
    new_values[rank] = narrow<T>(sum);
  }
};

struct WriteIndices {
  Layout layout;
  Keys keys;
  void* indices;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::uint64_t key = keys[k];
    const bool is_last = k + 1 == layout.entries || keys[k + 1] >> layout.shift != key >> layout.shift;
    const auto column = static_cast<std::uint32_t>(key & ((std::uint64_t{1} << layout.shift) - 1));
    if (layout.is_panelled) {
      static_cast<std::uint16_t*>(indices)[k] = column | (is_last ? end_mark<std::uint16_t> : 0);
    } else {
      static_cast<std::uint32_t*>(indices)[k] = column | (is_last ? end_mark<std::uint32_t> : 0);
    }
  }
};

/// For `run` segments to an index.
struct FindOffsets {
  Layout layout;
  Keys keys;
  std::int64_t run;
  std::int64_t* offsets;

  CERTA_INLINE void operator()(std::int64_t index) const {
    std::int64_t at = 0;
    for (std::int64_t s = index * run; s < smaller((index + 1) * run, layout.segments() + 1); ++s) {
      offsets[s] = at = first_past(
          at, layout.entries, [&](std::int64_t k) { return static_cast<std::int64_t>(keys[k] >> layout.shift) >= s; });
    }
  }
};

/// `rows` comes in holding each entry's segment.
struct Unpack {
  Layout layout;
  std::int32_t* rows;
  std::int32_t* columns;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const auto height = static_cast<std::int32_t>(layout.rows);
    const std::int64_t panel = layout.is_panelled ? rows[k] / height : 0;
    columns[k] = static_cast<std::int32_t>((panel << layout.shift) + layout.column_in_panel(k));
    rows[k] -= static_cast<std::int32_t>(panel * height);
  }
};

}  // namespace certa::arrays::sparse
