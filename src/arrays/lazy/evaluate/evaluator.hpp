// Evaluates pending values, and writes into ready ones.
#pragma once

#include "arrays/lazy/evaluate/run_plan.hpp"

namespace certa::arrays::lazy {

/// An evaluation is a transaction: it changes the graph only once all its kernels have passed their checks. So after an
/// error, such as a lack of memory, every array still has its value.
class Evaluator {
 public:
  Evaluator(detail::LazyRunner& runner, Device device) : runner_(runner), device_(device) {}

  /// Makes the values ready, and gives the runner the report.
  void evaluate(std::vector<std::shared_ptr<Value>> values) const;

  /// Writes `source`, which has the target's type and shape, into the target's memory. The target's value must be
  /// ready, and be read by no pending value but `source`.
  void assign(const View& target, const View& source) const;
  /// The same for the elements at `offsets`, which has the shape of `source`.
  void scatter(const View& target, const View& offsets, const View& source) const;

  /// The elements of a view, on the host and in the type that they are computed in. It is for diagnoses, so it keeps
  /// only the results of examined calls, gives no report, and looks for no NaN.
  std::vector<Number> inspect(const View& view) const;

 private:
  PlanResult run(Plan& plan, std::string_view operation) const;
  /// A routine mixes its operands' elements, so a NaN or an infinity counts as reaching a result when it reaches a
  /// call.
  void examine_calls(const Plan& plan, PlanResult& result) const;
  void commit(Plan& plan, PlanResult& result, std::span<const std::shared_ptr<Value>> roots) const;

  detail::LazyRunner& runner_;
  Device device_;
};

/// A ready view as an Array that keeps its memory alive.
Array array_of(const View& view, Device device);

}  // namespace certa::arrays::lazy
