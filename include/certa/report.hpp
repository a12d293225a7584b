// The record that comes with every result.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "certa/device.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// What the check found. `inconclusive` means that it could not judge the result, and the warnings say why. `off` means
/// that the context turned it off, and `none` that no check vouches for the result. A failed check is never an outcome:
/// it ends in a retry that passes, or in an Error.
enum class Outcome { passed, inconclusive, off, none };

std::string_view name(Outcome outcome) noexcept;

/// How an answer was computed and checked.
struct Report {
  std::string operation;
  Device device;
  std::string device_name;
  /// Why this device was used.
  std::string device_reason;
  std::string method;
  std::string check;
  Outcome outcome = Outcome::none;
  /// The check accepts `residual <= bound`.
  double residual = 0;
  double bound = 0;
  int retries = 0;
  double seconds = 0;
  std::vector<std::string> warnings;
};

}  // namespace certa
#pragma GCC visibility pop
