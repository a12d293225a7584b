// Writes an array of at most two dimensions as text. Each number has the fewest digits that read back as the same bits.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/array_files/array_formats.hpp"
#include "io/matrix_market/market_lines.hpp"
#include "io/text/number.hpp"
#include "math/any_array.hpp"

namespace certa::io {
namespace {

/// A vector is written as one column, and a scalar as one cell.
struct MatrixExtent {
  std::int64_t rows;
  std::int64_t columns;
};

MatrixExtent extent_of(const Array& array) {
  const Shape& shape = array.shape();
  return {.rows = shape.empty() ? 1 : shape[0], .columns = shape.size() == 2 ? shape[1] : 1};
}

void flush_if_full(AtomicFile& file, std::string& text) {
  constexpr std::size_t buffer_bytes = 1 << 20;
  if (text.size() > buffer_bytes) {
    file.write(text);
    text.clear();
  }
}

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

template <class T>
void write_rows(AtomicFile& file, const Array& array, char delimiter) {
  const std::int64_t columns = extent_of(array).columns;
  const std::span<const T> values(static_cast<const T*>(array.data()), array.size());
  // Between tabs, 1.125 could be grouped thousands. One number written as 1.1250 shows that the point is decimal.
  [[maybe_unused]] bool has_shown_decimal_mark = delimiter != '\t';
  std::string text;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::size_t cell_start = text.size();
    const T value = math::canonical(values[i]);
    if constexpr (std::is_arithmetic_v<T>) {
      fmt::format_to(std::back_inserter(text), "{}", value);
    } else {
      fmt::format_to(std::back_inserter(text), "({}{:+}j)", value.re, value.im);
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (i == 0 && resembles_numbered_header(values, columns)) {
        text += ".0";
      }
      if (!has_shown_decimal_mark && text.find('.', cell_start) != std::string::npos) {
        has_shown_decimal_mark = true;
        const Number read_back = parse_number(std::string_view(text).substr(cell_start), {.delimiter = delimiter});
        text += read_back.fault == Number::Fault::ambiguous ? "0" : "";
      }
    }
    text += (i + 1) % columns == 0 ? '\n' : delimiter;
    flush_if_full(file, text);
  }
  file.write(text);
}

template <class T>
void write_market_columns(AtomicFile& file, const Array& array) {
  const auto [rows, columns] = extent_of(array);
  const auto* const values = static_cast<const T*>(array.data());
  std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                 base::name_of(market_field_of(array.dtype())), rows, columns);
  for (std::int64_t column = 0; column < columns && rows > 0; ++column) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const T value = math::canonical(values[row * columns + column]);
      if constexpr (std::is_arithmetic_v<T>) {
        fmt::format_to(std::back_inserter(text), "{}\n", value);
      } else {
        fmt::format_to(std::back_inserter(text), "{} {}\n", value.re, value.im);
      }
      flush_if_full(file, text);
    }
  }
  file.write(text);
}

}  // namespace

void write_delimited(AtomicFile& file, const Array& array, char delimiter) {
  math::visit_numeric(array.dtype(), [&]<class T>(T) { write_rows<T>(file, array, delimiter); });
}

void write_market_array(AtomicFile& file, const Array& array) {
  math::visit_numeric(array.dtype(), [&]<class T>(T) { write_market_columns<T>(file, array); });
}

}  // namespace certa::io
