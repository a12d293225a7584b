#include "arrays/primitives/front.hpp"

#include <fmt/core.h>

namespace certa::arrays::primitives {

void require_numeric(std::string_view operation, DType dtype) {
  if (dtype == DType::uint8) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{}: an operand holds {}", operation, name(dtype)),
                "Pass integers or floating-point numbers of 32 or 64 bits.");
  }
}

void require_ordered(std::string_view operation, DType dtype) {
  require_numeric(operation, dtype);
  if (runtime::is_complex(dtype)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an operand holds {}, which has no order", operation, name(dtype)),
                "Pass its absolute values or its real parts.");
  }
}

void require_same_shape(std::string_view operation, const Array& a, const Array& b) {
  if (a.shape() != b.shape()) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("{}: the operands have shapes {} and {}", operation, to_string(a.shape()), to_string(b.shape())),
        "Give them one shape.");
  }
}

int axis_within(std::string_view operation, const Shape& shape, int axis) {
  const int rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an array of shape {} has no axis {}", operation, to_string(shape), axis),
                "Count axes from 0, or back from -1.");
  }
  return axis < 0 ? axis + rank : axis;
}

Lines lines_of(std::string_view operation, const Shape& shape, Axis axis) {
  const int along = axis ? axis_within(operation, shape, *axis) : 0;
  Lines lines{1, 1, 1};
  for (int i = 0; i < std::ssize(shape); ++i) {
    (!axis || i == along ? lines.length : i < along ? lines.outer : lines.inner) *= shape[i];
  }
  return lines;
}

void add_judgement(std::string_view operation, runtime::AttemptReport& verdict, const Judgement& judgement) {
  if (verdict.outcome != Outcome::off) {
    verdict.add(
        {judgement.worst, (judgement.flags & (Judgement::inconclusive | Judgement::out_of_range)) != 0 ? 1U : 0U});
  }
  if ((judgement.flags & Judgement::out_of_range) != 0) {
    verdict.warnings.push_back(
        fmt::format("{}: overflow: a result is too large for its floating-point type, and is given as infinity. "
                    "Scale the data, or use double precision in place of single",
                    operation));
  }
  if ((judgement.flags & Judgement::overflow) != 0 && verdict.residual <= verdict.bound) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: integer overflow: a result does not fit its type", operation),
                "Pass int64 in place of int32, or float64 if rounding is acceptable.");
  }
}

std::pair<std::vector<Array>, Report> run_primitive(Context& context, std::string_view operation, const char* method,
                                                    const char* check, const std::vector<Array>& operands,
                                                    const Compute& compute) {
  bool resident = false;
  for (const Array& operand : operands) {
    resident = runtime::is_resident(context, operand) || resident;
  }
  context.executor().throw_if_cancelled(operation);
  std::vector<Array> results;
  Report report =
      runtime::run_checked(context.executor(), operation,
                           resident ? runtime::Inputs::on_device : runtime::Inputs::on_host, [&](Device device) {
                             results.clear();
                             const runtime::Queue queue(context.executor(), device, operation);
                             runtime::AttemptReport verdict = queue.begin_report(method, check);
                             std::vector<Array> placed = operands;
                             for (Array& operand : placed) {
                               operand = runtime::placed_on(context, device, operand);
                             }
                             results = compute(queue, placed, verdict);
                             queue.wait();
                             for (Array& result : results) {
                               result = resident ? result : result.to_host(context);
                             }
                             return verdict;
                           });
  return {std::move(results), std::move(report)};
}

}  // namespace certa::arrays::primitives
