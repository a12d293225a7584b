/// @file
/// Every result comes with a Report, which says how it was computed and checked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "certa/device.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// What the check found. A failed check is never an outcome, because it ends in a retry that passes or in an Error.
enum class Outcome {
  passed,        ///< The check ran and accepted the result.
  inconclusive,  ///< The check could not judge the result, and the report's warnings say why.
  off,           ///< The context turned the check off.
  none,          ///< No check vouches for the result.
};

/// Returns the enumerator's spelling, such as "passed".
std::string_view name(Outcome outcome) noexcept;

/// How an answer was computed and checked.
struct Report {
  /// The name of the computation, such as "matmul".
  std::string operation;
  /// The CPU or GPU that computed the answer.
  Device device;
  /// The model name of that device.
  std::string device_name;
  /// Why that device was used.
  std::string device_reason;
  /// The algorithm or library that computed the answer, in words for a person to read.
  std::string method;
  /// What was done to check the answer, in words for a person to read.
  std::string check;
  /// The check's verdict. Test it if an inconclusive answer is not good enough.
  Outcome outcome = Outcome::none;
  /// The discrepancy that the check measured. Its scale depends on the operation.
  double residual = 0;
  /// The largest `residual` that the check accepts.
  double bound = 0;
  /// How many times work was done again after a failed attempt.
  int retries = 0;
  /// The wall-clock time of the call, including its check.
  double seconds = 0;
  /// Anything that the caller should know about the answer, such as why the check was inconclusive.
  std::vector<std::string> warnings;
  /// The share of the answer's arithmetic that the check covered. It is 1 for certa's own arithmetic, less if only a
  /// sample of a functor's calls was evaluated again, and 0 if the outcome is `off` or `none`.
  double coverage = 0;
};

}  // namespace certa
#pragma GCC visibility pop
