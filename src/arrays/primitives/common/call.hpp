// The steps that every primitive takes around its computation: placing the operands, retrying, and reporting.
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "certa/result.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::primitives {

using runtime::AttemptReport;
using runtime::elements;
using runtime::Queue;

struct Description {
  /// The function that the user called, such as `add` or `argsort`, with which messages begin.
  std::string_view name;
  /// These three become the fields of the Report. The operation may be a family of functions, such as `map` or `sort`.
  std::string_view operation;
  const char* method;
  const char* check;
  /// It is 0 for a pass over the operands, which the CPU always makes sooner than it could send them to a GPU.
  double cpu_seconds = 0;
};

struct Results {
  std::vector<Array> arrays;
  Report report;

  /// For a primitive that gives one array.
  Result single() && { return {.array = std::move(arrays[0]), .report = std::move(report)}; }
};

/// One attempt at a primitive. It gets the operands row-major and on the queue's device, and returns its results there.
/// It must verify the operands (runtime/seal.hpp), and may seal the results as it stores them.
using Attempt =
    std::function<std::vector<Array>(const Queue& queue, const std::vector<Array>& inputs, AttemptReport& report)>;

/// Runs `attempt` under runtime::run_checked. The results stay on the GPU if an operand was there, and otherwise come
/// to the host.
Results run_primitive(Context& context, const Description& description, const std::vector<Array>& operands,
                      const Attempt& attempt);

/// Adds a check to the report, unless checks are off, and acts on its flags for a result that overflows `result_type`.
/// An integer overflow throws. A floating-point one adds a warning, and makes the outcome inconclusive.
void add_to_report(const Queue& queue, const FlaggedCheck& found, DType result_type, AttemptReport& report);

}  // namespace certa::arrays::primitives
