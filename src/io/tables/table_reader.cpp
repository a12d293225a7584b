// Matches a CSV file's header to the expected columns, and finds the mistakes that would silently change a result: a
// misspelt column, a second header, shifted cells or a stray quotation mark. An input is an expected column, a `column`
// is its position in the list of those, and a `place` is a position in the file's header.
#include "io/tables/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "certa/error.hpp"
#include "io/tables/stray_rows.hpp"
#include "io/text/similar_names.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

std::vector<std::string_view> names_of(std::span<const Column> columns) {
  std::vector<std::string_view> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> cells_of(const CsvRows& rows, std::int64_t row) {
  std::vector<std::string> cells(rows.width(row));
  for (std::size_t place = 0; place < cells.size(); ++place) {
    cells[place] = trimmed(rows.cell(row, place));
  }
  return cells;
}

/// Whether the line is a header with any of the delimiters, since files that were joined may each have their own.
bool is_header(std::string_view line, std::span<const Column> columns) {
  return std::ranges::any_of(csv_delimiters,
                             [&](char delimiter) { return looks_like_header(split_line(line, delimiter), columns); });
}

Problem second_header(std::int64_t first_line) {
  return {.text = fmt::format("this is a second header, after the one on line {}", first_line),
          .remedy = "If files were joined, give all their rows the same columns, under one header."};
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::vector<Column> columns, const TableOptions& options)
    : path_(path.string()),
      columns_(std::move(columns)),
      is_keyword_(options.is_keyword),
      csv_(path, names_of(columns_), options.contents),
      style_{.delimiter = csv_.delimiter(), .stated = options.decimal_mark},
      places_(columns_.size(), absent) {
  locate_columns(options);
  check_column_names(options);
  check_skipped_lines();
}

void TableReader::refuse(std::int64_t line, std::string_view problem, std::string_view remedy) const {
  throw Error(ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path_, line, problem), std::string(remedy));
}

void TableReader::locate_columns(const TableOptions& options) {
  header_columns_.resize(csv_.header().size());
  for (std::size_t place = 0; place < csv_.header().size(); ++place) {
    const std::string& title = csv_.header()[place];
    const std::size_t known = std::ranges::find(columns_, keyword(title), &Column::name) - columns_.begin();
    if (known < columns_.size()) {
      if (std::exchange(places_[known], place) != absent) {
        refuse(csv_.header_line(), fmt::format("the column {} appears twice", columns_[known].name),
               "Remove or rename one of them.");
      }
      header_columns_[place] = &columns_[known];
      if (columns_[known].needs_cell) {
        min_width_ = place + 1;
      }
    } else if (!title.empty()) {
      unknown_.push_back(title);
      if (options.unknown_columns_need_cells) {
        min_width_ = place + 1;
      }
    }
  }
}

/// An unknown column that resembles an absent input is refused, since ignoring it would silently use the default.
void TableReader::check_column_names(const TableOptions& options) {
  std::vector<std::string_view> present_names;
  std::vector<std::string_view> absent_names;
  std::vector<std::string_view> missing_names;
  for (int known = 0; known < std::ssize(columns_); ++known) {
    (has(known) ? present_names : absent_names).push_back(columns_[known].name);
    if (columns_[known].is_required && !has(known)) {
      missing_names.push_back(columns_[known].name);
    }
  }

  std::vector<std::string> suspect_titles;
  std::vector<std::string> findings;
  std::vector<std::string> renamings;
  for (std::size_t place = 0; place < csv_.header().size(); ++place) {
    const std::string& title = csv_.header()[place];
    const bool is_unrelated =
        std::ranges::find(options.unrelated_titles, keyword(title), keyword) != options.unrelated_titles.end();
    if (header_columns_[place] != nullptr || is_unrelated) {
      continue;
    }
    const std::optional<Resemblance> resemblance = find_resemblance(title, absent_names, present_names);
    if (!resemblance) {
      continue;
    }
    const int known =
        static_cast<int>(std::ranges::find(columns_, resemblance->name, &Column::name) - columns_.begin());
    if (!has(known)) {
      suspect_titles.push_back(title);
      findings.push_back(fmt::format("the unknown column {} resembles {}", io::quoted(title), resemblance->name));
      renamings.push_back(fmt::format("{} to {}", io::quoted(title), resemblance->name));
    } else if (resemblance->is_close && !columns_[known].is_required) {
      similar_columns_.push_back(
          {.place = place,
           .column = known,
           .remedy = fmt::format("Move its values to {}. If it is not an input, {}.", resemblance->name,
                                 options.how_to_declare_unrelated({&title, 1}))});
    }
  }

  const std::string rename = renamings.empty() ? "" : fmt::format("Rename {}. ", fmt::join(renamings, ", and "));
  if (!missing_names.empty()) {
    refuse(csv_.header_line(),
           fmt::format("missing column {}; the header has {}", fmt::join(missing_names, ", "),
                       quoted_titles(csv_.header())),
           rename + std::string(options.remedy));
  }
  if (!findings.empty()) {
    refuse(csv_.header_line(), fmt::format("{}, which the table lacks", fmt::join(findings, ", and ")),
           fmt::format("{}If such a column is not an input, {}.", rename,
                       options.how_to_declare_unrelated(suspect_titles)));
  }
}

void TableReader::check_skipped_lines() const {
  for (const SkippedLine& line : csv_.skipped_lines()) {
    if (is_header(line.text, columns_)) {
      const Problem problem = second_header(line.number);
      refuse(csv_.header_line(), problem.text, problem.remedy);
    }
    if (std::ranges::any_of(csv_delimiters, [&](char delimiter) {
          return looks_like_data(split_line(line.text, delimiter), header_columns_, is_keyword_);
        })) {
      refuse(line.number,
             fmt::format("{} looks like a row of data, but it is above the header on line {}", io::quoted(line.text),
                         csv_.header_line()),
             "If the file was sorted along with its header, move the header back to the top. If this line is a title, "
             "delete it.");
    }
  }
}

std::optional<std::string> TableReader::skipped_titles() const {
  std::vector<std::string> titles;
  for (const SkippedLine& line : csv_.skipped_lines()) {
    titles.push_back(fmt::format("line {}, {}", line.number, io::quoted(line.text)));
  }
  if (titles.empty()) {
    return std::nullopt;
  }
  return fmt::format("{}: skipped the titles above the header on line {}: {}", path_, csv_.header_line(),
                     fmt::join(titles, "; "));
}

void TableReader::learn_format(const CsvRows& rows) {
  if (usual_width_ == 0 && rows.size() > 0) {
    usual_width_ = rows.width(0);
    for (std::int64_t row = 1; row < rows.size() && usual_width_ > csv_.header().size(); ++row) {
      usual_width_ = std::min(usual_width_, rows.width(row));
    }
    usual_width_ = std::max(usual_width_, csv_.header().size());
  }
  if (!style_.is_known()) {
    learn_decimal_mark(rows);
  }
}

void TableReader::learn_decimal_mark(const CsvRows& rows) {
  // Looking past the first evidence shows a file that mixes the two marks.
  constexpr std::int64_t min_rows_seen = 1000;
  for (std::int64_t row = 0; row < rows.size() && !(row >= min_rows_seen && style_.is_known()); ++row) {
    for (int column = 0; column < std::ssize(columns_); ++column) {
      if (columns_[column].kind == Column::text || !has(column)) {
        continue;
      }
      // A cell may hold a list of numbers.
      for (std::string_view rest = cell(rows, row, column); !rest.empty();) {
        const std::string_view item = take_list_item(rest);
        DecimalStyle learnt = style_;
        learnt.observe(item);
        // Only a number is evidence: the points of the date 16.03.2031 do not group thousands.
        if ((learnt.saw_point != style_.saw_point || learnt.saw_comma != style_.saw_comma) &&
            parse_number(item, learnt).fault == Number::Fault::none) {
          style_ = learnt;
        }
      }
    }
  }
}

std::optional<Problem> TableReader::layout_problem(const CsvRows& rows, std::int64_t row) const {
  const std::vector<std::string>& header = csv_.header();
  const std::size_t width = rows.width(row);
  if (rows.has_line_break(row)) {
    if (std::optional<Problem> problem = swallowed_rows_problem(rows, row)) {
      return problem;
    }
  }
  if (width < min_width_) {
    return Problem{.text = fmt::format("column {}: the row ends before it, with {} of {} cells; it starts {}",
                                       io::quoted(header[width]), width, header.size(), quoted(rows.cell(row, 0))),
                   .remedy = "Give the row a cell for every column."};
  }
  if (width > header.size()) {
    if (std::optional<Problem> problem = excess_width_problem(rows, row)) {
      return problem;
    }
  }
  for (const SimilarColumn& similar : similar_columns_) {
    if (is_blank(cell(rows, row, similar.column)) && !is_blank(rows.cell(row, similar.place))) {
      return Problem{
          .text = fmt::format("column {}: it is blank, but the unknown column {}, which resembles it, has {}",
                              columns_[similar.column].name, io::quoted(header[similar.place]),
                              quoted(rows.cell(row, similar.place))),
          .remedy = similar.remedy};
    }
  }
  return std::nullopt;
}

/// A delimiter inside a cell that lacks quotes, as in 1,250, moves every later cell to the right.
std::optional<Problem> TableReader::excess_width_problem(const CsvRows& rows, std::int64_t row) const {
  const std::size_t header_width = csv_.header().size();
  const auto problem = [&](std::string text) {
    return Problem{.text = std::move(text),
                   .remedy = fmt::format("Put quotes around any cell that holds {}, and give the row one cell for each "
                                         "column.",
                                         io::quoted(std::string(1, csv_.delimiter())))};
  };
  for (std::size_t width = rows.width(row); width > header_width; --width) {
    if (!trimmed(rows.cell(row, width - 1)).empty()) {
      return problem(fmt::format("column {}: {} lies past the header's {} columns", width,
                                 quoted(rows.cell(row, width - 1)), header_width));
    }
  }
  // The extra cells are blank. If the last column is never blank, they cannot have been pushed out of it.
  const bool ends_in_required_column = header_columns_.back() != nullptr && header_columns_.back()->is_required;
  if (rows.width(row) > usual_width_ && !ends_in_required_column) {
    return problem(fmt::format("column {}: the row has {} cells where others have {}, so its values may have shifted",
                               rows.width(row), rows.width(row), usual_width_));
  }
  return std::nullopt;
}

/// Two stray quotation marks, such as ditto marks, make one cell of all that lies between them. If they are in the same
/// column, the row still has the right width. Without them, the row's first and last lines would each be a row of data.
std::optional<Problem> TableReader::swallowed_rows_problem(const CsvRows& rows, std::int64_t row) const {
  const std::vector<std::string> cells = cells_of(rows, row);
  const auto is_data = [&](const std::vector<std::string>& line) {
    return line.size() >= min_width_ && looks_like_data(line, header_columns_, is_keyword_);
  };
  std::size_t place = 0;
  while (rows.cell(row, place).find('\n') == std::string_view::npos) {
    ++place;
  }
  const std::string_view text = rows.cell(row, place);
  // The marks are put back as apostrophes, so that their cells are not empty.
  std::vector<std::string> first = split_line(fmt::format("'{}", text.substr(0, text.find('\n'))), csv_.delimiter());
  std::vector<std::string> last = split_line(fmt::format("{}'", text.substr(text.rfind('\n') + 1)), csv_.delimiter());
  const bool reaches_same_column = last.size() > place;
  first.insert(first.begin(), cells.begin(), cells.begin() + place);
  last.insert(last.end(), cells.begin() + place + 1, cells.end());
  if (!reaches_same_column || !is_data(first) || !is_data(last)) {
    return std::nullopt;
  }
  return Problem{.text = fmt::format("column {}: a quotation mark opens a cell that takes in the rows below it: {}",
                                     place + 1, quoted(text)),
                 .remedy = "Remove the quotation mark. If the cell is a note, take the line breaks out of it."};
}

std::optional<Problem> TableReader::number_problem(const Number& number, int column) const {
  using Fault = Number::Fault;
  switch (number.fault) {
    case Fault::empty: return Problem{"is an empty cell", "Fill it in."};
    case Fault::ambiguous:
      return Problem{"is ambiguous: its mark may be a decimal mark or may group thousands",
                     "Pass --decimal point or --decimal comma."};
    case Fault::out_of_range: return Problem{"is outside the range of a double", "Check its exponent."};
    case Fault::not_a_number: return Problem{"is not a number", "Write a number, such as 0.25."};
    case Fault::none: break;
  }
  if ((number.percent && columns_[column].kind != Column::rate) ||
      (number.currency && columns_[column].kind != Column::amount)) {
    return Problem{"has the wrong unit", "Percentages suit rates and volatilities; currency signs suit amounts."};
  }
  return std::nullopt;
}

std::optional<Problem> TableReader::second_header_problem(const CsvRows& rows, std::int64_t row) const {
  // A header with another delimiter is read as one cell.
  if (rows.width(row) == 1 ? is_header(rows.cell(row, 0), columns_)
                           : looks_like_header(cells_of(rows, row), columns_)) {
    return second_header(csv_.header_line());
  }
  return std::nullopt;
}

bool TableReader::repeats_header(const CsvRows& rows, std::int64_t row) const {
  return std::ranges::equal(cells_of(rows, row), csv_.header(), {}, keyword, keyword);
}

std::string_view TableReader::advice_if_not_data(const CsvRows& rows, std::int64_t row) const {
  const std::vector<std::string> cells = cells_of(rows, row);
  const bool is_total = !cells.empty() && keyword(cells[0]).starts_with("total");
  return is_total || !looks_like_data(cells, header_columns_, is_keyword_)
             ? " If this line is a note, a total or a row of units, delete it."
             : "";
}

std::string_view take_list_item(std::string_view& list) {
  const std::string_view item =
      list.substr(0, std::ranges::find_if(list, [](char c) { return c == ';' || c == '|'; }) - list.begin());
  list.remove_prefix(std::min(item.size() + 1, list.size()));
  return item;
}

std::string quoted_titles(std::span<const std::string> titles) {
  constexpr std::size_t max_shown = 30;
  std::vector<std::string> shown(std::min(titles.size(), max_shown));
  std::ranges::transform(titles.first(shown.size()), shown.begin(), io::quoted);
  return fmt::format("{}{}", fmt::join(shown, ", "), titles.size() > max_shown ? ", ..." : "");
}

}  // namespace certa::io
