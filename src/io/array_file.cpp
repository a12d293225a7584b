#include "io/array_file.hpp"

#include <fmt/format.h>

#include "core/any_array.hpp"
#include "core/arrays.hpp"
#include "io/matrix_market.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

/// CSV goes row by row, with complex numbers as NumPy reads them. Matrix Market goes column by column.
void write_text(AtomicFile& file, const Array& array, bool is_csv) {
  const std::int64_t rows = array.shape().empty() ? 1 : array.shape()[0];
  const std::int64_t columns = array.shape().size() == 2 ? array.shape()[1] : 1;
  std::string text;
  if (!is_csv) {
    text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                       core::is_complex(array.dtype())   ? "complex"
                       : core::is_integer(array.dtype()) ? "integer"
                                                         : "real",
                       rows, columns);
  }
  core::visit_numeric(array.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const T value = math::canonical(static_cast<const T*>(array.data())[is_csv ? i : i % rows * columns + i / rows]);
      if constexpr (std::is_arithmetic_v<T>) {
        fmt::format_to(std::back_inserter(text), "{}", value);
      } else {
        fmt::format_to(std::back_inserter(text), fmt::runtime(is_csv ? "({}{:+}j)" : "{} {}"), value.re, value.im);
      }
      text += is_csv && (i + 1) % columns != 0 ? ',' : '\n';
      if (text.size() > 1 << 20) {
        file.write(text);
        text.clear();
      }
    }
  });
  file.write(text);
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) { return keyword(path.extension().string()); }

void require_array_extension(const std::filesystem::path& path) {
  if (const std::string extension = extension_of(path);
      extension != ".npy" && extension != ".mtx" && extension != ".csv" && path != "-") {
    throw Error(ErrorCode::invalid_argument, fmt::format("the format of {} is not known from its name", path.string()),
                "End the name in .npy, .mtx or .csv.");
  }
}

Array read_array(const std::filesystem::path& path, char decimal_mark, Integers integers,
                 std::vector<std::string>& notes) {
  require_array_extension(path);
  if (extension_of(path) != ".mtx") {
    return extension_of(path) == ".npy" ? read_npy(path, integers)
                                        : read_csv_array(path, decimal_mark, integers, notes);
  }
  const MarketMatrix matrix = read_matrix_market(path, {.must_be_dense = true});
  if (!matrix.is_integer || integers != Integers::kept) {
    return matrix.values;
  }
  Array whole = Array::empty(DType::int64, matrix.shape);
  std::ranges::copy(matrix.values.values<double>(), core::elements<std::int64_t>(whole));
  return whole;
}

void write_array(const std::filesystem::path& path, const Array& array) {
  require_array_extension(path);
  const std::string extension = extension_of(path);
  if (extension != ".npy" && array.shape().size() > 2) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{} cannot hold an array of shape {}", path.string(), to_string(array.shape())),
                "Write it to a .npy file.");
  }
  AtomicFile file(path);
  extension == ".npy" ? write_npy(file, array) : write_text(file, array, extension != ".mtx");
  file.commit();
}

}  // namespace certa::io
