// What a kernel is given besides its program, and what it reports.
//
// A kernel runs its program once for each *index* of its *domain*, which is a row-major space of up to `max_rank` axes.
// An *operand* is an array with a stride for each of those axes, so slices, transposes and broadcasts need no copy.
#pragma once

#include "arrays/lazy/formulas/number.hpp"

namespace certa::arrays::lazy {

/// Axes that every operand steps through evenly are merged first, so this limits only irregular views.
inline constexpr int max_rank = 10;

/// At most this many kernels follow one another on each row.
inline constexpr int max_row_stages = 5;

/// An axis's extent, with what is needed to divide by it quickly.
struct Extent {
  Signed length;
  /// ceil(2^64 / length), for a length of at least 2.
  Unsigned reciprocal;

  CERTA_INLINE static Extent of(Signed length) {
    return {.length = length, .reciprocal = length < 2 ? 0 : ~Unsigned{0} / static_cast<Unsigned>(length) + 1};
  }

  /// The reciprocal is rounded up by less than 1, so for an index below 2^63 the estimate is at most one too high.
  CERTA_INLINE Signed quotient(Signed index) const {
    const auto estimate =
        static_cast<Signed>(static_cast<unsigned __int128>(static_cast<Unsigned>(index)) * reciprocal >> 64);
    return estimate * length > index ? estimate - 1 : estimate;
  }
};

struct Domain {
  /// At least 1. Only the first axis may be shorter than 2.
  int rank;
  Signed size;
  Extent extents[max_rank];

  /// The caller passes the rank, which a compiled kernel knows as a constant.
  CERTA_INLINE void find_coordinates(Signed index, int axes, Signed* coordinates) const {
    for (int axis = axes - 1; axis > 0; --axis) {
      const Signed above = extents[axis].quotient(index);
      coordinates[axis] = index - above * extents[axis].length;
      index = above;
    }
    coordinates[0] = index;
  }
};

/// An element as it lies in memory. Other libraries' booleans can be any byte.
template <class Stored>
using Bytes = std::conditional_t<std::is_same_v<Stored, bool>, std::uint8_t, Stored>;

template <class Stored>
CERTA_INLINE Computed<Stored> value_of(Bytes<Stored> element) {
  if constexpr (std::is_same_v<Stored, bool>) {
    return element != 0;
  } else {
    return math::cast<Computed<Stored>>(element);
  }
}

struct Operand {
  /// The array's memory. It is null for an operand that is only a position.
  void* data;
  /// The element at the domain's origin, and the elements from each to its neighbour along an axis.
  Signed origin;
  Signed strides[max_rank];

  CERTA_INLINE Signed offset_at(const Signed* coordinates, int axes) const {
    Signed offset = origin;
    for (int axis = 0; axis < axes; ++axis) {
      offset += coordinates[axis] * strides[axis];
    }
    return offset;
  }

  template <class Stored>
  CERTA_INLINE Bytes<Stored> load_bytes(Signed offset) const {
    return static_cast<const Bytes<Stored>*>(data)[offset];
  }

  template <class Stored>
  CERTA_INLINE Computed<Stored> load(Signed offset) const {
    return value_of<Stored>(load_bytes<Stored>(offset));
  }
};

/// What one kernel found. All zeros means that there is nothing to report, and findings merge by taking maxima.
struct Findings {
  /// 1 if a check failed.
  std::uint32_t has_failed;
  /// 1 if a result is NaN or infinite.
  std::uint32_t has_non_finite;
  /// How far before the program's end the first instruction with a fault is, counting the last instruction as 1.
  std::uint32_t fault_from_end;

  CERTA_INLINE void note_fault(bool fault, std::uint32_t from_end) {
    fault_from_end = fault && from_end > fault_from_end ? from_end : fault_from_end;
  }

  /// Many threads may call this at once.
  CERTA_INLINE void merge_into(Findings& total) const {
    raise(total.has_failed, has_failed);
    raise(total.has_non_finite, has_non_finite);
    raise(total.fault_from_end, fault_from_end);
  }

 private:
  CERTA_INLINE static void raise(std::uint32_t& total, std::uint32_t found) {
#ifdef __CUDA_ARCH__
    if (found > 0 && found > total) {
      atomicMax(&total, found);
    }
#else
    for (std::uint32_t seen = 0; seen < found;) {
      seen = __sync_val_compare_and_swap(&total, seen, found);
    }
#endif
  }
};

}  // namespace certa::arrays::lazy
