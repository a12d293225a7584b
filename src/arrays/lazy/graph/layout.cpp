// The arithmetic of strided views. See layout.hpp.
#include "arrays/lazy/graph/layout.hpp"

#include <fmt/format.h>

#include <numeric>

#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

std::int64_t product_of(const PerAxis& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

void append_axis(Layout& layout, std::int64_t length, std::int64_t stride) {
  layout.shape.push_back(length);
  layout.strides.push_back(length > 1 ? stride : 0);
}

/// Python's rules: a bound is counted from the end if it is negative, and is then clipped to the axis.
void append_slice(Layout& layout, const Slice& slice, std::int64_t length, std::int64_t stride) {
  if (slice.step == 0) {
    throw Error(ErrorCode::invalid_argument, "a slice has a step of 0", "Give a positive or a negative step.");
  }
  const bool rises = slice.step > 0;
  const std::int64_t lowest = rises ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto clipped = [&](std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + length : bound, lowest, highest);
  };
  const std::int64_t start = slice.start ? clipped(*slice.start) : (rises ? lowest : highest);
  const std::int64_t stop = slice.stop ? clipped(*slice.stop) : (rises ? highest : lowest);
  const std::int64_t span = rises ? stop - start : start - stop;
  const std::int64_t count = span > 0 ? std::abs((span - 1) / slice.step) + 1 : 0;
  layout.offset += count > 0 ? start * stride : 0;
  append_axis(layout, count, count > 1 ? slice.step * stride : 0);
}

}  // namespace

Layout Layout::row_major(PerAxis shape) {
  PerAxis strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = shape[axis] > 1 ? stride : 0;
    stride *= shape[axis];
  }
  return {.shape = std::move(shape), .strides = std::move(strides)};
}

std::int64_t Layout::size() const { return product_of(shape); }

std::pair<std::int64_t, std::int64_t> Layout::reach() const {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += std::max<std::int64_t>(shape[axis] - 1, 0) * strides[axis];
  }
  return {lowest, highest};
}

bool Layout::is_contiguous() const {
  std::int64_t stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 && strides[axis] != stride) {
      return false;
    }
    stride *= shape[axis];
  }
  return true;
}

bool Layout::is_stretched() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0 && size() > 0) {
      return true;
    }
  }
  return false;
}

std::int64_t Layout::offset_of(std::int64_t index) const {
  const PerAxis coordinates = coordinates_of(index, shape);
  return std::inner_product(coordinates.begin(), coordinates.end(), strides.begin(), offset);
}

Layout Layout::sliced(std::span<const Subscript> subscripts) const {
  const auto count_of = [&](auto kind) {
    return std::ranges::count_if(subscripts,
                                 [](const Subscript& s) { return std::holds_alternative<decltype(kind)>(s); });
  };
  const std::int64_t named = count_of(std::int64_t{}) + count_of(Slice{});
  if (named > rank() || count_of(Ellipsis{}) > 1) {
    throw Error(ErrorCode::invalid_input,
                named > rank()
                    ? fmt::format("index: an array of shape {} was given {} subscripts", to_string(shape), named)
                    : "index: the subscripts have more than one ellipsis",
                "Give at most one subscript for each axis, and at most one ellipsis.");
  }
  Layout result{.shape = {}, .strides = {}, .offset = offset};
  int axis = 0;
  const auto keep_axes = [&](std::int64_t count) {
    for (; count > 0; --count, ++axis) {
      append_axis(result, shape[axis], strides[axis]);
    }
  };
  for (const Subscript& subscript : subscripts) {
    if (const auto* const position = std::get_if<std::int64_t>(&subscript)) {
      if (*position < -shape[axis] || *position >= shape[axis]) {
        throw Error(ErrorCode::invalid_input,
                    fmt::format("index: {} is out of range for axis {} of shape {}", *position, axis, to_string(shape)),
                    "Count from 0, or from -1 at the end.");
      }
      result.offset += (*position < 0 ? *position + shape[axis] : *position) * strides[axis];
      ++axis;
    } else if (const auto* const slice = std::get_if<Slice>(&subscript)) {
      append_slice(result, *slice, shape[axis], strides[axis]);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(subscript)) {
      append_axis(result, 1, 0);
    } else {
      keep_axes(rank() - named);
    }
  }
  keep_axes(rank() - axis);
  return result;
}

Layout Layout::transposed(std::span<const int> axes) const {
  Layout result{.shape = {}, .strides = {}, .offset = offset};
  std::vector<bool> is_taken(rank());
  for (const int given : axes) {
    const int axis = normalised_axis("transpose", given, rank());
    is_taken[axis] = true;
    append_axis(result, shape[axis], strides[axis]);
  }
  if (result.rank() != rank() || !std::ranges::all_of(is_taken, std::identity())) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("transpose: the axes ({}) do not suit the shape {}", fmt::join(axes, ", "), to_string(shape)),
        "Name each axis once.");
  }
  return result;
}

Layout Layout::broadcast_to(std::string_view operation, const PerAxis& target) const {
  if (shape == target) {
    return *this;
  }
  if (broadcast_shapes(operation, shape, target) != target) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("{}: the shape {} does not broadcast to {}", operation, to_string(shape), to_string(target)),
        "From the last axis backwards, make each length equal to the target's, or 1.");
  }
  Layout result{.shape = target, .strides = PerAxis(target.size()), .offset = offset};
  for (int axis = 0; axis < rank(); ++axis) {
    result.strides[target.size() - rank() + axis] = shape[axis] > 1 ? strides[axis] : 0;
  }
  return result;
}

// From the last axis backwards, each new axis takes the next part of a run of old axes that step through memory evenly.
std::optional<Layout> Layout::reshaped(const PerAxis& target) const {
  Layout result = row_major(target);
  result.offset = offset;
  if (size() == 0) {
    return result;
  }
  int next_axis = rank() - 1;
  // The length of the current run that is still to be given out, and its stride.
  std::int64_t remaining = 1;
  std::int64_t stride = 0;
  for (std::size_t axis = target.size(); axis-- > 0;) {
    for (; remaining % target[axis] != 0; --next_axis) {
      if (remaining > 1 && shape[next_axis] > 1 && strides[next_axis] != stride * remaining) {
        return std::nullopt;
      }
      stride = remaining > 1 ? stride : strides[next_axis];
      remaining *= shape[next_axis];
    }
    result.strides[axis] = target[axis] > 1 ? stride : 0;
    stride *= target[axis];
    remaining /= target[axis];
  }
  return result;
}

// Each axis of `outer` must move along just one axis of the array in between, and stay inside it.
std::optional<Layout> composed(const Layout& outer, const Layout& inner) {
  if (inner.is_contiguous()) {
    return Layout{.shape = outer.shape, .strides = outer.strides, .offset = outer.offset + inner.offset};
  }
  if (outer.is_contiguous() && outer.size() == inner.size()) {
    return outer.shape == inner.shape ? inner : inner.reshaped(outer.shape);
  }
  const PerAxis between = Layout::row_major(inner.shape).strides;
  PerAxis lowest = coordinates_of(outer.offset, inner.shape);
  PerAxis highest = lowest;
  Layout result{.shape = outer.shape, .strides = PerAxis(outer.rank()), .offset = inner.offset_of(outer.offset)};
  for (int axis = 0; axis < outer.rank(); ++axis) {
    const std::int64_t stride = outer.strides[axis];
    if (outer.shape[axis] < 2 || stride == 0) {
      continue;
    }
    const auto along =
        std::ranges::find_if(between, [&](std::int64_t step) { return step != 0 && step <= std::abs(stride); });
    const std::int64_t moved = along - between.begin();
    const std::int64_t step = stride / *along;
    (step > 0 ? highest : lowest)[moved] += step * (outer.shape[axis] - 1);
    if (stride % *along != 0 || lowest[moved] < 0 || highest[moved] >= inner.shape[moved]) {
      return std::nullopt;
    }
    result.strides[axis] = step * inner.strides[moved];
  }
  return result;
}

PerAxis broadcast_shapes(std::string_view operation, const PerAxis& a, const PerAxis& b) {
  PerAxis shape = a.size() > b.size() ? a : b;
  for (std::size_t from_end = 1; from_end <= std::min(a.size(), b.size()); ++from_end) {
    const std::int64_t a_length = a[a.size() - from_end];
    const std::int64_t b_length = b[b.size() - from_end];
    if (a_length != b_length && a_length != 1 && b_length != 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("{}: the shapes {} and {} do not broadcast", operation, to_string(a), to_string(b)),
                  "From the last dimension backwards, make each pair of lengths equal, or one of them 1.");
    }
    shape[shape.size() - from_end] = a_length == 1 ? b_length : a_length;
  }
  return shape;
}

PerAxis completed_shape(PerAxis shape, std::int64_t size) {
  const PerAxis given = shape;
  const auto unknown = std::ranges::find(shape, -1);
  // The lengths are multiplied as doubles, which cannot wrap round to the right size.
  double known = 1;
  for (auto length = shape.begin(); length != shape.end(); ++length) {
    known *= length == unknown ? 1 : *length < 0 ? NAN : static_cast<double>(*length);
  }
  if (unknown != shape.end()) {
    *unknown = known >= 1 ? static_cast<std::int64_t>(static_cast<double>(size) / known) : -1;
    known = *unknown < 0 ? NAN : known * static_cast<double>(*unknown);
  }
  if (known != static_cast<double>(size)) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("reshape: {} elements do not make the shape {}", size, to_string(given)),
                "Give lengths whose product is the array's size. One of them may be -1.");
  }
  return shape;
}

int normalised_axis(std::string_view operation, int axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an array of {} dimensions has no axis {}", operation, rank, axis),
                "Count axes from 0, or from -1 at the last.");
  }
  return axis < 0 ? axis + rank : axis;
}

PerAxis coordinates_of(std::int64_t index, const PerAxis& shape) {
  PerAxis coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0 && index > 0;) {
    coordinates[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return coordinates;
}

}  // namespace certa::arrays::lazy
