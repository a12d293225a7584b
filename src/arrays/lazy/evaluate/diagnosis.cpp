// The searches behind the errors and warnings of lazy arrays. See diagnosis.hpp.
#include "arrays/lazy/evaluate/diagnosis.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "arrays/lazy/graph/recorder.hpp"
#include "arrays/lazy/program/interpreter.hpp"

namespace certa::arrays::lazy {
namespace {

/// The searches record values of their own, which must give no errors.
Recorder searcher() { return {"a diagnosis", {.non_finite = detail::NonFinite::ignore, .wraps_integers = true}}; }

/// The element of a value whose row-major number is `index`.
View element_of(const std::shared_ptr<Value>& value, std::int64_t index) {
  return {.value = value, .layout = {.shape = {}, .strides = {}, .offset = index}};
}

Number operand_at(const Evaluator& evaluator, const View& operand, std::int64_t index) {
  return evaluator.inspect(element_of(operand.value, operand.layout.offset_of(index)))[0];
}

/// The operation that the user knows, of which `value` may be only the last step.
const Value& operation_of(const Value& value) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every value belongs to the graph.
  return value.is_narrowing && !value.operands[0].value->is_ready() ? *value.operands[0].value : value;
}

/// Such as "log(-1)", or just "sum".
std::string call_text(const Evaluator& evaluator, const Value& value, std::int64_t index) {
  const Value& operation = operation_of(value);
  std::vector<std::string> arguments;
  for (const View& operand : operation.operands) {
    if (operation.kind != Kind::reduce && operation.kind != Kind::call) {
      arguments.push_back(text_of(operand_at(evaluator, operand, index), operand.dtype()));
    }
  }
  const char* const name = operation.kind == Kind::apply ? entry_of(operation.operation).name : operation.name;
  return arguments.empty() ? fmt::format("the {}", name) : fmt::format("{}({})", name, fmt::join(arguments, ", "));
}

/// Puts the user's function before `finding`, and the element and the line of source after it.
std::string message_about(const Value& value, std::int64_t index, const std::string& finding) {
  std::string message = fmt::format("{}: {}", value.name, finding);
  if (!value.shape.empty()) {
    message += fmt::format(", at element [{}]", fmt::join(coordinates_of(index, value.shape), ", "));
  }
  return message + place_in_source(value.provenance);
}

/// The row-major number of the first true element, if there is one.
std::optional<std::int64_t> first_true(const Evaluator& evaluator, const View& mask) {
  const Recorder record = searcher();
  const std::int64_t size = mask.layout.size();
  const View places = record.select(mask, record.positions(Layout::row_major(mask.shape())), size);
  const auto first = size == 0 ? size : evaluator.inspect(record.reduce(Reduction::min, places, {}))[0].as<Signed>();
  return first < size ? std::optional(first) : std::nullopt;
}

/// A sum that wrapped round differs from the sum in floating point by about 2^64 or more.
std::optional<std::int64_t> first_overflowing_line(const Evaluator& evaluator, const std::shared_ptr<Value>& sum) {
  const Recorder record = searcher();
  const View rounded =
      record.reduce_lines(Reducer::real_sum, record.convert(sum->operands[0], DType::float64), sum->lines, sum->shape);
  const View gap =
      record.apply(Operation::subtract, rounded, View{.value = sum, .layout = Layout::row_major(sum->shape)});
  return first_true(evaluator, record.apply(Operation::greater, record.apply(Operation::abs, gap), 0x1p63));
}

/// Brings the operands to the host a part at a time, and runs the value's formula there.
std::optional<std::int64_t> first_faulty_element(const Evaluator& evaluator, const Value& value) {
  constexpr std::int64_t part_size = 1 << 22;
  const Instruction instruction{.opcode = value.kind == Kind::apply ? Opcode::apply : Opcode::convert,
                                .operation = value.operation,
                                .dtype = value.operands[0].dtype(),
                                .target = value.dtype};
  for (std::int64_t first = 0; first < value.size; first += part_size) {
    std::vector<std::vector<Number>> parts;
    for (const View& operand : value.operands) {
      const Layout part{.shape = {std::min(part_size, value.size - first)}, .strides = {1}, .offset = first};
      parts.push_back(evaluator.inspect({.value = searcher().convert(operand, operand.dtype()).value, .layout = part}));
    }
    for (std::int64_t i = 0; i < std::ssize(parts[0]); ++i) {
      bool fault = false;
      compute(instruction, parts.front()[i], parts.back()[i], fault);
      if (fault) {
        return first + i;
      }
    }
  }
  return std::nullopt;
}

/// Whether an operation can make a NaN or an infinity from finite operands.
bool can_make_non_finite(const Value& value) {
  using enum Operation;
  switch (value.kind) {
    case Kind::convert: return result_type(value.operands[0].dtype(), value.dtype) != value.dtype;
    case Kind::reduce: return value.reducer == Reducer::real_sum;
    case Kind::apply:
      return std::ranges::count(std::array{negative, floor, ceil, trunc, round, conj, real, imag, minimum, maximum,
                                           copysign, make_complex},
                                value.operation) == 0;
    default: return false;
  }
}

View non_finite(const View& x) {
  return searcher().apply(Operation::logical_not, searcher().apply(Operation::isfinite, x));
}

NonFiniteOrigin origin_at(const Evaluator& evaluator, const std::shared_ptr<Value>& value, std::int64_t index) {
  const std::string result = text_of(evaluator.inspect(element_of(value, index))[0], value->dtype);
  return {
      .message = message_about(*value, index, fmt::format("{} gives {}", call_text(evaluator, *value, index), result)),
      .is_error = value->provenance.non_finite == detail::NonFinite::raise};
}

/// An element is "fresh" if it is NaN or infinite because of a pending operation on finite operands, either its own or
/// one that it depends on. This records a mask of the fresh elements of each value, and then follows one of them back.
class NonFiniteSearch {
 public:
  /// Only operations that were recorded under `rule` count as making an element fresh.
  NonFiniteSearch(const Evaluator& evaluator, detail::NonFinite rule) : evaluator_(evaluator), rule_(rule) {}

  /// Returns nothing if no element can be fresh.
  std::optional<View> fresh_in(const View& view) {
    if (!view.value) {
      return std::nullopt;
    }
    if (!masks_.contains(view.value.get())) {
      std::optional<View> mask = record_mask(view.value);
      masks_[view.value.get()] = mask ? mask->value : nullptr;
    }
    const std::shared_ptr<Value>& mask = masks_[view.value.get()];
    return mask ? std::optional(View{.value = mask, .layout = view.layout}) : std::nullopt;
  }

  /// `index` is a fresh element of `value`.
  NonFiniteOrigin trace(std::shared_ptr<Value> value, std::int64_t index) {
    while (const std::optional<View> cause = fresh_operand(*value, index)) {
      value = cause->value;
      index = cause->layout.offset;
    }
    return origin_at(evaluator_, value, index);
  }

 private:
  static View combined(Operation operation, const std::optional<View>& a, const View& b) {
    return a ? searcher().apply(operation, *a, b) : b;
  }

  /// Whether any of each line's terms is true.
  static View any_term(const Value& reduction, const View& mask) {
    const Recorder record = searcher();
    return record.convert(record.reduce_lines(Reducer::signed_maximum, record.convert(mask, DType::int64),
                                              reduction.lines, reduction.shape),
                          DType::boolean);
  }

  std::optional<View> record_mask(const std::shared_ptr<Value>& value) {
    const Recorder record = searcher();
    const std::vector<View>& operands = value->operands;
    if (operands.empty() || value->kind == Kind::call || category_of(value->dtype) <= Category::integer) {
      return std::nullopt;
    }
    if (value->kind == Kind::gather) {
      const std::optional<View> fresh = fresh_in(operands[1]);
      return fresh ? std::optional(record.gather(*fresh, operands[0])) : std::nullopt;
    }
    if (value->kind == Kind::select) {
      const std::optional<View> a = fresh_in(operands[1]);
      const std::optional<View> b = fresh_in(operands[2]);
      return a || b ? std::optional(record.select(operands[0], a ? Term(*a) : false, b ? Term(*b) : false))
                    : std::nullopt;
    }
    std::optional<View> has_cause;
    std::optional<View> has_non_finite_operand;
    const auto per_result = [&](const View& mask) {
      return value->kind == Kind::reduce ? any_term(*value, mask) : mask;
    };
    for (const View& operand : operands) {
      if (const std::optional<View> fresh = fresh_in(operand)) {
        has_cause = combined(Operation::logical_or, has_cause, per_result(*fresh));
      }
      has_non_finite_operand = combined(Operation::logical_or, has_non_finite_operand, per_result(non_finite(operand)));
    }
    if (value->provenance.non_finite == rule_ && can_make_non_finite(*value)) {
      has_cause =
          combined(Operation::logical_or, has_cause, record.apply(Operation::logical_not, *has_non_finite_operand));
    }
    const View whole{.value = value, .layout = Layout::row_major(value->shape)};
    return has_cause ? std::optional(combined(Operation::logical_and, has_cause, non_finite(whole))) : std::nullopt;
  }

  /// The fresh element that a fresh one comes from, or nothing if it arose in `value` itself.
  std::optional<View> fresh_operand(const Value& value, std::int64_t index) {
    const std::vector<View>& operands = value.operands;
    if (value.kind == Kind::gather) {
      return element_of(operands[1].value,
                        operands[1].layout.offset + operand_at(evaluator_, operands[0], index).as<Signed>());
    }
    if (value.kind == Kind::select) {
      const View& chosen = operands[operand_at(evaluator_, operands[0], index).as<Signed>() != 0 ? 1 : 2];
      return element_of(chosen.value, chosen.layout.offset_of(index));
    }
    for (const View& operand : operands) {
      const std::optional<View> fresh = fresh_in(operand);
      if (const std::optional<std::int64_t> found = fresh ? fresh_term(value, *fresh, index) : std::nullopt) {
        return element_of(operand.value, operand.layout.offset_of(*found));
      }
    }
    return std::nullopt;
  }

  /// The element of an operand that goes into the value's element `index` and is true in `mask`.
  std::optional<std::int64_t> fresh_term(const Value& value, const View& mask, std::int64_t index) const {
    if (value.kind != Kind::reduce) {
      return operand_at(evaluator_, mask, index).as<Signed>() != 0 ? std::optional(index) : std::nullopt;
    }
    const math::AxisLayout& lines = value.lines;
    const Layout line{.shape = {lines.length}, .strides = {lines.inner}, .offset = lines.index_of(index, 0)};
    const auto position =
        first_true(evaluator_, {.value = searcher().convert(mask, DType::boolean).value, .layout = line});
    return position ? std::optional(lines.index_of(index, *position)) : std::nullopt;
  }

  const Evaluator& evaluator_;
  detail::NonFinite rule_;
  std::unordered_map<const Value*, std::shared_ptr<Value>> masks_;
};

}  // namespace

Error explain_fault(const Evaluator& evaluator, const std::shared_ptr<Value>& value) {
  std::optional<std::int64_t> index;
  if (value && !value->is_ready()) {
    index = value->kind == Kind::reduce ? first_overflowing_line(evaluator, value)
                                        : first_faulty_element(evaluator, *value);
  }
  if (!index) {
    return {
        ErrorCode::check_failed, "eval: a kernel reported an integer overflow that did not come again",
        "Run it again. If an input was changed meanwhile by another thread, stop that. Otherwise run `certa doctor`."};
  }
  const auto error = [&](const std::string& finding, const char* remedy) {
    return Error(ErrorCode::invalid_input, message_about(*value, *index, finding), remedy);
  };
  const Operation operation = value->operation;
  const std::string call = call_text(evaluator, *value, *index);
  if (value->kind == Kind::apply) {
    const auto last = operand_at(evaluator, value->operands.back(), *index).as<Signed>();
    if (operation == Operation::checked_index) {
      return error(fmt::format("the index {} is out of range for an axis of length {}",
                               operand_at(evaluator, value->operands[0], *index).as<Signed>(), last),
                   "Count from 0, or from -1 at the end.");
    }
    if ((operation == Operation::floor_divide || operation == Operation::remainder) && last == 0) {
      return error(call + " divides by zero", "Replace the zeros with where, or divide in floating point.");
    }
    if (operation == Operation::pow && last < 0 && value->dtype == DType::int64) {
      return error(call + " has a negative exponent, so it is no integer",
                   "Convert the base to floating point with astype.");
    }
  }
  const DType dtype = value->kind == Kind::apply ? value->operands[0].dtype() : value->dtype;
  return error(fmt::format("{} does not fit in {}", call, name(dtype)),
               "Convert the operands to a wider type with astype.");
}

std::optional<NonFiniteOrigin> find_overflow_in_call(const Evaluator& evaluator, const std::shared_ptr<Value>& call) {
  const auto first_non_finite = [&](const View& view) { return first_true(evaluator, non_finite(view)); };
  if (call->provenance.non_finite == detail::NonFinite::ignore ||
      std::ranges::any_of(call->operands, [&](const View& operand) { return first_non_finite(operand).has_value(); })) {
    return std::nullopt;
  }
  const std::optional<std::int64_t> index = first_non_finite({.value = call, .layout = Layout::row_major(call->shape)});
  return index ? std::optional(origin_at(evaluator, call, *index)) : std::nullopt;
}

std::optional<NonFiniteOrigin> find_non_finite_origin(const Evaluator& evaluator, const View& result) {
  for (const detail::NonFinite rule : {detail::NonFinite::raise, detail::NonFinite::warn}) {
    NonFiniteSearch search(evaluator, rule);
    const std::optional<View> fresh = search.fresh_in(result);
    if (const std::optional<std::int64_t> index = fresh ? first_true(evaluator, *fresh) : std::nullopt) {
      return search.trace(result.value, result.layout.offset_of(*index));
    }
  }
  return std::nullopt;
}

}  // namespace certa::arrays::lazy
