// Strided views of an array's memory, and how slicing, transposing, reshaping and broadcasting change them.
#pragma once

#include <boost/container/small_vector.hpp>

#include "certa/lazy_array.hpp"

namespace certa::arrays::lazy {

/// One integer for each axis. Unlike a Shape, it allocates nothing for a few axes, which halves the time of recording.
struct PerAxis : boost::container::small_vector<std::int64_t, 4> {
  using small_vector::small_vector;
  PerAxis(const Shape& shape) : small_vector(shape.begin(), shape.end()) {}
  operator Shape() const { return {begin(), end()}; }
};

/// The element at the coordinates c is number `offset` + sum(c[k] strides[k]) of the memory that is viewed.
struct Layout {
  PerAxis shape;
  PerAxis strides;
  std::int64_t offset = 0;

  static Layout row_major(PerAxis shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const;
  /// Whether its elements are consecutive, in row-major order.
  bool is_contiguous() const;
  /// The least and the greatest distance of an element from the first.
  std::pair<std::int64_t, std::int64_t> reach() const;
  /// Whether it shows some element more than once.
  bool is_stretched() const;
  /// The number in memory of the element whose row-major number in the view is `index`.
  std::int64_t offset_of(std::int64_t index) const;
  bool operator==(const Layout&) const = default;

  // `operation` is the user's function, for the errors of these.
  Layout sliced(std::span<const Subscript> subscripts) const;
  Layout transposed(std::span<const int> axes) const;
  Layout broadcast_to(std::string_view operation, const PerAxis& target) const;
  /// Returns nothing if the new shape needs a copy. It must have the same size.
  std::optional<Layout> reshaped(const PerAxis& target) const;
};

/// `outer` views a row-major array of the shape of `inner`, and `inner` views some memory. Returns the view of that
/// memory that they make together, if strides can express it.
std::optional<Layout> composed(const Layout& outer, const Layout& inner);

/// The shapes are aligned at their last axes, and a length of 1 stretches to match the other.
PerAxis broadcast_shapes(std::string_view operation, const PerAxis& a, const PerAxis& b);

/// Replaces a length of -1, and throws unless the shape then has `size` elements.
PerAxis completed_shape(PerAxis shape, std::int64_t size);

/// Counts a negative axis from the end, and throws if there is no such axis.
int normalised_axis(std::string_view operation, int axis, int rank);

PerAxis coordinates_of(std::int64_t index, const PerAxis& shape);

}  // namespace certa::arrays::lazy
