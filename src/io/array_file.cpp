#include "io/array_file.hpp"

#include <fmt/format.h>

#include "core/worker.hpp"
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
                       core::is_complex(array.dtype()) ? "complex" : "real", rows, columns);
  }
  core::visit_floating(array.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const T value = static_cast<const T*>(array.data())[is_csv ? i : i % rows * columns + i / rows];
      if constexpr (std::is_floating_point_v<T>) {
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

Array read_array(const std::filesystem::path& path, char decimal_mark, std::vector<std::string>& notes) {
  require_array_extension(path);
  if (extension_of(path) == ".npy") {
    return read_npy(path);
  }
  return extension_of(path) == ".mtx" ? read_matrix_market(path, {.must_be_dense = true}).values : read_csv_array(path, decimal_mark, notes);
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

Array matrix_from(const std::vector<std::complex<double>>& values, Shape shape, bool is_complex) {
  Array array = Array::empty(is_complex ? DType::complex128 : DType::float64, std::move(shape));
  if (is_complex) {
    std::copy(values.begin(), values.end(), array.values<std::complex<double>>().begin());
  } else {
    std::transform(values.begin(), values.end(), array.values<double>().begin(),
                   [](std::complex<double> z) { return z.real(); });
  }
  return array;
}

}  // namespace certa::io
