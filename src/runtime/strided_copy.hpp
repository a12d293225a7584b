// The GPU's copy between a strided array and contiguous memory. strided_copy_on_host.hpp has the host's.
#pragma once

#include "math/checksum.hpp"
#include "runtime/task.hpp"

namespace certa::runtime {

/// A task that gathers elements of any strides into row-major order, or scatters them back. An index is one word of
/// the row-major side.
struct StridedCopy {
  static constexpr int max_dimensions = 32;

  /// A word has 1, 2, 4 or 8 bytes, and the shape and strides count words. A complex128 adds an innermost dimension of
  /// two.
  int word_bytes;
  int dimensions = 0;
  std::int64_t shape[max_dimensions + 1]{};
  std::int64_t strides[max_dimensions + 1]{};
  void* strided;
  void* packed;
  bool scatters;
  /// The checksum of the gathered words is taken away from this.
  math::SharedSum balance{};

  template <class Word>
  CERTA_INLINE void move(std::int64_t index, std::int64_t offset) const {
    if (scatters) {
      static_cast<Word*>(strided)[offset] = static_cast<const Word*>(packed)[index];
    } else {
      const Word word = static_cast<const Word*>(strided)[offset];
      static_cast<Word*>(packed)[index] = word;
      balance.add(-math::checksum_term(word, index));
    }
  }

  CERTA_INLINE void operator()(std::int64_t index) const {
    std::int64_t offset = 0;
    std::int64_t rest = index;
    for (int axis = dimensions - 1; axis >= 0; --axis) {
      offset += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    if (word_bytes == 8) {
      move<std::uint64_t>(index, offset);
    } else if (word_bytes == 4) {
      move<std::uint32_t>(index, offset);
    } else if (word_bytes == 2) {
      move<std::uint16_t>(index, offset);
    } else {
      move<std::uint8_t>(index, offset);
    }
  }
};

}  // namespace certa::runtime
