// certa::map: one element-wise operation of the lazy arrays, on the caller's own memory and evaluated at once.
#include "arrays/primitives/common/operands.hpp"
#include "base/stopwatch.hpp"
#include "certa/lazy_array.hpp"
#include "runtime/arrays.hpp"
#include "runtime/checked_run.hpp"

namespace certa::arrays::primitives {
namespace {

template <class Enum>
Result map_operands(Context& context, const ElementwiseEntry<Enum>& entry, std::initializer_list<Array> operands) {
  const base::Stopwatch stopwatch;
  bool is_resident = false;
  for (const Array& operand : operands) {
    require_type(entry.name, operand.dtype(), entry.takes);
    is_resident = runtime::is_resident(context, operand) || is_resident;
  }
  context.executor().throw_if_cancelled(entry.name);
  const Device device = runtime::device_for_one_pass(context.executor(), is_resident);
  // A map gives NaN and infinity without a warning, as IEEE arithmetic does.
  const auto runner = std::make_shared<detail::ImmediateRunner>(context, detail::NonFinite::ignore);
  std::vector<LazyArray> inputs;
  for (const Array& operand : operands) {
    const Array placed = operand.device() == device ? operand : runtime::placed_on(context, device, operand);
    inputs.push_back(detail::adopt(runner, placed, /*is_private=*/false));
  }
  Result result =
      (inputs.size() == 1 ? apply(entry.operation, inputs[0]) : apply(entry.operation, inputs[0], inputs[1]))
          .evaluate();
  result.array = is_resident ? result.array : result.array.to_host(context);
  if (device != context.device()) {
    result.report.device_reason = runtime::not_worth_copying_reason;
  }
  result.report.operation = "map";
  result.report.seconds = stopwatch.seconds();
  return result;
}

}  // namespace
}  // namespace certa::arrays::primitives

namespace certa {

Result map(Context& context, Function function, const Array& x) {
  return arrays::primitives::map_operands(context, arrays::primitives::entry_of(function), {x});
}

Result map(Context& context, Arithmetic operation, const Array& a, const Array& b) {
  return arrays::primitives::map_operands(context, arrays::primitives::entry_of(operation), {a, b});
}

}  // namespace certa
