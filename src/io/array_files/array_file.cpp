// Tells an input's format from its first bytes, and an output's from its extension, and calls that format's reader or
// writer.
#include "io/array_files/array_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/array_files/array_formats.hpp"
#include "io/array_files/foreign_formats.hpp"
#include "io/matrix_market/matrix_market.hpp"
#include "io/text/text.hpp"
#include "platform/output.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

/// The extension is in lower case, and has its dot.
std::string extension_of(const std::filesystem::path& path) { return keyword(path.extension().string()); }

Array read_dense_market(InputStream& input, Integers integers) {
  const MarketMatrix matrix = read_matrix_market(input, {.must_be_dense = true});
  if (!matrix.is_integer || integers != Integers::kept) {
    return matrix.values;
  }
  Array as_integers = Array::empty(DType::int64, matrix.shape);
  std::ranges::copy(matrix.values.values<double>(), runtime::elements<std::int64_t>(as_integers));
  return as_integers;
}

}  // namespace

ArrayFormat format_of(const InputStream& input) {
  const std::string_view start = input.start();
  if (start.starts_with(npy_signature)) {
    return ArrayFormat::npy;
  }
  const std::string first_words = keyword(trimmed(start).substr(0, 32));
  if (first_words.starts_with("%%matrixmarket") || first_words.starts_with("%matrixmarket")) {
    return ArrayFormat::matrix_market;
  }
  if (first_words.starts_with("labview_measurement") && start.find("Writer_Version") != std::string_view::npos) {
    return ArrayFormat::labview;
  }
  if (first_words.starts_with('#') && start.find("# name: ") != std::string_view::npos &&
      start.find("# type: ") != std::string_view::npos) {
    return ArrayFormat::octave;
  }
  refuse_if_foreign(input.path(), start);
  // A file with one of these names but without its signature gets that format's error.
  const std::string extension = extension_of(extension_of(input.path()) == ".gz" ? input.path().stem() : input.path());
  if (extension == ".npy" || extension == ".npz") {
    return ArrayFormat::npy;
  }
  return extension == ".mtx" ? ArrayFormat::matrix_market : ArrayFormat::delimited;
}

ArrayFile read_array(InputStream& input, Integers integers, const TextOptions& options) {
  switch (format_of(input)) {
    case ArrayFormat::npy:
      return {.array = read_npy(input, integers), .layout = std::string("NumPy"), .is_text = false};
    case ArrayFormat::matrix_market:
      return {.array = read_dense_market(input, integers), .layout = std::string("Matrix Market")};
    case ArrayFormat::octave: return read_octave_text(input, integers);
    case ArrayFormat::labview: return read_labview_measurement(input, integers);
    case ArrayFormat::delimited: break;
  }
  return read_csv_array(input, integers, options);
}

void require_output_format(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 5> known{".npy", ".mtx", ".csv", ".tsv", ".txt"};
  const std::string extension = extension_of(path);
  const bool is_stream = path == "-" || (extension.empty() && platform::names_a_device(path));
  if (!is_stream && std::ranges::find(known, extension) == known.end()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("the format of {} is not known from its name", path.string()),
                "End the name in .npy, .mtx, .csv, .tsv or .txt.");
  }
}

void write_array(const std::filesystem::path& path, const Array& array) {
  require_output_format(path);
  const std::string extension = extension_of(path);
  if (extension != ".npy" && array.shape().size() > 2) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("text output holds at most two dimensions, but the result has shape {}", to_string(array.shape())),
        "Pass -o FILE.npy.");
  }
  AtomicFile file(path);
  if (extension == ".npy") {
    write_npy(file, array);
  } else if (extension == ".mtx") {
    write_market_array(file, array);
  } else if (extension == ".tsv") {
    write_delimited(file, array, '\t');
  } else if (extension == ".txt") {
    write_delimited(file, array, ' ');
  } else {
    write_delimited(file, array, ',');
  }
  file.commit();
}

}  // namespace certa::io
