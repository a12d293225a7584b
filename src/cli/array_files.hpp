// What the commands on array files share.
#pragma once

#include "certa/result.hpp"
#include "cli/command.hpp"
#include "io/array_file.hpp"

namespace certa::cli {

/// Reads the named inputs, computes, and writes the output.
void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names, io::Integers integers,
                  const std::function<Result(Context&, const std::vector<Array>&)>& compute);

/// The items of a comma-separated option, each as the whole of an option of that name.
std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name);

/// -1, or 0 for a single column of text, as such a file has no other way to hold a vector.
int last_axis(const std::string& path, const Array& x);

Parameter output_parameter();

}  // namespace certa::cli
