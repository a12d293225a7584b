// What the commands on array files share.
#pragma once

#include "certa/result.hpp"
#include "cli/command.hpp"
#include "io/array_file.hpp"

namespace certa::cli {

/// Reads the named inputs, computes, and writes the output.
void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names, io::Integers integers,
                  const std::function<Result(Context&, const std::vector<io::ArrayFile>&)>& compute);

/// Reads the positional argument `name` from `input`, and tells its shape and layout on standard error and in `json`.
io::ArrayFile read_input(const Arguments& arguments, Json& json, const std::string& name, io::InputStream& input,
                         io::Integers integers);

/// The items of a comma-separated option, each as the whole of an option of that name.
std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name);

/// -1, or 0 for a single column of text, as such a file has no other way to hold a vector.
int last_axis(const io::ArrayFile& x);

Parameter input_parameter(const std::string& name);
Parameter output_parameter();
/// A command's own parameters, and then those that say how to read text.
std::vector<Parameter> with_text_options(std::vector<Parameter> own);

}  // namespace certa::cli
