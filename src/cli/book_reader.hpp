// Turns the rows of a CSV file into an OptionBook.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "certa/error.hpp"
#include "certa/pricing.hpp"
#include "io/csv_reader.hpp"
#include "io/number.hpp"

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
  BookReader(const std::filesystem::path& path, char decimal_mark, int threads, bool implied);

  const io::CsvReader& csv() const { return csv_; }
  const std::vector<std::string>& ignored_columns() const { return ignored_; }
  bool has_dividend() const;

  /// Valid until the next call. No rows means that the file has ended.
  BookPart next();

 private:
  void locate_columns(const std::filesystem::path& path);
  std::string_view cell(const io::CsvRows& rows, std::int64_t row, int field) const;
  void check_width(const io::CsvRows& rows, std::int64_t row) const;
  const std::optional<std::size_t>& position(int field) const;
  [[noreturn]] void refuse_cell(int field, std::string_view text, std::string_view problem, std::string remedy,
                                ErrorCode code = ErrorCode::invalid_input) const;
  Contract read_contract(std::string_view text) const;
  OptionType read_type(std::string_view text) const;
  double read_number(std::string_view text, int field) const;
  Option read_option(const io::CsvRows& rows, std::int64_t row) const;

  bool implied_;
  /// Those of pricing::field, from contract on.
  std::vector<std::string_view> names_;
  io::CsvReader csv_;
  /// The file is split a part ahead, beside the conversion of the part before.
  io::CsvRows rows_;
  io::CsvRows rows_ahead_;
  io::DecimalStyle style_;
  int threads_;
  /// The position in the file of each known column.
  std::vector<std::optional<std::size_t>> positions_;
  std::vector<std::string> ignored_;
  std::size_t least_width_ = 0;
};

}  // namespace certa::cli
