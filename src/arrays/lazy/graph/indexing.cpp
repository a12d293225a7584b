// Records indexing by integer arrays. The indices become offsets by ordinary integer arithmetic, after a check of their
// range, so a gather is fused with the operations around it.
#include <fmt/core.h>

#include "arrays/lazy/graph/recorder.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {

View Recorder::offsets_of(const Layout& array, std::span<const View> indices) const {
  const int indexed = static_cast<int>(indices.size());
  if (indexed > array.rank()) {
    throw Error(
        ErrorCode::invalid_input,
        fmt::format("{}: an array of shape {} was given {} arrays of indices", name_, to_string(array.shape), indexed),
        "Give at most one for each axis.");
  }
  PerAxis shape;
  for (const View& index : indices) {
    if (category_of(index.dtype()) != Category::integer) {
      throw Error(ErrorCode::invalid_input, fmt::format("{}: the indices hold {}", name_, name(index.dtype())),
                  "Convert them to integers with astype.");
    }
    shape = broadcast_shapes(name_, shape, index.shape());
  }
  // The axes that are not indexed contribute their own offsets.
  Layout rest{.shape = shape, .strides = PerAxis(shape.size())};
  rest.shape.insert(rest.shape.end(), array.shape.begin() + indexed, array.shape.end());
  rest.strides.insert(rest.strides.end(), array.strides.begin() + indexed, array.strides.end());
  // A bad index is an error whatever the rule for overflow.
  Recorder strict = *this;
  strict.provenance_.wraps_integers = false;
  std::optional<View> offsets = indexed == array.rank() && indexed > 0 ? std::nullopt : std::optional(positions(rest));
  for (int axis = 0; axis < indexed; ++axis) {
    if (array.shape[axis] == 0 && rest.size() > 0) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{}: axis {} of shape {} is empty, so every index is out of range", name_, axis,
                              to_string(array.shape)),
                  "Test the array's size first.");
    }
    View index{.value = indices[axis].value, .layout = indices[axis].layout.broadcast_to(name_, shape)};
    index.layout.shape = rest.shape;
    index.layout.strides.resize(rest.shape.size());
    View offset =
        strict.apply(Operation::checked_index, strict.conformed(index, DType::int64, rest.shape), array.shape[axis]);
    if (array.strides[axis] != 1) {
      offset = wrapping().apply(Operation::multiply, offset, array.strides[axis]);
    }
    offsets = offsets ? wrapping().apply(Operation::add, *offsets, offset) : offset;
  }
  return *offsets;
}

View Recorder::gather(const View& array, const View& offsets) const {
  return add({.kind = Kind::gather, .dtype = array.dtype(), .shape = offsets.shape(), .operands = {offsets, array}});
}

}  // namespace certa::arrays::lazy
