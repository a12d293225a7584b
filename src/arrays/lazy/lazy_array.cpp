// The public functions of lazy arrays that only read: making them, viewing them, recording operations and evaluating.
#include <fmt/core.h>

#include "arrays/lazy/formulas/formula.hpp"
#include "arrays/lazy/storage.hpp"
#include "certa/error.hpp"
#include "runtime/arrays.hpp"
#include "runtime/executor.hpp"

namespace certa::arrays::lazy {
namespace {

/// The runner of arrays that were made in C++. It belongs to their context, which outlives them.
class ContextRunner final : public detail::LazyRunner {
 public:
  explicit ContextRunner(runtime::Executor& /*executor*/) {}

  static std::shared_ptr<detail::LazyRunner> of(Context& context) {
    auto& runner = context.executor().cache<ContextRunner>();
    runner.context_ = &context;
    return {std::shared_ptr<void>(), &runner};
  }

  Provenance provenance() override { return {}; }
  void run(Device /*device*/, const std::function<void(Context&)>& work) override { work(*context_); }
  void record(Report report) override {
    // A program that never asks for a report must not collect warnings without limit.
    constexpr std::size_t max_warnings = 100;
    report.warnings.insert(report.warnings.begin(), report_.warnings.begin(), report_.warnings.end());
    report.warnings.resize(std::min(report.warnings.size(), max_warnings));
    report_ = std::move(report);
  }
  Report take_report() override {
    Report taken = report_;
    report_.warnings.clear();
    return taken;
  }

 private:
  Context* context_ = nullptr;
  Report report_;
};

const OperationEntry& checked_entry(Operation operation, bool is_given_one) {
  if (static_cast<unsigned>(operation) >= operations.size() || is_unary(operation) != is_given_one) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("apply: operation {} does not take {}", static_cast<int>(operation),
                            is_given_one ? "one operand" : "two operands"),
                "See certa/operation.hpp for the operands of each.");
  }
  return entry_of(operation);
}

LazyArray reduced(const char* name, Reduction reduction, const LazyArray& x, const Axes& axes) {
  const Storage& storage = Access::storage(x);
  return new_array(storage, storage.recorder(name).reduce(reduction, Access::view(x), axes));
}

}  // namespace

LazyArray new_array(std::shared_ptr<detail::LazyRunner> runner, Device device, View recorded) {
  auto storage = std::make_shared<Storage>(std::move(runner), device, std::move(recorded.value));
  if (!storage->value->is_ready() && is_due(*storage->value)) {
    storage->evaluator().evaluate({storage->value});
  }
  return Access::make(std::move(storage), recorded.layout, /*is_writable=*/true);
}

Term term_of(const char* operation, const Storage& storage, const LazyOperand& operand) {
  if (operand.array == nullptr) {
    return operand.scalar;
  }
  if (operand.array->device() != storage.device) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: one array is on {}, and another on {}", operation, to_string(storage.device),
                            to_string(operand.array->device())),
                "Move one of them to the other's device.");
  }
  return Access::view(*operand.array);
}

}  // namespace certa::arrays::lazy

namespace certa {

using arrays::lazy::Access;
using arrays::lazy::Layout;
using arrays::lazy::Storage;
using arrays::lazy::View;

LazyArray detail::adopt(std::shared_ptr<LazyRunner> runner, const Array& array, bool is_private, bool is_writable) {
  View view = arrays::lazy::ready_view({std::make_shared<Array>(array), array.address()}, array.dtype(), array.shape());
  view.value->seal = array.seal();
  if (!is_private || !array.is_contiguous()) {
    view.value->is_foreign = true;
    view.layout.strides = array.strides();
  }
  auto storage = std::make_shared<Storage>(std::move(runner), array.device(), std::move(view.value));
  is_writable = is_writable && !view.layout.is_stretched();
  return Access::make(std::move(storage), view.layout, is_writable);
}

LazyArray detail::full(std::shared_ptr<LazyRunner> runner, Device device, const Shape& shape, LazyScalar value,
                       DType dtype) {
  View view = arrays::lazy::Recorder("full", runner->provenance()).constant(value, dtype, shape);
  return new_array(std::move(runner), device, std::move(view));
}

LazyArray detail::positions(std::shared_ptr<LazyRunner> runner, Device device, const Shape& shape) {
  runtime::bytes_of(DType::int64, shape);
  return new_array(std::move(runner), device, arrays::lazy::Recorder("arange", {}).positions(Layout::row_major(shape)));
}

LazyArray detail::record_routine(LazyRoutine routine, std::initializer_list<LazyOperand> operands) {
  const Storage& storage = Access::storage(*operands.begin()->array);
  const arrays::lazy::Recorder recorder = storage.recorder(routine.name);
  std::vector<View> views;
  views.reserve(operands.size());
  for (const LazyOperand& operand : operands) {
    views.push_back(std::get<View>(term_of(routine.name, storage, operand)));
  }
  return new_array(storage, recorder.call(std::move(routine), std::move(views)));
}

bool detail::is_writable(const LazyArray& array) { return Access::is_writable(array); }
const Shape& detail::strides_of(const LazyArray& array) { return Access::strides(array); }

LazyArray detail::with_strides(const LazyArray& array, const Shape& shape, const Shape& strides) {
  return Access::view_of(array, {.shape = shape, .strides = strides, .offset = Access::layout(array).offset});
}

LazyArray::LazyArray(Context& context, const Array& array) {
  const Array placed = array.to_device(context);
  const bool is_copy = placed.address() != array.address();
  *this = detail::adopt(arrays::lazy::ContextRunner::of(context), placed, is_copy);
  if (!is_copy) {
    *this = copy();
  }
}

LazyArray LazyArray::borrow(Context& context, const Array& array) {
  runtime::is_resident(context, array);
  return detail::adopt(arrays::lazy::ContextRunner::of(context), array, /*is_private=*/false);
}

LazyArray LazyArray::full(Context& context, const Shape& shape, LazyScalar value, DType dtype) {
  return detail::full(arrays::lazy::ContextRunner::of(context), context.device(), shape, value, dtype);
}

LazyArray LazyArray::positions(Context& context, const Shape& shape) {
  return detail::positions(arrays::lazy::ContextRunner::of(context), context.device(), shape);
}

DType LazyArray::dtype() const { return storage_->value->dtype; }
std::int64_t LazyArray::size() const { return runtime::bytes_of(DType::uint8, shape_); }
Device LazyArray::device() const { return storage_->device; }

LazyArray LazyArray::slice(std::span<const Subscript> subscripts) const {
  return Access::view_of(*this, Access::layout(*this).sliced(subscripts));
}

LazyArray LazyArray::transpose(std::span<const int> axes) const {
  return Access::view_of(*this, Access::layout(*this).transposed(axes));
}

LazyArray LazyArray::reshape(Shape shape) const {
  shape = arrays::lazy::completed_shape(shape, size());
  runtime::bytes_of(dtype(), shape);
  const std::optional<Layout> layout = Access::layout(*this).reshaped(shape);
  return layout ? Access::view_of(*this, *layout) : copy().reshape(std::move(shape));
}

LazyArray LazyArray::broadcast_to(const Shape& shape) const {
  runtime::bytes_of(dtype(), shape);
  return Access::view_of(*this, Access::layout(*this).broadcast_to("broadcast_to", shape));
}

LazyArray LazyArray::astype(DType dtype) const {
  return new_array(*storage_,
                   storage_->recorder(dtype == this->dtype() ? "copy" : "astype").convert(Access::view(*this), dtype));
}

LazyArray LazyArray::take(std::span<const LazyArray> indices) const {
  const arrays::lazy::Recorder recorder = storage_->recorder("index");
  return new_array(*storage_, recorder.gather(Access::view(*this), offsets_of(recorder, *this, indices)));
}

Result LazyArray::evaluate() const {
  // Memory that another library can change is copied, so that the result stays as it is.
  if (storage_->value->is_shared()) {
    return copy().evaluate();
  }
  storage_->evaluator().evaluate({storage_->value});
  return {.array = array_of(Access::view(*this), device()), .report = storage_->runner->take_report()};
}

Report evaluate(std::span<const LazyArray> arrays) {
  if (arrays.empty()) {
    return {};
  }
  const Storage& storage = Access::storage(arrays[0]);
  std::vector<std::shared_ptr<arrays::lazy::Value>> values;
  values.reserve(arrays.size());
  for (const LazyArray& array : arrays) {
    values.push_back(std::get<View>(term_of("eval", storage, array)).value);
  }
  storage.evaluator().evaluate(std::move(values));
  return storage.runner->take_report();
}

LazyArray apply(Operation operation, const LazyArray& x) {
  const Storage& storage = Access::storage(x);
  const char* const name = arrays::lazy::checked_entry(operation, /*is_given_one=*/true).name;
  return new_array(storage, storage.recorder(name).apply(operation, Access::view(x)));
}

LazyArray apply(Operation operation, const LazyOperand& a, const LazyOperand& b) {
  const char* const name = arrays::lazy::checked_entry(operation, /*is_given_one=*/false).name;
  if (a.array == nullptr && b.array == nullptr) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{}: both operands are plain numbers", name),
                "Make one of them an array.");
  }
  const Storage& storage = Access::storage(a.array != nullptr ? *a.array : *b.array);
  // The operands' views must be gone before the result is evaluated, or they would count as other users.
  View result = storage.recorder(name).apply(operation, term_of(name, storage, a), term_of(name, storage, b));
  return new_array(storage, std::move(result));
}

LazyArray where(const LazyArray& condition, const LazyOperand& a, const LazyOperand& b) {
  const Storage& storage = Access::storage(condition);
  View result = storage.recorder("where").select(Access::view(condition), term_of("where", storage, a),
                                                 term_of("where", storage, b));
  return new_array(storage, std::move(result));
}

LazyArray sum(const LazyArray& x, const Axes& axes) {
  return arrays::lazy::reduced("sum", arrays::lazy::Reduction::sum, x, axes);
}
LazyArray min(const LazyArray& x, const Axes& axes) {
  return arrays::lazy::reduced("min", arrays::lazy::Reduction::min, x, axes);
}
LazyArray max(const LazyArray& x, const Axes& axes) {
  return arrays::lazy::reduced("max", arrays::lazy::Reduction::max, x, axes);
}

// GCC does not give a friend the visibility of the header that declares it.
#pragma GCC visibility push(default)
LazyArray operator-(const LazyArray& x) { return apply(Operation::negative, x); }
LazyArray operator!(const LazyArray& x) { return apply(Operation::logical_not, x); }
LazyArray operator+(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::add, a, b); }
LazyArray operator-(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::subtract, a, b); }
LazyArray operator*(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::multiply, a, b); }
LazyArray operator/(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::divide, a, b); }
LazyArray operator&(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::bitwise_and, a, b); }
LazyArray operator|(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::bitwise_or, a, b); }
LazyArray operator==(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::equal, a, b); }
LazyArray operator!=(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::not_equal, a, b); }
LazyArray operator<(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::less, a, b); }
LazyArray operator<=(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::less_equal, a, b); }
LazyArray operator>(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::greater, a, b); }
LazyArray operator>=(const LazyOperand& a, const LazyOperand& b) { return apply(Operation::greater_equal, a, b); }
#pragma GCC visibility pop

}  // namespace certa
