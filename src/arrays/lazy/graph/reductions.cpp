// Records sums, minima and maxima over any axes as the five reducers of program/reducers.hpp. The conversions before
// and after a reducer are fused with their neighbours, so they cost no pass of their own.
#include <fmt/format.h>

#include "arrays/lazy/graph/recorder.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

std::vector<bool> reduced_axes(const char* name, const Axes& axes, int rank) {
  std::vector<bool> is_reduced(rank, !axes);
  for (const int given : axes.value_or(std::vector<int>())) {
    const int axis = normalised_axis(name, given, rank);
    if (is_reduced[axis]) {
      throw Error(ErrorCode::invalid_argument, fmt::format("{}: the axes ({}) repeat", name, fmt::join(*axes, ", ")),
                  "Name each axis once.");
    }
    is_reduced[axis] = true;
  }
  return is_reduced;
}

}  // namespace

View Recorder::reduce_lines(Reducer reducer, const View& x, math::AxisLayout lines, PerAxis shape) const {
  return add({.kind = Kind::reduce,
              .dtype = x.dtype(),
              .shape = std::move(shape),
              .operands = {x},
              .reducer = reducer,
              .lines = lines});
}

View Recorder::sum(const View& x, math::AxisLayout lines, const PerAxis& shape) const {
  const Category category = category_of(x.dtype());
  if (category == Category::complex) {
    return apply(Operation::make_complex, sum(apply(Operation::real, x), lines, shape),
                 sum(apply(Operation::imag, x), lines, shape));
  }
  const bool is_real = category == Category::real;
  const DType wide = is_real ? DType::float64 : is_unsigned(x.dtype()) ? DType::uint64 : DType::int64;
  const Reducer reducer = is_real                 ? Reducer::real_sum
                          : wide == DType::uint64 ? Reducer::unsigned_sum
                                                  : Reducer::signed_sum;
  const View total = lines.length == 0 ? constant(false, wide, shape)
                                       : reduce_lines(reducer, conformed(x, wide, x.shape()), lines, shape);
  return is_real ? narrowed(total, x.dtype()) : total;
}

View Recorder::maximum(const View& x, math::AxisLayout lines, const PerAxis& shape) const {
  if (x.dtype() == DType::uint64) {
    // Inverting the top bit maps uint64 onto int64 in the same order.
    const Recorder bits = wrapping();
    const LazyScalar top_bit = Unsigned{1} << 63;
    const View largest = maximum(bits.convert(apply(Operation::bitwise_xor, x, top_bit), DType::int64), lines, shape);
    return apply(Operation::bitwise_xor, bits.convert(largest, DType::uint64), top_bit);
  }
  const bool is_real = category_of(x.dtype()) == Category::real;
  const View terms = conformed(x, is_real ? DType::float64 : DType::int64, x.shape());
  return wrapping().narrowed(
      reduce_lines(is_real ? Reducer::real_maximum : Reducer::signed_maximum, terms, lines, shape), x.dtype());
}

View Recorder::reduce(Reduction reduction, const View& x, const Axes& axes) const {
  const std::vector<bool> is_reduced = reduced_axes(name_, axes, x.layout.rank());
  // The reduced axes are brought together at the place of the last of them.
  const std::int64_t end = is_reduced.rend() - std::find(is_reduced.rbegin(), is_reduced.rend(), true);
  std::vector<int> order;
  std::vector<int> reduced;
  math::AxisLayout lines{.outer = 1, .length = 1, .inner = 1};
  PerAxis shape;
  for (int axis = 0; axis < x.layout.rank(); ++axis) {
    (is_reduced[axis] ? lines.length : axis < end ? lines.outer : lines.inner) *= x.shape()[axis];
    (is_reduced[axis] ? reduced : order).push_back(axis);
    if (!is_reduced[axis]) {
      shape.push_back(x.shape()[axis]);
    }
  }
  order.insert(order.begin() + (end - std::ssize(reduced)), reduced.begin(), reduced.end());
  const View terms{.value = x.value, .layout = x.layout.transposed(order)};
  if (reduction == Reduction::sum) {
    return sum(terms, lines, shape);
  }
  operand_type({.value = Operation::maximum, .name = name_, .takes = Takes::ordered, .gives = Gives::same}, x.dtype());
  if (lines.length == 0) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: an array of shape {} has nothing to choose from", name_, to_string(x.shape())),
                "Pass at least one element along each reduced axis.");
  }
  if (reduction == Reduction::max) {
    return maximum(terms, lines, shape);
  }
  // Both of these reverse the order of a type's values exactly.
  const Operation mirror = category_of(x.dtype()) == Category::real ? Operation::negative : Operation::bitwise_invert;
  return apply(mirror, maximum(apply(mirror, terms), lines, shape));
}

}  // namespace certa::arrays::lazy
