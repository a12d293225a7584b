// Turns the rows of a CSV file into an OptionBook.
#pragma once

#include <memory>

#include "certa/error.hpp"
#include "certa/pricing.hpp"
#include "io/tables/table_reader.hpp"
#include "pricing/schema.hpp"

namespace certa::cli {

/// A file is read in parts, so that its length is not limited by memory.
struct BookPart {
  /// The cells as they are in the file.
  const io::CsvRows* rows;
  /// A row that has a problem is given values that `price` refuses.
  OptionBook book;
  /// One for each row, which is null if the row is good. A message lacks the file and line: "column spot: ...".
  std::vector<std::unique_ptr<Error>> problems;
};

class BookReader {
 public:
  /// `decimal_mark` is 0 unless the user stated it. If `implied`, the column quote is read in place of volatility.
  /// `pass_through` has the titles of columns that are not inputs, although they may resemble one.
  BookReader(const std::filesystem::path& path, char decimal_mark, int threads, bool implied,
             std::span<const std::string> pass_through = {});

  const io::CsvReader& csv() const { return table_.csv(); }
  const std::vector<std::string>& ignored_columns() const { return table_.unknown_columns(); }
  std::optional<std::string> skipped_titles() const { return table_.skipped_titles(); }
  bool has_dividend() const;

  /// The next part, which is valid until the next call. It has no rows if the file has ended. Throws at a second header
  /// that differs from the first, since the rows below it would be read under the wrong names.
  BookPart next();

 private:
  using Field = pricing::Field;

  bool has(Field field) const;
  std::string_view cell(std::int64_t row, Field field) const;
  [[noreturn]] void refuse_cell(Field field, std::string_view text, std::string_view problem, std::string remedy,
                                ErrorCode code = ErrorCode::invalid_input) const;
  Contract read_contract(std::string_view text) const;
  OptionType read_type(std::string_view text) const;
  double read_number(std::string_view text, Field field, bool may_be_blank) const;
  Option read_option(std::int64_t row) const;
  /// Improves the error of a row that may not be an option at all, such as a second header or a total.
  Error explain(const Error& problem, std::int64_t row) const;

  std::string path_;
  bool implied_;
  /// It has a column for each pricing::Field, in that order.
  io::TableReader table_;
  /// One thread splits the next part into cells while the others convert the current one.
  io::CsvRows rows_;
  io::CsvRows rows_ahead_;
  std::vector<Option> options_;
  int threads_;
};

}  // namespace certa::cli
