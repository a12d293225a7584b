// Turns the rows of a CSV file into an OptionBook.
#pragma once

#include <memory>

#include "certa/error.hpp"
#include "certa/pricing.hpp"
#include "io/table_reader.hpp"

namespace certa::cli {

struct BookPart {
  const io::CsvRows* rows;
  /// A row that has a problem is given values that `price` refuses.
  OptionBook book;
  /// Null for a good row. The message starts after the file and line: "column spot: ...".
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

  /// Valid until the next call. No rows means that the file has ended. Throws at a second header that differs from
  /// the first, since the rows below it would be read under the wrong names.
  BookPart next();

 private:
  bool has(int field) const;
  std::string_view cell(const io::CsvRows& rows, std::int64_t row, int field) const;
  [[noreturn]] void refuse_cell(int field, std::string_view text, std::string_view problem, std::string remedy,
                                ErrorCode code = ErrorCode::invalid_input) const;
  Contract read_contract(std::string_view text) const;
  OptionType read_type(std::string_view text) const;
  double read_number(std::string_view text, int field) const;
  Option read_option(const io::CsvRows& rows, std::int64_t row) const;
  Error explain(const Error& problem, std::int64_t row) const;

  std::string path_;
  bool implied_;
  /// Its columns are those of pricing::field, from contract on.
  io::TableReader table_;
  /// The file is split a part ahead, beside the conversion of the part before.
  io::CsvRows rows_;
  io::CsvRows rows_ahead_;
  std::vector<Option> options_;
  int threads_;
};

}  // namespace certa::cli
