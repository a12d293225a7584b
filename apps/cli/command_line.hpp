// Parses the command line with CLI11, from the commands' declarations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace certa::cli {

struct Invocation {
  const Command* command;
  Arguments arguments;
};

/// `words` are those after the program's name. It returns nothing if they ask for the help or the version, which it
/// prints. It throws invalid_argument for a mistake, and suggests the name that a mistyped word resembles.
std::optional<Invocation> parse_command_line(const std::vector<Command>& commands,
                                             const std::vector<std::string>& words);

}  // namespace certa::cli
