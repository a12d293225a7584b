// The 64-bit side of certa32.dll. See protocol.hpp.
#pragma once

#include <string>

namespace certa::bridge {

/// Serves the client that writes to `pipe` until it ends, and then ends this process.
[[noreturn]] void serve(void* pipe, const std::string& argument);

}  // namespace certa::bridge
