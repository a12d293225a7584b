// Runs a primitive's attempts under runtime::run_checked, and turns the flags that they raise into warnings or errors.
#include "arrays/primitives/common/call.hpp"

#include <fmt/core.h>

namespace certa::arrays::primitives {

Results run_primitive(Context& context, const Description& description, const std::vector<Array>& operands,
                      const Attempt& attempt) {
  bool is_resident = false;
  for (const Array& operand : operands) {
    // Resident means on a GPU. The call is never skipped, because it also throws for an operand on the wrong GPU.
    is_resident = runtime::is_resident(context, operand) || is_resident;
  }
  context.executor().throw_if_cancelled(description.name);

  Results results;
  const auto attempt_on = [&](Device device) {
    results.arrays.clear();
    const Queue queue(context.executor(), device, description.name);
    AttemptReport report = queue.begin_report(description.method, description.check);
    std::vector<Array> inputs = operands;
    for (Array& input : inputs) {
      input = runtime::placed_on(context, device, input);
    }
    results.arrays = attempt(queue, inputs, report);
    for (Array& array : results.arrays) {
      if (is_resident && !array.seal()) {
        runtime::seal_result(queue, array);
      }
    }
    queue.wait();
    if (!is_resident) {
      for (Array& array : results.arrays) {
        array = array.to_host(context);
      }
    }
    return report;
  };
  const runtime::Inputs place = runtime::inputs_of_call(
      context.executor(), is_resident, {.bytes = 2 * operands[0].bytes(), .cpu_seconds = description.cpu_seconds});
  results.report = runtime::run_checked(context.executor(), description.name, place, attempt_on);
  results.report.operation = description.operation;
  return results;
}

void add_to_report(const Queue& queue, const FlaggedCheck& found, DType result_type, AttemptReport& report) {
  queue.require_that(!found.has_corrupted_flags(), "the flags that report overflow were corrupted");
  if (queue.checks()) {
    report.add(found.check);
  }
  if (found.has(Flag::result_overflow)) {
    const bool is_single_precision = runtime::real_type(result_type) == DType::float32;
    report.warnings.push_back(
        fmt::format("{}: overflow: a result is too large for {}, and is given as infinity. {}", queue.operation(),
                    name(result_type),
                    is_single_precision ? "Scale the data down, or use double precision" : "Scale the data down"));
    if (queue.checks()) {
      report.outcome = Outcome::inconclusive;
    }
  }
  // A residual above its bound is a failed check. The overflow may then come from the fault, so nothing is thrown and
  // run_checked repeats the attempt.
  if (found.has(Flag::integer_overflow) && report.residual <= report.bound) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: integer overflow: a result does not fit in {}", queue.operation(), name(result_type)),
                result_type == DType::int32 ? "Convert the integers to int64."
                                            : "Convert the integers to float64, if rounding is acceptable.");
  }
}

}  // namespace certa::arrays::primitives
