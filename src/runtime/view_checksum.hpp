// The part of a buffer's checksum that belongs to a strided view of it.
#pragma once

#include "math/checksum.hpp"
#include "runtime/strided_copy.hpp"

namespace certa::runtime {

/// Adds the terms of a view's elements to a sum, or takes them away. An item is `elements_per_item` elements of the
/// view's last axis.
struct ViewChecksum {
  const void* buffer;
  /// The place of the view's first element, and its strides, in bytes.
  std::int64_t first;
  int dimensions;
  std::int64_t shape[StridedCopy::max_dimensions]{};
  std::int64_t strides[StridedCopy::max_dimensions]{};
  std::int64_t element_bytes;
  std::int64_t elements_per_item;
  /// This many items take turns along the axis, so that a GPU's neighbouring threads load neighbouring elements.
  std::int64_t interleaved_items;
  bool subtracts;
  math::SharedSum sum;

  CERTA_INLINE std::int64_t items_per_row() const {
    const std::int64_t length = shape[dimensions - 1];
    const std::int64_t stretch = elements_per_item * interleaved_items;
    const std::int64_t rest = length % stretch;
    return length / stretch * interleaved_items + (rest < interleaved_items ? rest : interleaved_items);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int last = dimensions - 1;
    std::int64_t row_start = first;
    std::int64_t rest = item / items_per_row();
    for (int axis = last - 1; axis >= 0; --axis) {
      row_start += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    std::uint64_t terms = 0;
    const std::int64_t place = item % items_per_row();
    const std::int64_t stretch = elements_per_item * interleaved_items;
    const std::int64_t begin = place / interleaved_items * stretch + place % interleaved_items;
    for (std::int64_t i = begin; i < begin + stretch && i < shape[last]; i += interleaved_items) {
      const std::int64_t start = row_start + i * strides[last];
      terms += element_bytes % 4 == 0
                   ? math::checksum_of_elements<std::uint32_t>(buffer, start / 4, (start + element_bytes) / 4, 0, 1)
                   : math::checksum_of_elements<std::uint8_t>(buffer, start, start + element_bytes, 0, 1);
    }
    sum.add(subtracts ? -terms : terms);
  }
};

}  // namespace certa::runtime
