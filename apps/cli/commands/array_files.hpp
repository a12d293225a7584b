// What the commands on array files share.
#pragma once

#include "certa/result.hpp"
#include "cli/command.hpp"
#include "io/array_files/array_file.hpp"

namespace certa::cli {

/// Runs a command on array files. It reads the files that the positional arguments `names` give, passes them to
/// `compute` in that order, writes the result to --output or to standard output, and prints the summary.
void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names, io::Integers integers,
                  const std::function<Result(Context&, const std::vector<io::ArrayFile>&)>& compute);

/// Reads the positional argument `name` from `input`, and tells its shape and layout on standard error and in `json`.
io::ArrayFile read_input(const Arguments& arguments, Json& json, const std::string& name, io::InputStream& input,
                         io::Integers integers);

/// Splits an option such as `--axes 0,1` into `--axes 0` and `--axes 1`, so that each item converts like any argument.
std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name);

/// The axis to work along by default. It is the last, -1, except for a single column of text: such a file has no other
/// way to hold a vector, so its axis is 0.
int last_axis(const io::ArrayFile& x);

Parameter input_parameter(const std::string& name);
Parameter output_parameter();
/// A command's own parameters, and then those that say how to read text.
std::vector<Parameter> with_text_options(std::vector<Parameter> own);

}  // namespace certa::cli
