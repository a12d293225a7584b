// The commands for dense products and transforms.
#include "runtime/arrays.hpp"

#include "arrays/integers/integer_product.hpp"
#include "certa/dense.hpp"
#include "certa/fft.hpp"
#include "cli/array_files.hpp"

namespace certa::cli {
namespace {

void run_matmul(const Arguments& arguments, Json& json) {
  run_on_files(
      arguments, json, {"A", "B"}, io::Integers::kept, [&](Context& context, const std::vector<io::ArrayFile>& in) {
        const DType dtype = arrays::integers::product_type(in[0].array.dtype(), in[1].array.dtype());
        return matmul(context, runtime::converted(context, in[0].array, dtype),
                      runtime::converted(context, in[1].array, dtype), {.allow_tf32 = arguments.has("--tf32")});
      });
}

std::vector<int> axes_for(const Arguments& arguments, const io::ArrayFile& x) {
  std::vector<int> axes;
  if (arguments.text("--axes") == "all" || (!arguments.has("--axes") && arguments.has("--fourier-parameters"))) {
    for (int axis = 0; axis < std::ssize(x.array.shape()); ++axis) {
      axes.push_back(axis);
    }
  } else if (!arguments.has("--axes")) {
    axes.push_back(last_axis(x));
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
  run_on_files(arguments, json, {"X"}, io::Integers::as_float64,
               [&](Context& context, const std::vector<io::ArrayFile>& in) {
                 options.axes = axes_for(arguments, in[0]);
                 return (arguments.has("--real") ? (inverse ? irfft : rfft) : (inverse ? ifft : fft))(
                     context, in[0].array, options);
               });
}

}  // namespace

Command matmul_command() {
  return {"matmul", "Multiply two matrices, or stacks of them, and check the product",
          "certa matmul a.npy b.csv -o c.npy",
          with_text_options({input_parameter("A"),
                             {"B", "FILE", "Likewise"},
                             output_parameter(),
                             {"--tf32", "", "Let a GPU round float32 operands to TF32"}}),
          run_matmul};
}

Command fft_command() {
  return {"fft", "Fourier transform an array, with NumPy's conventions, and check the result",
          "certa fft x.npy -o y.npy --axes all",
          with_text_options(
              {input_parameter("X"),
               output_parameter(),
               {"--inverse", "", "The inverse transform"},
               {"--real", "", "Between a real array and half its spectrum, as rfft and irfft"},
               {"--axes", "LIST",
                "One to three axes, such as 0,1, or all (default: the last, or down a text file's single column)"},
               {"--norm", "NORM", "backward (default), ortho or forward"},
               {"--length", "N", "The real length, for --real --inverse (default: the even one)"},
               {"--fourier-parameters", "A,B",
                "Mathematica's convention, along all axes unless --axes is given; its default is 0,1"}}),
          run_fft};
}

}  // namespace certa::cli
