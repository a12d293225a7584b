// The tasks that sort triplets into the stored format, in the order in which they run. compression.hpp gives the method
// and the sort key, and format/panel_csr.hpp defines panels, segments and the mark on a segment's last index.
#pragma once

#include "arrays/sparse/format/panel_csr.hpp"
#include "arrays/sparse/format/search.hpp"
#include "arrays/sparse/format/triplet_view.hpp"

namespace certa::arrays::sparse {

/// The entries' sort keys. They have 32 bits where those suffice, which halves the cost of moving them.
struct SortKeys {
  void* data;
  bool is_64_bit;

  CERTA_INLINE std::uint64_t operator[](std::int64_t k) const {
    return is_64_bit ? static_cast<const std::uint64_t*>(data)[k] : static_cast<const std::uint32_t*>(data)[k];
  }
  CERTA_INLINE void set(std::int64_t k, std::uint64_t key) const {
    if (is_64_bit) {
      static_cast<std::uint64_t*>(data)[k] = key;
    } else {
      static_cast<std::uint32_t*>(data)[k] = static_cast<std::uint32_t>(key);
    }
  }
};

template <class T>
CERTA_INLINE bool is_zero(T value) {
  return magnitude(widen(value)) == 0;
}

template <class T>
struct CountNonzeros {
  struct Value {
    std::int64_t nonzeros;

    CERTA_INLINE void merge(const Value& other) { nonzeros += other.nonzeros; }
  };
  const T* values;

  CERTA_INLINE Value operator()(std::int64_t k) const { return {.nonzeros = is_zero(values[k]) ? 0 : 1}; }
};

/// Writes entry k's key, and a copy of its value for the sort to move.
template <class T>
struct MakeKeys {
  TripletView entries;
  int column_bits;
  SortKeys keys;
  T* values;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::uint64_t column = entries.column(k);
    const std::uint64_t segment = (column >> column_bits) * entries.rows + entries.row(k);
    const T value = static_cast<const T*>(entries.values)[k];
    keys.set(k, segment << column_bits | (column & ((std::uint64_t{1} << column_bits) - 1)));
    values[k] = value;
  }
};

/// Compares key k with the next, which tells whether the keys need sorting and whether there are duplicates.
struct CompareAdjacentKeys {
  struct Value {
    std::int64_t out_of_order;
    std::int64_t duplicates;

    CERTA_INLINE void merge(const Value& other) {
      out_of_order += other.out_of_order;
      duplicates += other.duplicates;
    }
  };
  SortKeys keys;

  CERTA_INLINE Value operator()(std::int64_t k) const {
    const std::uint64_t key = keys[k];
    const std::uint64_t next = keys[k + 1];
    return {.out_of_order = next < key ? 1 : 0, .duplicates = next == key ? 1 : 0};
  }
};

/// Flags the first entry of each key with 1, unless it is a zero to be dropped. One more flag after the last entry is
/// 0, so an exclusive prefix sum of the flags gives each kept entry's new position, and then their number.
template <class T>
struct FlagKeptEntries {
  SortKeys keys;
  const T* values;
  std::int64_t count;
  bool drops_zeros;
  std::int64_t* flags;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const bool is_first_of_key = k < count && (k == 0 || keys[k] != keys[k - 1]);
    flags[k] = is_first_of_key && !(drops_zeros && is_zero(values[k])) ? 1 : 0;
  }
};

/// If entry k is kept, this adds its duplicates to it in double precision, and writes the sum to its new position.
template <class T>
struct SumDuplicates {
  SortKeys keys;
  const T* values;
  std::int64_t count;
  /// The prefix sums of the flags of FlagKeptEntries.
  const std::int64_t* new_positions;
  std::int64_t kept;
  SortKeys new_keys;
  T* new_values;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::int64_t position = new_positions[k];
    // A position that was corrupted must not be used. The check then finds the entry missing.
    if (new_positions[k + 1] == position || position < 0 || position >= kept) {
      return;
    }
    const std::uint64_t key = keys[k];
    Wide<T> sum = widen(values[k]);
    for (std::int64_t next = k + 1; next < count && keys[next] == key; ++next) {
      sum = sum + widen(values[next]);
    }
    new_keys.set(position, key);
    new_values[position] = narrow<T>(sum);
  }
};

/// Writes entry k's column in its panel, with the mark if the entry is the last of its segment.
struct WriteIndices {
  PanelCsr matrix;
  SortKeys keys;
  void* indices;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::uint64_t key = keys[k];
    const bool is_last = k + 1 == matrix.entries || keys[k + 1] >> matrix.column_bits != key >> matrix.column_bits;
    const auto column = static_cast<std::uint32_t>(key & ((std::uint64_t{1} << matrix.column_bits) - 1));
    if (matrix.is_panelled) {
      static_cast<std::uint16_t*>(indices)[k] = column | (is_last ? end_mark<std::uint16_t> : 0);
    } else {
      static_cast<std::uint32_t*>(indices)[k] = column | (is_last ? end_mark<std::uint32_t> : 0);
    }
  }
};

/// Searches the sorted keys for the start of each segment. One task covers `segments_per_task` neighbouring segments.
struct FindOffsets {
  PanelCsr matrix;
  SortKeys keys;
  std::int64_t segments_per_task;
  std::int64_t* offsets;

  CERTA_INLINE void operator()(std::int64_t task) const {
    std::int64_t start = 0;
    for (std::int64_t s = task * segments_per_task; s < smaller((task + 1) * segments_per_task, matrix.segments() + 1);
         ++s) {
      start = galloping_search(start, matrix.entries, [&](std::int64_t k) {
        return static_cast<std::int64_t>(keys[k] >> matrix.column_bits) >= s;
      });
      offsets[s] = start;
    }
  }
};

/// Recovers entry k's row and column in the whole matrix. Beforehand, `rows` must hold each entry's segment.
struct RecoverCoordinates {
  PanelCsr matrix;
  std::int32_t* rows;
  std::int32_t* columns;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const auto segments_per_panel = static_cast<std::int32_t>(matrix.rows);
    const std::int64_t panel = matrix.is_panelled ? rows[k] / segments_per_panel : 0;
    columns[k] = static_cast<std::int32_t>((panel << matrix.column_bits) + matrix.column_in_panel(k));
    rows[k] -= static_cast<std::int32_t>(panel * segments_per_panel);
  }
};

}  // namespace certa::arrays::sparse
