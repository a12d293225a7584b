// Samples the first rows of delimited text, and infers their delimiter and headings. Each candidate delimiter is scored
// by the rows that it makes numeric. Commas are then examined again, as they may be decimal marks or group thousands.
#include "io/delimited/text_sample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

using Kind = CellValue::Kind;
constexpr std::string_view digits = "0123456789";

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Guesses from a character's first byte in UTF-8. Common symbols, dashes and full-width digits start with C2, E2 and
/// EF, and any other character beyond ASCII is taken for a letter.
bool starts_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return is_ascii_letter(c) || (byte > 0xc2 && byte != 0xe2 && byte != 0xef);
}

/// As in 2026-03-16, 16.03.2026, 3/16/26, 16-Mar-26, 12:30, 2026-03 and 2026Q1.
bool is_date_or_time(std::string_view text) {
  const std::size_t first_run = text.find_first_not_of(digits);
  if (first_run == 0 || first_run > 4 || first_run + 1 == text.size()) {
    return false;
  }
  const char mark = text[first_run];
  const bool repeats = text.find(mark, first_run + 1) != std::string_view::npos;
  return mark == ':' || (first_run == 4 && (mark == '-' || mark == 'Q')) ||
         (repeats && (mark == '-' || mark == '/' || (mark == '.' && first_run <= 2 && text.size() >= 8)));
}

/// Excel takes the delimiter from a first line such as `sep=;`. A spreadsheet that saved the file again may have quoted
/// that line, or padded it with empty cells.
std::optional<char> delimiter_declared_by(std::string_view line) {
  constexpr std::string_view tag = "sep=";
  line.remove_prefix(line.starts_with('"') ? 1 : 0);
  if (line.size() <= tag.size() || keyword(line.substr(0, tag.size())) != tag ||
      line.find_first_not_of("\",; \t", tag.size() + 1) != std::string_view::npos) {
    return std::nullopt;
  }
  return line[tag.size()];
}

/// A heading is a title or a row of column names.
bool is_heading(const SampleRow& row) {
  if (row.has_number() || !row.has_text()) {
    return false;
  }
  bool all_are_names = true;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const bool holds_name = row.values[column].kind == Kind::text && is_name(row.cells[column].text);
    // A row of data has no name after its label.
    if (holds_name && column > 0) {
      return true;
    }
    all_are_names = all_are_names && (holds_name || row.cells[column].text.empty());
  }
  return all_are_names;
}

/// How well a delimiter suits the first rows. A row that it cuts into numbers scores 2, and one with some numbers 1.
int delimiter_score(const TextSample& sample, char delimiter) {
  constexpr std::size_t max_rows = 100;
  constexpr std::size_t max_cells = 32;
  constexpr std::size_t max_bytes = 4096;
  int total = 0;
  std::vector<Cell> cells;
  for (std::size_t position = 0, rows = 0; position < sample.size() && rows < max_rows; ++position) {
    const std::string_view text = sample[position].text.substr(0, max_bytes);
    if (text.empty() || is_comment(text)) {
      continue;
    }
    ++rows;
    split_cells(text, delimiter, max_cells, cells);
    bool has_number = false;
    bool has_text = false;
    for (const Cell& cell : cells) {
      const CellValue value = parse_cell(cell.text, {});
      has_number = has_number || value.is_number();
      has_text = has_text || value.kind == Kind::text;
    }
    if (has_number && (cells.size() > 1 || delimiter == no_delimiter)) {
      total += has_text ? 1 : 2;
    }
  }
  return total;
}

/// What lines such as 1,5 show when each is taken as one number.
struct CommaEvidence {
  /// The first line with a comma outside quotes. Null if there is none, or if some line cannot be one number.
  const SampleRow* example = nullptr;
  bool has_line_without_comma = false;
  /// As in 1,05 and 1,250,000.
  bool has_leading_zero = false;
  /// As in $1,250.50, 1,5% and 1,5E-03, whose sign or exponent would belong to only one of two cells.
  bool has_sign_or_exponent = false;
  /// As in 1.250,50, and as in 980,25. Two columns that a program wrote would not have both.
  bool has_point_before_comma = false;
  bool has_comma_without_point = false;
  /// As in 1,234.5 and 1,234,567.
  bool rules_out_decimal_comma = false;
  /// Some line is not ambiguous in the way of 1,250. Unless `rules_out_decimal_comma`, its comma cannot group
  /// thousands.
  bool has_unambiguous_line = false;

  /// Why the lines may each be one number, or empty if nothing suggests it.
  std::string_view reason_for_one_column() const {
    if (has_line_without_comma) {
      return "other lines have one cell";
    }
    if (has_leading_zero) {
      return "a zero follows a comma";
    }
    if (has_sign_or_exponent) {
      return "it has one currency, percent sign or exponent";
    }
    return has_point_before_comma && has_comma_without_point ? "its points may group thousands" : "";
  }
};

CommaEvidence examine_commas(std::span<const SampleRow> lines) {
  CommaEvidence evidence;
  for (const SampleRow& line : lines) {
    const auto [text, is_quoted] = line.cells[0];
    const std::size_t comma = is_quoted ? std::string_view::npos : text.find(',');
    if (comma == std::string_view::npos) {
      evidence.has_line_without_comma = true;
      continue;
    }
    const std::string_view after = text.substr(comma + 1);
    // In 1,2+3j the comma can only separate two cells.
    if (!line.values[0].is_number() || line.values[0].kind == Kind::complex || comma == 0) {
      return {};
    }
    if (evidence.example == nullptr) {
      evidence.example = &line;
    }
    for (std::size_t zero = text.find(",0"); zero != std::string_view::npos; zero = text.find(",0", zero + 1)) {
      evidence.has_leading_zero |= text.find_first_of(digits, zero + 2) == zero + 2;
    }
    const Number number = parse_number(text, {});
    evidence.has_sign_or_exponent |=
        number.currency || number.percent || after.find_first_of("eE") != std::string_view::npos;
    const std::size_t point = text.find('.');
    evidence.has_point_before_comma |= point < comma;
    evidence.has_comma_without_point |= point == std::string_view::npos;
    evidence.rules_out_decimal_comma |= after.find_first_of(".,") != std::string_view::npos;
    evidence.has_unambiguous_line |= line.values[0].kind != Kind::ambiguous;
  }
  return evidence;
}

/// Lines such as 1,5 are two columns, or one with decimal commas. Returns ',' for the former, `no_delimiter` for the
/// latter, and nothing if the file is not of that kind. Throws if there are signs of one column but no certainty.
std::optional<char> resolve_commas(const TextSample& sample, const TextOptions& options) {
  const std::vector<SampleRow> lines = sample.rows(no_delimiter);
  const std::size_t headings = count_headings(lines);
  const CommaEvidence evidence = examine_commas(std::span(lines).subspan(headings));
  if (evidence.example == nullptr) {
    return std::nullopt;
  }
  std::vector<Cell> names;
  const std::string_view heading = headings > 0 ? lines[headings - 1].record.text : "";
  split_cells(heading, ',', 2, names);
  if (options.decimal_mark == ',') {
    // A comma and a space, as in "Price, EUR", are taken for punctuation within one name.
    const bool names_two_columns = names.size() > 1 && heading.find(", ") == std::string_view::npos;
    return evidence.rules_out_decimal_comma || names_two_columns ? ',' : no_delimiter;
  }
  const bool has_one_name = headings > 0 && names.size() == 1;
  const std::string_view reason =
      has_one_name ? "the line above the numbers has one cell" : evidence.reason_for_one_column();
  if (options.decimal_mark == '.' || names.size() > 1 || reason.empty()) {
    return ',';
  }
  // Several words may as well be a title above two columns.
  if (has_one_name && names[0].text.find(' ') == std::string_view::npos && evidence.has_unambiguous_line &&
      !evidence.rules_out_decimal_comma) {
    return no_delimiter;
  }
  sample.reader().refuse(
      evidence.example->record.line,
      fmt::format("{} may be several cells or one number, as {}", io::quoted(evidence.example->record.text), reason),
      "Pass --delimiter comma for several columns, or --decimal comma for one. If the commas group thousands, pass "
      "--delimiter none --decimal point.");
}

}  // namespace

std::size_t SampleRow::leading_blanks() const {
  return std::ranges::find_if(cells, [](const Cell& one) { return !one.text.empty(); }) - cells.begin();
}

bool SampleRow::has_number() const { return std::ranges::any_of(values, &CellValue::is_number); }

bool SampleRow::has_text(std::size_t first_column) const {
  const std::span<const CellValue> rest = std::span(values).subspan(std::min(first_column, values.size()));
  return std::ranges::find(rest, Kind::text, &CellValue::kind) != rest.end();
}

TextSample::TextSample(RecordReader& reader) : reader_(reader) {
  constexpr std::size_t min_rows = 3;
  constexpr std::size_t enough_rows = 1000;
  constexpr std::size_t enough_bytes = 256 << 10;
  // Blank lines and comments are records but not rows, so they need a limit of their own.
  constexpr std::size_t max_records = 100'000;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  while (rows < enough_rows && (bytes < enough_bytes || rows < min_rows) && size() < max_records) {
    const std::optional<Record> record = reader.next();
    if (!record) {
      break;
    }
    const std::string_view text = trimmed(record->text);
    if (const std::optional<char> declared = records_.empty() ? delimiter_declared_by(record->text) : std::nullopt) {
      declared_delimiter_ = *declared;
    } else if (records_.empty() && is_comment(text)) {
      last_comment_ = text.substr(1);
    } else if (!records_.empty() || record->text.find_first_not_of(' ') != std::string_view::npos) {
      records_.push_back({record->line, std::string(record->text)});
      rows += text.empty() || is_comment(text) ? 0 : 1;
      bytes += text.size();
    }
  }
}

std::vector<SampleRow> TextSample::rows(char delimiter) const {
  std::vector<SampleRow> found;
  std::vector<Cell> cells;
  for (std::size_t position = 0; position < size(); ++position) {
    const Record record = (*this)[position];
    if (is_comment(record.text)) {
      continue;
    }
    reader_.split(record, delimiter, cells);
    if (const std::size_t filled = filled_width(cells); filled > 0) {
      SampleRow& row = found.emplace_back(SampleRow{
          .position = position, .record = record, .width = cells.size(), .filled = filled, .cells = {}, .values = {}});
      row.cells.assign(cells.data(), cells.data() + std::min(filled, SampleRow::max_cells));
      for (const Cell& cell : row.cells) {
        constexpr std::size_t longest_number = 2048;
        row.values.push_back(cell.text.size() > longest_number ? CellValue{Kind::text} : parse_cell(cell.text, {}));
      }
    }
  }
  return found;
}

bool is_name(std::string_view text) {
  // The last two start a spreadsheet's error values, such as #REF! and Err:502.
  if (text.empty() || text.starts_with('#') || text.starts_with("Err:")) {
    return text == "#";
  }
  return starts_letter(text.front()) || is_date_or_time(text) ||
         (text.find_first_of(digits) == std::string_view::npos && std::ranges::any_of(text, is_ascii_letter));
}

std::size_t count_headings(std::span<const SampleRow> rows, std::size_t known) {
  std::size_t count = known;
  for (; count < rows.size() && is_heading(rows[count]); ++count) {
    // Below the column names, a label followed by empty cells is a row of missing values and not a title.
    if (count > 0 && rows[count].filled == 1 && rows[count - 1].filled > 1 &&
        rows[count].width >= rows[count - 1].filled) {
      break;
    }
  }
  return count;
}

char find_delimiter(const TextSample& sample, const TextOptions& options) {
  if (options.delimiter != 0) {
    return options.delimiter;
  }
  if (sample.declared_delimiter() != 0) {
    return sample.declared_delimiter();
  }
  char best = 0;
  int best_score = 0;
  // A tie goes to the earlier, which is the less likely to be part of a cell.
  for (const char delimiter : {';', '\t', '|', ',', blank_delimiter, no_delimiter}) {
    if (const int points = delimiter_score(sample, delimiter); points > best_score) {
      best = delimiter;
      best_score = points;
    }
  }
  if (best == ',' || best == no_delimiter) {
    return resolve_commas(sample, options).value_or(best);
  }
  if (best != 0) {
    return best;
  }
  // No row holds a number. Either all the values are missing, or an error will follow, which should name the right
  // cell.
  const std::string_view last = sample.size() > 0 ? sample[sample.size() - 1].text : "";
  for (const char delimiter : {';', '\t', '|', ',', blank_delimiter}) {
    if (last.find(delimiter) != std::string_view::npos) {
      return delimiter;
    }
  }
  return no_delimiter;
}

}  // namespace certa::io
