// Plans, runs and commits evaluations, and turns what their kernels found into errors and warnings.
#include "arrays/lazy/evaluate/evaluator.hpp"

#include "arrays/lazy/evaluate/diagnosis.hpp"
#include "arrays/lazy/graph/recorder.hpp"
#include "arrays/lazy/program/interpreter.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::lazy {
namespace {

View whole_view(const std::shared_ptr<Value>& value) {
  return {.value = value, .layout = Layout::row_major(value->shape)};
}

void warn_or_throw(const std::optional<NonFiniteOrigin>& origin, Report& report) {
  if (origin && origin->is_error) {
    throw Error(ErrorCode::invalid_input, origin->message,
                "Keep the operands within the function's range. Or select around it with where, before any product, "
                "FFT or sort.");
  }
  if (origin && std::ranges::count(report.warnings, origin->message) == 0) {
    report.warnings.push_back(origin->message);
  }
}

/// Calls `write`. If that fails its check, the target may hold wrong values, and nothing may read it again.
template <class Write>
void spoiling_on_failure(const Value& target, const Write& write) {
  try {
    write();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::check_failed && target.seal) {
      target.seal->spoil();
    }
    throw;
  }
}

void make_ready(Slot& slot) {
  // Another thread may have evaluated it meanwhile.
  if (Value& value = *slot.value; !value.is_ready()) {
    value.kind = Kind::ready;
    value.memory = std::move(slot.memory);
    value.seal = std::move(slot.seal);
    value.operands = {};
    value.routine = nullptr;
  }
}

}  // namespace

PlanResult Evaluator::run(Plan& plan, std::string_view operation) const {
  PlanResult result;
  runner_.run(device_, [&](Context& context) { result = run_plan(context, device_, operation, plan); });
  for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
    const std::vector<std::shared_ptr<Value>>& sources = plan.kernels[i].fault_sources;
    if (const std::size_t from_end = result.findings[i].fault_from_end; from_end > 0) {
      const std::shared_ptr<Value> source = from_end <= sources.size() ? sources[sources.size() - from_end] : nullptr;
      plan = {};
      throw explain_fault(*this, source);
    }
  }
  examine_calls(plan, result);
  return result;
}

void Evaluator::examine_calls(const Plan& plan, PlanResult& result) const {
  for (int number = 0; number < std::ssize(plan.calls); ++number) {
    const PlannedCall& call = plan.calls[number];
    for (const auto& [slot, layout] : call.operands) {
      if (const int producer = plan.slots[slot].producer;
          producer >= 0 && result.findings[producer].has_non_finite != 0) {
        warn_or_throw(find_non_finite_origin(*this, {.value = plan.slots[slot].value, .layout = layout}),
                      result.report);
      }
    }
    const std::shared_ptr<Value>& value = plan.slots[call.result_slot].value;
    if (std::ranges::count(result.doubtful_calls, number) > 0) {
      const std::optional<NonFiniteOrigin> origin = find_overflow_in_call(*this, value);
      // That says more than the routine's own warning of a possible overflow.
      std::erase_if(result.report.warnings, [&](const std::string& warning) {
        return origin && warning.find("may have overflowed") != std::string::npos &&
               warning.ends_with(place_in_source(value->provenance));
      });
      warn_or_throw(origin, result.report);
    }
    value->is_examined = true;
  }
}

void Evaluator::commit(Plan& plan, PlanResult& result, std::span<const std::shared_ptr<Value>> roots) const {
  for (Slot& slot : plan.slots) {
    if (slot.is_kept && slot.producer >= 0 && result.findings[slot.producer].has_non_finite != 0) {
      // A value that nobody asked for stays pending, so that it warns if it ever reaches a result.
      const bool is_root = std::ranges::count(roots, slot.value) > 0;
      const std::optional<NonFiniteOrigin> origin = find_non_finite_origin(*this, whole_view(slot.value));
      if (is_root) {
        warn_or_throw(origin, result.report);
      }
      slot.is_kept = !origin || is_root;
    }
  }
  for (Slot& slot : plan.slots) {
    if (slot.is_kept) {
      make_ready(slot);
    }
  }
  runner_.record(std::move(result.report));
}

void Evaluator::evaluate(std::vector<std::shared_ptr<Value>> values) const {
  std::erase_if(values, [](const std::shared_ptr<Value>& value) { return value->is_ready(); });
  if (!values.empty()) {
    Plan plan = plan_evaluation(values, Keep::what_is_still_needed);
    PlanResult result = run(plan, values.size() == 1 ? values[0]->name : "eval");
    commit(plan, result, values);
  }
}

void Evaluator::assign(const View& target, const View& source) const {
  // An error must leave the target as it was, and a kernel must not write what it reads. In those cases the source goes
  // to memory of its own first.
  if (source.value->can_fail || depends_on(*source.value, *target.value)) {
    evaluate({source.value});
  }
  Plan plan = plan_assignment(target, source);
  PlanResult result;
  spoiling_on_failure(*target.value, [&] { result = run(plan, "assign"); });
  if (result.findings.back().has_non_finite != 0) {
    warn_or_throw(find_non_finite_origin(*this, source), result.report);
  }
  commit(plan, result, {});
}

void Evaluator::scatter(const View& target, const View& offsets, const View& source) const {
  evaluate({offsets.value, source.value});
  Report report;
  spoiling_on_failure(*target.value, [&] {
    runner_.run(device_,
                [&](Context& context) { report = run_scatter(context, device_, "assign", target, offsets, source); });
  });
  runner_.record(std::move(report));
}

std::vector<Number> Evaluator::inspect(const View& view) const {
  const std::vector<std::shared_ptr<Value>> roots{
      Recorder("a diagnosis", {.wraps_integers = true}).convert(view, view.dtype()).value};
  Plan plan = plan_evaluation(roots, Keep::only_roots);
  Array elements;
  runner_.run(device_, [&](Context& context) {
    run_plan(context, device_, roots[0]->name, plan);
    const Slot& slot = *std::ranges::find(plan.slots, roots[0], &Slot::value);
    elements =
        array_in(slot.memory, slot.seal, view.dtype(), Layout::row_major(view.shape()), device_).to_host(context);
    runtime::verify_now(context, roots[0]->name, {&elements});
  });
  for (Slot& slot : plan.slots) {
    if (slot.is_kept && slot.value->is_examined) {
      make_ready(slot);
    }
  }
  const Operand operand{.data = elements.address(), .origin = 0, .strides = {}};
  std::vector<Number> numbers(elements.size());
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = load_number(operand, view.dtype(), i);
  }
  return numbers;
}

Array array_of(const View& view, Device device) {
  return array_in(view.value->memory, view.value->seal, view.dtype(), view.layout, device);
}

}  // namespace certa::arrays::lazy
