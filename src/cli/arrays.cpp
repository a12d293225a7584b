// The commands that map array files to an array file.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "certa/dense.hpp"
#include "certa/fft.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "core/worker.hpp"
#include "io/array_file.hpp"
#include "platform/system.hpp"

namespace certa::cli {
namespace {

/// Reads the named inputs, computes, and writes the output.
void run_on_files(const Arguments& arguments, Json& json, const std::vector<std::string>& names,
                  const std::function<Result(Context&, const std::vector<Array>&)>& compute) {
  const std::string output = arguments.text("--output", "-");
  io::require_array_extension(output);
  ProgressBar bar;
  Context context(arguments.context_options(bar));
  std::vector<std::string> notes;
  std::vector<Array> inputs;
  inputs.reserve(names.size());
  for (const std::string& name : names) {
    inputs.push_back(io::read_array(arguments.text(name), arguments.decimal_mark(), notes));
  }
  platform::catch_interrupts();
  auto [array, report] = compute(context, inputs);
  bar.clear();
  io::write_array(output, array);
  report.warnings.insert(report.warnings.begin(), notes.begin(), notes.end());
  json = to_json(report);
  json.update({{"shape", array.shape()}, {"dtype", name(array.dtype())}});
  fmt::print(stderr, "{}: {} {} in {:.3f} s\n", report.operation, name(array.dtype()), to_string(array.shape()),
             report.seconds);
  print_summary(report);
}

/// To the narrowest type that holds both, as NumPy does.
Array promoted(Context& context, const Array& array, DType other) {
  const auto is_double = [](DType dtype) { return dtype == DType::float64 || dtype == DType::complex128; };
  const bool wide = is_double(array.dtype()) || is_double(other);
  const DType real = wide ? DType::float64 : DType::float32;
  const DType dtype =
      core::is_complex(array.dtype()) || core::is_complex(other) ? (wide ? DType::complex128 : DType::complex64) : real;
  if (dtype == array.dtype()) {
    return array;
  }
  const Array from = array.to_host(context);
  Array to = Array::empty(dtype, array.shape());
  core::visit_floating(from.dtype(), [&]<class From>(From) {
    core::visit_floating(dtype, [&]<class To>(To) {
      std::transform(static_cast<const From*>(from.data()), static_cast<const From*>(from.data()) + from.size(),
                     static_cast<To*>(to.data()), [](From x) {
                       return math::narrow<To>(math::from_complex<math::Wide<To>>(math::to_complex(math::widen(x))));
                     });
    });
  });
  return to;
}

void run_matmul(const Arguments& arguments, Json& json) {
  run_on_files(arguments, json, {"A", "B"}, [&](Context& context, const std::vector<Array>& in) {
    return matmul(context, promoted(context, in[0], in[1].dtype()), promoted(context, in[1], in[0].dtype()),
                  {.allow_tf32 = arguments.has("--tf32")});
  });
}

/// The items of a comma-separated option, each as the whole of an option of that name.
std::vector<Arguments> items_of(const Arguments& arguments, const std::string& name) {
  std::vector<Arguments> items;
  std::istringstream list(arguments.text(name));
  for (std::string item; std::getline(list, item, ',');) {
    items.emplace_back(std::map<std::string, std::string>{{name, item}});
  }
  return items;
}

std::vector<int> axes_for(const Arguments& arguments, const Array& x) {
  std::vector<int> axes;
  if (arguments.text("--axes") == "all" || (!arguments.has("--axes") && arguments.has("--fourier-parameters"))) {
    for (int axis = 0; axis < std::ssize(x.shape()); ++axis) {
      axes.push_back(axis);
    }
  } else if (!arguments.has("--axes")) {
    // A text file has no other way to hold a vector.
    axes.push_back(x.shape().size() == 2 && x.shape()[1] == 1 && !arguments.text("X").ends_with(".npy") ? 0 : -1);
  } else {
    for (const Arguments& item : items_of(arguments, "--axes")) {
      axes.push_back(static_cast<int>(item.count("--axes", 0, -32, 31)));
    }
  }
  return axes;
}

void run_fft(const Arguments& arguments, Json& json) {
  FftOptions options{.norm = static_cast<FftNorm>(arguments.choice("--norm", {"backward", "ortho", "forward"})),
                     .length = arguments.count("--length", 0, 1, 1L << 31)};
  const bool inverse = arguments.has("--inverse");
  if (const std::string name = "--fourier-parameters"; arguments.has(name)) {
    const std::vector<Arguments> items = items_of(arguments, name);
    if (items.size() != 2 || arguments.has("--norm")) {
      throw Error(ErrorCode::invalid_argument, name + " takes two numbers, and excludes --norm",
                  "For Mathematica's default, pass --fourier-parameters 0,1.");
    }
    options.parameters = {items[0].real(name, 0),
                          static_cast<int>(items[1].count(name, 0, -1'000'000'000, 1'000'000'000))};
  }
  if (arguments.has("--length") && !(inverse && arguments.has("--real"))) {
    throw Error(ErrorCode::invalid_argument, "--length applies only to an inverse real transform",
                "Add --real --inverse, or leave it out.");
  }
  run_on_files(arguments, json, {"X"}, [&](Context& context, const std::vector<Array>& in) {
    options.axes = axes_for(arguments, in[0]);
    return (arguments.has("--real") ? (inverse ? irfft : rfft) : (inverse ? ifft : fft))(context, in[0], options);
  });
}

Parameter output_parameter() {
  return {"-o,--output", "FILE", "A .npy, .mtx or .csv file (default: CSV on standard output)"};
}

}  // namespace

Command matmul_command() {
  return {"matmul",
          "Multiply two matrices, or stacks of them, and check the product",
          "certa matmul a.npy b.csv -o c.npy",
          {{"A", "FILE", "A .npy, .mtx or .csv file"},
           {"B", "FILE", "Likewise"},
           output_parameter(),
           {"--tf32", "", "Let a GPU round float32 operands to TF32"},
           decimal_parameter()},
          run_matmul};
}

Command fft_command() {
  return {"fft",
          "Fourier transform an array, with NumPy's conventions, and check the result",
          "certa fft x.npy -o y.npy --axes all",
          {{"X", "FILE", "A .npy, .mtx or .csv file"},
           output_parameter(),
           {"--inverse", "", "The inverse transform"},
           {"--real", "", "Between a real array and half its spectrum, as rfft and irfft"},
           {"--axes", "LIST",
            "One to three axes, such as 0,1, or all (default: the last, or down a text file's single column)"},
           {"--norm", "NORM", "backward (default), ortho or forward"},
           {"--length", "N", "The real length, for --real --inverse (default: the even one)"},
           {"--fourier-parameters", "A,B",
            "Mathematica's convention, along all axes unless --axes is given; its default is 0,1"},
           decimal_parameter()},
          run_fft};
}

}  // namespace certa::cli
