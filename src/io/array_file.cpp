#include "io/array_file.hpp"

#include <fmt/format.h>

#include "io/array_formats.hpp"
#include "io/foreign_formats.hpp"
#include "io/matrix_market.hpp"
#include "io/number.hpp"
#include "io/text.hpp"
#include "math/any_array.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path) { return keyword(path.extension().string()); }

/// Whether the first row is 0, 1, 2, ... above rows with fractions. Written so, it would look like pandas' header.
template <class T>
bool resembles_numbered_header(std::span<const T> values, std::int64_t columns) {
  for (std::int64_t column = 0; column < std::min(columns, std::ssize(values)); ++column) {
    if (values[column] != static_cast<T>(column)) {
      return false;
    }
  }
  return std::ranges::any_of(values, [](T value) { return value > std::floor(value); });
}

/// Delimited text goes row by row, with complex numbers as NumPy reads them. Matrix Market goes column by column.
void write_text(AtomicFile& file, const Array& array, std::string_view extension) {
  const bool is_csv = extension != ".mtx";
  const char delimiter = extension == ".tsv" ? '\t' : extension == ".txt" ? ' ' : ',';
  const std::int64_t rows = array.shape().empty() ? 1 : array.shape()[0];
  const std::int64_t columns = array.shape().size() == 2 ? array.shape()[1] : 1;
  std::string text;
  if (!is_csv) {
    text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                       runtime::is_complex(array.dtype())   ? "complex"
                       : runtime::is_integer(array.dtype()) ? "integer"
                                                            : "real",
                       rows, columns);
  }
  // Between tabs, 1.125 could be grouped thousands. One number written as 1.1250 shows that the point is decimal.
  bool shows_decimal_mark = delimiter != '\t';
  math::visit_numeric(array.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const std::size_t cell_start = text.size();
      const T value = math::canonical(static_cast<const T*>(array.data())[is_csv ? i : i % rows * columns + i / rows]);
      if constexpr (std::is_arithmetic_v<T>) {
        fmt::format_to(std::back_inserter(text), "{}", value);
      } else {
        fmt::format_to(std::back_inserter(text), fmt::runtime(is_csv ? "({}{:+}j)" : "{} {}"), value.re, value.im);
      }
      if constexpr (std::is_floating_point_v<T>) {
        if (i == 0 && is_csv && resembles_numbered_header(array.values<const T>(), columns)) {
          text += ".0";
        }
        if (!shows_decimal_mark && text.find('.', cell_start) != std::string::npos) {
          shows_decimal_mark = true;
          const Number read_back = parse_number(std::string_view(text).substr(cell_start), {.delimiter = delimiter});
          text += read_back.fault == Number::Fault::ambiguous ? "0" : "";
        }
      }
      text += is_csv && (i + 1) % columns != 0 ? delimiter : '\n';
      if (text.size() > 1 << 20) {
        file.write(text);
        text.clear();
      }
    }
  });
  file.write(text);
}

Array read_dense_market(InputStream& input, Integers integers) {
  const MarketMatrix matrix = read_matrix_market(input, {.must_be_dense = true});
  if (!matrix.is_integer || integers != Integers::kept) {
    return matrix.values;
  }
  Array whole = Array::empty(DType::int64, matrix.shape);
  std::ranges::copy(matrix.values.values<double>(), runtime::elements<std::int64_t>(whole));
  return whole;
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
    case ArrayFormat::npy: return {read_npy(input, integers), std::string("NumPy"), false};
    case ArrayFormat::matrix_market: return {read_dense_market(input, integers), std::string("Matrix Market")};
    case ArrayFormat::octave: return read_octave_text(input, integers);
    case ArrayFormat::labview: return read_labview_measurement(input, integers);
    case ArrayFormat::delimited: break;
  }
  return read_csv_array(input, integers, options);
}

void require_output_format(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 5> known{".npy", ".mtx", ".csv", ".tsv", ".txt"};
  const std::string extension = extension_of(path);
  const bool is_stream = path == "-" || (extension.empty() && path.string().starts_with("/dev/"));
  if (!is_stream && std::ranges::find(known, extension) == known.end()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("the format of {} is not known from its name", path.string()),
                "End the name in .npy, .mtx, .csv, .tsv or .txt.");
  }
}

void write_array(const std::filesystem::path& path, const Array& array) {
  require_output_format(path);
  const std::string extension = extension_of(path);
  if (extension != ".npy" && array.shape().size() > 2) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{} cannot hold an array of shape {}", path.string(), to_string(array.shape())),
                "Write it to a .npy file.");
  }
  AtomicFile file(path);
  extension == ".npy" ? write_npy(file, array) : write_text(file, array, extension);
  file.commit();
}

}  // namespace certa::io
