#include "cli/array_files.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "io/array_file.hpp"
#include "platform/system.hpp"

namespace certa::cli {

void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names, io::Integers integers,
                  const std::function<Result(Context&, const std::vector<Array>&)>& compute) {
  const std::string output = arguments.text("--output", "-");
  io::require_array_extension(output);
  ProgressBar bar;
  Context context(arguments.context_options(bar));
  std::vector<std::string> notes;
  std::vector<Array> inputs;
  inputs.reserve(names.size());
  for (const std::string& name : names) {
    inputs.push_back(io::read_array(arguments.text(name), arguments.decimal_mark(), integers, notes));
  }
  platform::catch_interrupts();
  auto [array, report] = compute(context, inputs);
  bar.clear();
  io::write_array(output, array);
  report.warnings.insert(report.warnings.begin(), notes.begin(), notes.end());
  json.update(to_json(report));
  json.update({{"shape", array.shape()}, {"dtype", name(array.dtype())}});
  fmt::print(stderr, "{}: {} {} in {:.3f} s\n", report.operation, name(array.dtype()), to_string(array.shape()),
             report.seconds);
  print_summary(report);
}

std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name) {
  std::vector<Arguments> items;
  std::istringstream list(arguments.text(name));
  for (std::string item; std::getline(list, item, ',');) {
    items.emplace_back(std::map<std::string, std::string>{{name, item}});
  }
  return items;
}

int last_axis(const std::string& path, const Array& x) {
  return x.shape().size() == 2 && x.shape()[1] == 1 && io::extension_of(path) != ".npy" ? 0 : -1;
}

Parameter output_parameter() {
  return {"-o,--output", "FILE", "A .npy, .mtx or .csv file (default: CSV on standard output)"};
}

}  // namespace certa::cli
