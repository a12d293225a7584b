// Records element-wise operations. It promotes and broadcasts their operands, and rewrites each operation that has no
// formula of its own (formulas/formula.hpp) as one that has.
#include <fmt/core.h>

#include "arrays/lazy/graph/recorder.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

const View* view_in(const Term& term) { return std::get_if<View>(&term); }

PerAxis shape_of(const Term& term) { return view_in(term) != nullptr ? view_in(term)->shape() : PerAxis(); }

DType type_of(const Term& term) {
  return view_in(term) != nullptr ? view_in(term)->dtype() : default_type(std::get<LazyScalar>(term));
}

DType promoted_type(const Term& a, const Term& b) {
  if ((view_in(a) != nullptr) == (view_in(b) != nullptr)) {
    return result_type(type_of(a), type_of(b));
  }
  return view_in(a) != nullptr ? type_beside(type_of(a), std::get<LazyScalar>(b))
                               : type_beside(type_of(b), std::get<LazyScalar>(a));
}

/// Whether the operation leaves every number of this category as it is.
bool is_identity(Operation operation, Category category) {
  using enum Operation;
  const bool rounds = operation == floor || operation == ceil || operation == trunc || operation == round;
  return (rounds && category <= Category::integer) || (operation == abs && category == Category::boolean) ||
         ((operation == conj || operation == real) && category != Category::complex);
}

/// The operation whose formula serves for `operation` on booleans.
Operation for_booleans(Operation operation) {
  using enum Operation;
  switch (operation) {
    case add:
    case logical_or: return bitwise_or;
    case multiply:
    case logical_and: return bitwise_and;
    case logical_xor: return bitwise_xor;
    default: return operation;
  }
}

/// Whether the formula's result for operands of a narrow type is always a value of that type.
bool stays_in_range(Operation operation) {
  using enum Operation;
  return operation == minimum || operation == maximum || operation == bitwise_and || operation == bitwise_or ||
         operation == bitwise_xor || operation == bitwise_right_shift || operation == remainder || operation == conj;
}

bool is_comparison(Operation operation) {
  return operation >= Operation::equal && operation <= Operation::greater_equal;
}

}  // namespace

Recorder Recorder::wrapping() const {
  Recorder other = *this;
  other.provenance_.wraps_integers = true;
  return other;
}

View Recorder::add(Value&& value) const {
  value.name = name_;
  value.provenance = provenance_;
  return record(std::move(value));
}

View Recorder::constant(const LazyScalar& scalar, DType dtype, PerAxis shape) const {
  const std::optional<Number> number = number_of(scalar, dtype);
  if (!number) {
    const DType own = default_type(scalar);
    throw Error(
        ErrorCode::invalid_input,
        fmt::format("{}: the number {} does not fit in {}", name_, text_of(*number_of(scalar, own), own), name(dtype)),
        "Convert the array to a wider type with astype.");
  }
  return add({.kind = Kind::constant, .dtype = dtype, .shape = std::move(shape), .constant = *number});
}

View Recorder::positions(Layout layout) const {
  PerAxis shape = layout.shape;
  return add({.kind = Kind::positions,
              .dtype = DType::int64,
              .shape = std::move(shape),
              .operands = {{.value = nullptr, .layout = std::move(layout)}}});
}

View Recorder::convert(const View& x, DType dtype) const {
  return add({.kind = Kind::convert, .dtype = dtype, .shape = x.shape(), .operands = {x}});
}

View Recorder::call(detail::LazyRoutine routine, std::vector<View> operands) const {
  return add({.kind = Kind::call,
              .dtype = routine.dtype,
              .shape = routine.shape,
              .operands = std::move(operands),
              .routine = std::make_shared<detail::LazyRoutine>(std::move(routine))});
}

View Recorder::conformed(const Term& term, DType dtype, const PerAxis& shape) const {
  const View* const given = view_in(term);
  if (given == nullptr) {
    return constant(std::get<LazyScalar>(term), dtype, shape);
  }
  // Broadcasting comes first, so that the conversion is fused with what follows it.
  View view{.value = given->value, .layout = given->layout.broadcast_to(name_, shape)};
  return view.dtype() == dtype ? view : convert(view, dtype);
}

View Recorder::narrowed(View wide, DType dtype) const {
  if (wide.dtype() == dtype) {
    return wide;
  }
  return add({.kind = Kind::convert, .dtype = dtype, .shape = wide.shape(), .operands = {wide}, .is_narrowing = true});
}

View Recorder::formula(Operation operation, DType result, std::vector<View> operands) const {
  const bool is_exact = result == DType::boolean || stays_in_range(operation);
  // The parts of a complex64 are computed in double precision.
  const DType wide = result == DType::float32 && category_of(operands[0].dtype()) == Category::complex
                         ? DType::float64
                         : computed_type(result);
  PerAxis shape = operands[0].shape();
  View view = add({.kind = Kind::apply,
                   .dtype = is_exact ? result : wide,
                   .shape = std::move(shape),
                   .operands = std::move(operands),
                   .operation = operation});
  const bool moves_bits = operation == Operation::bitwise_invert || operation == Operation::bitwise_left_shift;
  return moves_bits ? wrapping().narrowed(std::move(view), result) : narrowed(std::move(view), result);
}

View Recorder::apply(Operation operation, const View& x) const {
  const OperationEntry& entry = entry_of(operation);
  const DType dtype = operand_type(entry, x.dtype());
  const Category category = category_of(dtype);
  if (is_identity(operation, category)) {
    return convert(x, dtype);
  }
  if (operation == Operation::imag && category != Category::complex) {
    return constant(false, dtype, x.shape());
  }
  if (dtype == DType::boolean) {
    return apply(Operation::equal, conformed(x, dtype, x.shape()), false);
  }
  return formula(operation, result_type_of(entry, dtype), {conformed(x, dtype, x.shape())});
}

/// Promotion would round a uint64 and an int64 to float64, and a plain number may fit neither operand's type. Integers
/// are compared exactly instead: by their signs, and where those agree by their bits.
std::optional<View> Recorder::compare_mixed_signs(Operation operation, const Term& a, const Term& b) const {
  if (category_of(type_of(a)) != Category::integer || category_of(type_of(b)) != Category::integer) {
    return std::nullopt;
  }
  const DType promoted = promoted_type(a, b);
  const auto fits = [&](const Term& term) {
    return view_in(term) != nullptr || number_of(std::get<LazyScalar>(term), promoted);
  };
  if (promoted != DType::float64 && fits(a) && fits(b)) {
    return std::nullopt;
  }
  const PerAxis shape = broadcast_shapes(name_, shape_of(a), shape_of(b));
  const View left = conformed(a, type_of(a), shape);
  const View right = conformed(b, type_of(b), shape);
  const View is_left_positive = apply(Operation::greater_equal, left, std::int64_t{0});
  const View is_right_positive = apply(Operation::greater_equal, right, std::int64_t{0});
  return select(apply(Operation::equal, is_left_positive, is_right_positive),
                apply(operation, wrapping().convert(left, DType::uint64), wrapping().convert(right, DType::uint64)),
                apply(operation, is_left_positive, is_right_positive));
}

/// As in NumPy, a few plain exponents are computed without the power function.
std::optional<View> Recorder::simple_power(const View& base, const LazyScalar& exponent) const {
  if (exponent == LazyScalar(std::int64_t{2}) || exponent == LazyScalar(2.0)) {
    return apply(Operation::multiply, base, base);
  }
  if (exponent == LazyScalar(0.5)) {
    return apply(Operation::sqrt, base);
  }
  return std::nullopt;
}

View Recorder::apply(Operation operation, const Term& a, const Term& b) const {
  if (operation == Operation::greater || operation == Operation::greater_equal) {
    return apply(operation == Operation::greater ? Operation::less : Operation::less_equal, b, a);
  }
  if (std::optional<View> compared = is_comparison(operation) ? compare_mixed_signs(operation, a, b) : std::nullopt) {
    return *std::move(compared);
  }
  const OperationEntry& entry = entry_of(operation);
  const DType dtype = operand_type(entry, promoted_type(a, b));
  const PerAxis shape = broadcast_shapes(name_, shape_of(a), shape_of(b));
  std::vector<View> operands;
  operands.reserve(2);
  operands.push_back(conformed(a, dtype, shape));
  if (operation == Operation::pow && view_in(b) == nullptr) {
    if (std::optional<View> power = simple_power(operands[0], std::get<LazyScalar>(b))) {
      return *std::move(power);
    }
  }
  operands.push_back(conformed(b, dtype, shape));
  return formula(dtype == DType::boolean ? for_booleans(operation) : operation, result_type_of(entry, dtype),
                 std::move(operands));
}

View Recorder::select(const View& condition, const Term& a, const Term& b) const {
  const DType dtype = promoted_type(a, b);
  PerAxis shape = broadcast_shapes(name_, condition.shape(), broadcast_shapes(name_, shape_of(a), shape_of(b)));
  std::vector<View> operands{conformed(condition, DType::boolean, shape), conformed(a, dtype, shape),
                             conformed(b, dtype, shape)};
  return add({.kind = Kind::select, .dtype = dtype, .shape = std::move(shape), .operands = std::move(operands)});
}

}  // namespace certa::arrays::lazy
