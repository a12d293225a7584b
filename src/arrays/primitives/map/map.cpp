// certa::map: promotes the operands' types, broadcasts their shapes as NumPy does, and runs the map and its check.
#include "arrays/primitives/map/map.hpp"

#include <fmt/core.h>

#include "arrays/primitives/backend.hpp"
#include "arrays/primitives/common/call.hpp"
#include "arrays/primitives/common/operands.hpp"
#include "arrays/primitives/map/check.hpp"

namespace certa::arrays::primitives {
namespace {

struct MapRequest {
  /// `function` applies to one operand, and `operation` to two.
  Function function{};
  Arithmetic operation{};
  /// The type to which the operands are promoted. It is the result's too, except for the `abs` of complex numbers.
  DType promoted_type;
};

AnyArray any_array(const Array& array) { return {.data = array.data(), .dtype = array.dtype()}; }

MapOperand map_operand(const Array& array) { return {.array = any_array(array), .stride = array.size() == 1 ? 0 : 1}; }

template <class T>
FlaggedCheck compute_map_in(const Queue& queue, const MapRequest& request, const std::vector<Array>& inputs,
                            const Array& y) {
  // Only integers need the counter of overflows, so for other types this array is empty.
  const Array overflows = queue.array(DType::int64, {std::is_integral_v<T> ? 1 : 0});
  queue.zero(overflows.data(), overflows.bytes());
  const Map<T> task{.function = request.function,
                    .operation = request.operation,
                    .a = map_operand(inputs[0]),
                    .b = inputs.size() > 1 ? map_operand(inputs[1]) : MapOperand{},
                    .y = any_array(y),
                    .overflows = elements<std::uint64_t>(overflows)};
  backend_for(queue).run_map(queue, task, y.size());
  if (std::is_integral_v<T> && queue.read(task.overflows) > 0) {
    return FlaggedCheck::of(Flag::integer_overflow);
  }
  if (!queue.checks() || y.size() == 0) {
    return {};
  }
  return FlaggedCheck::of(check_by_sample(queue, task, y.size()));
}

/// Fills `y`. Integers of both sizes are computed as int64, and complex numbers of both sizes in double precision.
FlaggedCheck compute_map(const Queue& queue, const MapRequest& request, const std::vector<Array>& inputs,
                         const Array& y) {
  switch (request.promoted_type) {
    case DType::int32:
    case DType::int64: return compute_map_in<std::int64_t>(queue, request, inputs, y);
    case DType::float32: return compute_map_in<float>(queue, request, inputs, y);
    case DType::float64: return compute_map_in<double>(queue, request, inputs, y);
    default: return compute_map_in<Complex128>(queue, request, inputs, y);
  }
}

Result call_map(Context& context, std::string_view name, const MapRequest& request, const std::vector<Array>& operands,
                DType result_type, const Shape& shape) {
  const Description description{
      .name = name, .operation = "map", .method = "element by element", .check = "a sample recomputed on the host"};
  const auto attempt = [&](const Queue& queue, const std::vector<Array>& inputs, AttemptReport& report) {
    const Array y = queue.array(result_type, shape);
    add_to_report(queue, compute_map(queue, request, inputs, y), result_type, report);
    return std::vector{y};
  };
  return run_primitive(context, description, operands, attempt).single();
}

DType promoted_type(DType a, DType b, IntegersGive integers_give) {
  if (!runtime::is_integer(a) || !runtime::is_integer(b)) {
    return a == b ? a : runtime::common_floating(a, b);
  }
  if (integers_give == IntegersGive::float64) {
    return DType::float64;
  }
  return a == b ? a : DType::int64;
}

/// The shapes are aligned at their last axes, and an extent of 1 stretches to match the other.
Shape broadcast_shape(std::string_view name, const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (std::size_t from_end = 1; from_end <= std::min(a.size(), b.size()); ++from_end) {
    const std::int64_t a_extent = a[a.size() - from_end];
    const std::int64_t b_extent = b[b.size() - from_end];
    if (a_extent != b_extent && a_extent != 1 && b_extent != 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("{}: the shapes {} and {} do not broadcast", name, to_string(a), to_string(b)),
                  "From the last dimension backwards, make each pair of lengths equal, or one of them 1.");
    }
    shape[shape.size() - from_end] = a_extent == 1 ? b_extent : a_extent;
  }
  return shape;
}

/// A view with a stride of 0 on each stretched axis. A single number is left as it is, since the task repeats it.
Array broadcast_to(const Array& array, const Shape& shape) {
  if (array.size() == 1) {
    return array;
  }
  Shape strides(shape.size());
  const std::size_t added_axes = shape.size() - array.shape().size();
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    strides[added_axes + axis] = array.shape()[axis] == 1 ? 0 : array.strides()[axis];
  }
  return runtime::view_of(array, shape, strides);
}

Result map_function(Context& context, const ElementwiseEntry<Function>& function, const Array& x) {
  require_type(function.name, x, function.takes);
  const DType promoted = promoted_type(x.dtype(), x.dtype(), function.integers_give);
  const DType result_type = function.value == Function::abs ? runtime::real_type(promoted) : promoted;
  const MapRequest request{.function = function.value, .promoted_type = promoted};
  return call_map(context, function.name, request, {x}, result_type, x.shape());
}

Result map_arithmetic(Context& context, const ElementwiseEntry<Arithmetic>& operation, const Array& a, const Array& b) {
  require_type(operation.name, a, operation.takes);
  require_type(operation.name, b, operation.takes);
  const DType promoted = promoted_type(a.dtype(), b.dtype(), operation.integers_give);
  const Shape shape = broadcast_shape(operation.name, a.shape(), b.shape());
  const MapRequest request{.operation = operation.value, .promoted_type = promoted};
  return call_map(context, operation.name, request, {broadcast_to(a, shape), broadcast_to(b, shape)}, promoted, shape);
}

}  // namespace

Array narrowed_to_int32(const Queue& queue, const Array& array) {
  Array narrowed = queue.array(DType::int32, array.shape());
  // The floor of an integer is that integer, so this map only converts.
  const MapRequest copy{.function = Function::floor, .promoted_type = DType::int32};
  const FlaggedCheck found = compute_map(queue, copy, {array}, narrowed);
  queue.require_that(!found.check.failed() && !found.has(Flag::integer_overflow), "integers changed in a copy");
  return narrowed;
}

}  // namespace certa::arrays::primitives

namespace certa {

namespace primitives = arrays::primitives;

Result map(Context& context, Function function, const Array& x) {
  return primitives::map_function(context, primitives::entry_of(function), x);
}

Result map(Context& context, Arithmetic operation, const Array& a, const Array& b) {
  return primitives::map_arithmetic(context, primitives::entry_of(operation), a, b);
}

}  // namespace certa
