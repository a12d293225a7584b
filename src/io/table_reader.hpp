// A CSV table whose columns are found by name.
#pragma once

#include "io/csv_reader.hpp"
#include "io/number.hpp"

namespace certa::io {

struct Column {
  /// Rates may have a percent sign, and amounts a currency sign.
  enum Kind { text, rate, amount, plain };
  std::string_view name;
  Kind kind;
  bool is_required = false;
  /// If the header has it, no row may end before it.
  bool needs_cell = is_required;
};

struct TableOptions {
  /// 0 unless the user stated it.
  char decimal_mark = 0;
  /// For a header that lacks a required column.
  std::string_view remedy;
  bool unknown_columns_need_cells = false;
  /// If the file is in memory.
  std::optional<std::string_view> contents{};
};

/// What is wrong with a row or a cell. The caller knows how to name the place.
struct Problem {
  std::string text;
  std::string remedy;
};

/// Columns are given by their position in the list that it is made with. `read` may run beside the const methods.
class TableReader {
 public:
  TableReader(const std::filesystem::path& path, std::vector<Column> columns, const TableOptions& options);

  const CsvReader& csv() const { return csv_; }
  const Column& column(int column) const { return columns_[column]; }
  bool has(int column) const { return places_[column] != absent; }
  const std::vector<std::string>& unknown_columns() const { return unknown_; }

  /// As CsvReader's.
  void read(CsvRows& rows) { csv_.read(rows); }
  /// Call it before `number` is used on these rows.
  void learn_decimal_mark(const CsvRows& rows);

  /// Empty if the header lacks the column.
  std::string_view cell(const CsvRows& rows, std::int64_t row, int column) const {
    return rows.cell(row, places_[column]);
  }
  Number number(std::string_view text) const { return parse_number(text, style_); }

  /// A row of the wrong width may have its cells under the wrong names.
  std::optional<Problem> width_problem(const CsvRows& rows, std::int64_t row) const;
  /// Its text follows the cell's.
  std::optional<Problem> number_problem(const Number& number, int column) const;

 private:
  static constexpr std::size_t absent = CsvReader::most_columns;

  void locate_columns(const std::filesystem::path& path, const TableOptions& options);

  std::vector<Column> columns_;
  CsvReader csv_;
  DecimalStyle style_;
  std::vector<std::size_t> places_;
  std::vector<std::string> unknown_;
  std::size_t least_width_ = 0;
};

/// For a message: the first few, in quotes.
std::string quoted_titles(std::span<const std::string> titles);

}  // namespace certa::io
