// certa reduce, scan and sort.
#include "certa/primitives.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/array_files.hpp"
#include "math/any_array.hpp"

namespace certa::cli {
namespace {

Axis axis_for(const Arguments& arguments, Axis otherwise) {
  if (arguments.text("--axis") == "all") {
    return std::nullopt;
  }
  return arguments.has("--axis") ? static_cast<int>(arguments.count("--axis", 0, -32, 31)) : otherwise;
}

/// JSON has no NaN or infinity, so those are text.
Json json_of(double value) { return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)); }

Json json_of(const Array& scalar) {
  const math::AnyArray value{scalar.data(), scalar.dtype()};
  if (scalar.dtype() < DType::float32) {
    return value.load<std::int64_t>(0);
  }
  const auto z = value.load<math::Complex<double>>(0);
  return scalar.dtype() < DType::complex64 ? json_of(z.re) : Json{{"real", json_of(z.re)}, {"imag", json_of(z.im)}};
}

void run_reduce(const Arguments& arguments, Json& json) {
  constexpr std::array reductions{sum, product, min, max, argmin, argmax, norm};
  const auto reduction =
      reductions[arguments.choice("OPERATION", {"sum", "product", "min", "max", "argmin", "argmax", "norm"})];
  const Axis axis = axis_for(arguments, {});
  run_on_files(arguments, json, {"X"}, io::Integers::kept, [&](Context& context, const std::vector<io::ArrayFile>& in) {
    Result result = reduction(context, in[0].array, axis);
    if (result.array.shape().empty()) {
      json["value"] = json_of(result.array);
    }
    return result;
  });
}

void run_scan(const Arguments& arguments, Json& json) {
  const auto operation = static_cast<Scan>(arguments.choice("OPERATION", {"sum", "product", "min", "max"}));
  const ScanOptions options{axis_for(arguments, {}), arguments.has("--exclusive")};
  run_on_files(arguments, json, {"X"}, io::Integers::kept, [&](Context& context, const std::vector<io::ArrayFile>& in) {
    return scan(context, operation, in[0].array, options);
  });
}

void run_sort(const Arguments& arguments, Json& json) {
  run_on_files(arguments, json, {"X"}, io::Integers::kept, [&](Context& context, const std::vector<io::ArrayFile>& in) {
    const SortOptions options{axis_for(arguments, last_axis(in[0])), arguments.has("--descending")};
    return (arguments.has("--argsort") ? argsort : sort)(context, in[0].array, options);
  });
}

std::vector<Parameter> with_array(std::vector<Parameter> own, const std::string& default_axis) {
  own.insert(
      own.end(),
      {input_parameter("X"), output_parameter(), {"--axis", "N", "An axis, or all (default: " + default_axis + ")"}});
  return with_text_options(std::move(own));
}

}  // namespace

Command reduce_command() {
  return {"reduce", "Reduce an array to a number, or along an axis, and check the result", "certa reduce sum x.npy",
          with_array({{"OPERATION", "NAME", "sum, product, min, max, argmin, argmax or norm. Positions count from 0"}},
                     "all"),
          run_reduce};
}

Command scan_command() {
  return {"scan", "Running totals of an array, checked", "certa scan sum x.npy -o y.npy",
          with_array({{"OPERATION", "NAME", "sum, product, min or max"},
                      {"--exclusive", "", "Leave each element out of its own total"}},
                     "all, row by row"),
          run_scan};
}

Command sort_command() {
  return {"sort", "Sort an array, with NaN last, and check the result", "certa sort x.npy -o y.npy",
          with_array({{"--argsort", "", "Write the positions, from 0, in place of the values"},
                      {"--descending", "", "The largest first"}},
                     "the last, or down a text file's single column"),
          run_sort};
}

}  // namespace certa::cli
