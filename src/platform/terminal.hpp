// Tells whether an output is a terminal.
#pragma once

#include <filesystem>

namespace certa::platform {

/// Whether what is written to `path` appears on a terminal. "-" is standard output.
bool is_terminal(const std::filesystem::path& path);
bool stderr_is_terminal();

}  // namespace certa::platform
