// Finds the operation, the element and the operands behind what a kernel noticed. A kernel only notes that something
// happened, which costs it almost nothing. The search then evaluates parts of the graph again.
#pragma once

#include "arrays/lazy/evaluate/evaluator.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {

/// The error for an overflow, a division by zero or a bad index in computing the pending `value`.
Error explain_fault(const Evaluator& evaluator, const std::shared_ptr<Value>& value);

struct NonFiniteOrigin {
  std::string message;
  /// Whether the operation was recorded under a rule that makes this an error.
  bool is_error;
};

/// Looks for a NaN or an infinity in `result` that some pending operation made from finite operands. One that comes
/// from an array or a constant is not reported, and neither is one that `where` leaves out. One that is an error
/// comes before any that is a warning.
std::optional<NonFiniteOrigin> find_non_finite_origin(const Evaluator& evaluator, const View& result);

/// The same for a NaN or an infinity that the pending call of a routine made from finite operands.
std::optional<NonFiniteOrigin> find_overflow_in_call(const Evaluator& evaluator, const std::shared_ptr<Value>& call);

}  // namespace certa::arrays::lazy
