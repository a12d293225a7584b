// How products, transforms and sorts join the operations of lazy arrays. Nothing here is for users.
#pragma once

#include <string>

#include "certa/lazy_array.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

/// A call of a routine that has kernels and a check of its own. Its operands have been validated.
struct LazyRoutine {
  const char* name;
  /// These describe the result.
  DType dtype;
  Shape shape;
  /// About how many arithmetic operations it takes.
  double operations;
  /// Whether it throws for an integer that does not fit.
  bool can_overflow = false;
  /// About the bytes that `run` keeps alive, such as those of a sparse matrix.
  std::int64_t captured_bytes = 0;
  /// The call's options, as text. Calls with the same name, options, and operands' shapes and types may run as one
  /// batch, in which each operand and the result gain a first axis. Nothing is given for a call that cannot.
  std::optional<std::string> batch_options{};
  /// The result is a new row-major array on the operands' device.
  std::function<Result(Context&, std::span<const Array> operands)> run;
};

LazyArray record_routine(LazyRoutine routine, std::initializer_list<LazyOperand> operands);

}  // namespace certa::detail
#pragma GCC visibility pop
