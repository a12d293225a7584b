#pragma once

#include <string_view>

#include "certa/device.hpp"
#include "certa/error.hpp"

namespace certa::base {

/// The error for a result that failed its check. runtime::run_checked retries an attempt that throws it.
Error failed_check(std::string_view operation, Device device, std::string_view finding);

}  // namespace certa::base
