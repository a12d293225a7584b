#include "base/failed_check.hpp"

#include <fmt/core.h>

namespace certa::base {

Error failed_check(std::string_view operation, Device device, std::string_view finding) {
  return {
      ErrorCode::check_failed, fmt::format("{} on {}: {}", operation, to_string(device), finding),
      "The result was discarded. Run `certa doctor`, and `certa mersenne --stress 600` to see whether the device is "
      "unstable. If it is sound, please report this with the input."};
}

}  // namespace certa::base
