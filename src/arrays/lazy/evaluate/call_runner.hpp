// Runs the calls of routines in one attempt at a plan.
#pragma once

#include "arrays/lazy/evaluate/plan.hpp"
#include "arrays/lazy/evaluate/plan_seals.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::lazy {

class CallRunner {
 public:
  CallRunner(Context& context, const runtime::Queue& queue, Plan& plan, PlanSeals& seals)
      : context_(context), queue_(queue), plan_(plan), seals_(seals), deferred_(queue.device()) {}

  /// Whether the call is so short that waiting for its verdict would be a noticeable part of it.
  static bool is_short(const PlannedCall& call);

  /// Runs one call, which waits for its own verdict.
  void run(int number);
  /// Runs calls that are alike as one batch, and defers their check.
  void run_ahead(std::span<const int> numbers);

  /// Waits for the deferred checks, and returns the result of all of them so far.
  runtime::CheckResult verdict();
  /// Adds the calls' methods, checks, residuals and warnings.
  void describe_in(runtime::AttemptReport& report) const;

  /// The calls that waited, and whose checks could not judge their results.
  std::vector<int> doubtful_calls;
  int retries = 0;

 private:
  Array operand_of(const PlannedCall& call, std::size_t which) const;
  void run_alone(const PlannedCall& call);
  void run_batch(std::span<const int> numbers);
  void copy(std::span<void* const> arrays, const Array& batch, bool is_to_batch);

  Context& context_;
  const runtime::Queue& queue_;
  Plan& plan_;
  PlanSeals& seals_;
  runtime::DeferredChecks deferred_;
  runtime::CheckResult verdict_{};
  std::vector<Report> reports_;
};

}  // namespace certa::arrays::lazy
