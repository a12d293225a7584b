// What the commands on array files share.
#pragma once

#include "certa/result.hpp"
#include "cli/command.hpp"

namespace certa::cli {

/// Reads the named inputs, computes, and writes the output.
void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names,
                  const std::function<Result(Context&, const std::vector<Array>&)>& compute);

/// The items of a comma-separated option, each as the whole of an option of that name.
std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name);

Parameter output_parameter();

}  // namespace certa::cli
