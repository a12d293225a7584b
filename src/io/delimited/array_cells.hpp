// What a cell of a text array holds, and the array that the cells make.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "io/array_files/array_file.hpp"
#include "io/delimited/text_records.hpp"
#include "io/text/number.hpp"

namespace certa::io {

struct CellValue {
  enum class Kind { real, complex, boolean, missing, ambiguous, out_of_range, text };

  Kind kind;
  std::complex<double> value{};

  /// It is also true for a number that cannot be converted, as it is ambiguous or out of range.
  bool is_number() const { return kind != Kind::missing && kind != Kind::text; }
};

/// Reads what `parse_number` does, except that a plain space never groups thousands. It also reads complex numbers
/// ((1+2j), 1+2i, -i), TRUE and FALSE, and missing values: an empty cell, NA, #N/A and the like.
CellValue parse_cell(std::string_view text, const DecimalStyle& style);

/// Collects elements in order. The array is complex if any of them is, and int64 if they are all written as integers
/// and integers are kept.
class ArrayBuilder {
 public:
  /// `records` names the file in messages.
  ArrayBuilder(const RecordReader& records, Integers integers, const DecimalStyle& style);

  /// A missing value becomes NaN. Returns false for text, as only the caller knows the remedy, and throws for a number
  /// that is ambiguous or out of range.
  [[nodiscard]] bool append(std::string_view text, std::int64_t line, std::size_t column);
  void append_missing(std::int64_t line, std::size_t column);
  void append_complex(std::complex<double> value);

  std::int64_t size() const { return std::ssize(real_parts_); }

  /// Makes a row-major array, whose shape must hold `size()` elements. Missing values get a warning.
  ArrayFile finish(const Shape& shape, std::string layout);

 private:
  void append_real(double value, std::string_view text);
  void follow_decimal_mark(std::string_view text, std::int64_t line, std::size_t column);

  const RecordReader& records_;
  bool keeps_integers_;
  DecimalStyle style_;
  bool point_is_decimal_;
  std::vector<double> real_parts_;
  /// This vector ends at the last complex element, and so is empty for a real array.
  std::vector<double> imaginary_parts_;
  bool all_are_integers_ = true;
  /// The positions and values of integers that a double would round.
  std::vector<std::pair<std::int64_t, std::int64_t>> long_integers_;
  std::int64_t missing_ = 0;
  std::string first_missing_;
};

}  // namespace certa::io
