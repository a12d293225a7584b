// The `certa` program, apart from each system's entry point.
#pragma once

#include <string>
#include <vector>

namespace certa::cli {

/// Runs the command line, whose words are UTF-8 and leave out the program's name. Returns the exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace certa::cli
