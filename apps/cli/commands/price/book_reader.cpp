// Converts the rows of a CSV book to options, a part of the file at a time and on all threads. A bad row gets an Error
// that names its column. `implied` means that the book has quoted prices in place of volatilities.
#include "cli/commands/price/book_reader.hpp"

#include <fmt/format.h>

#include "cpu/thread_pool.hpp"
#include "io/text/text.hpp"
#include "pricing/names.hpp"

namespace certa::cli {
namespace {

using pricing::Field;

constexpr std::int64_t rows_per_task = 1024;

io::Column::Kind column_kind(pricing::Quantity quantity) {
  switch (quantity) {
    case pricing::Quantity::keyword: return io::Column::text;
    case pricing::Quantity::money: return io::Column::amount;
    case pricing::Quantity::fraction: return io::Column::rate;
    case pricing::Quantity::count:
    case pricing::Quantity::plain_number: break;
  }
  return io::Column::plain;
}

std::vector<io::Column> columns_of_book(bool implied) {
  std::vector<io::Column> columns;
  for (const Field field : pricing::all_fields()) {
    const pricing::FieldSpec spec = pricing::spec_of(field, implied);
    columns.push_back({.name = spec.name,
                       .kind = column_kind(spec.quantity),
                       .is_required = spec.presence == pricing::Presence::required,
                       .needs_cell = spec.presence != pricing::Presence::optional});
  }
  return columns;
}

/// Completes the remedy "If it is not an input, ..." for columns whose titles resemble an input's.
std::string how_to_pass_through(std::span<const std::string> titles) {
  // The option splits its value at commas, and a shell would end the quotes at an apostrophe.
  const auto is_hard_to_type = [](const std::string& title) {
    return title.find_first_of(",'") != std::string::npos || io::printable(title) != title;
  };
  return std::ranges::any_of(titles, is_hard_to_type) ? "give it another name"
                                                      : fmt::format("add --pass-through '{}'", fmt::join(titles, ","));
}

}  // namespace

BookReader::BookReader(const std::filesystem::path& path, char decimal_mark, int threads, bool implied,
                       std::span<const std::string> pass_through)
    : path_(path.string()),
      implied_(implied),
      table_(path, columns_of_book(implied),
             {.decimal_mark = decimal_mark,
              .remedy =
                  fmt::format("A book needs contract, type, spot, strike, expiry, rate and {}; dividend is optional.",
                              pricing::field_name(Field::volatility, implied)),
              .unknown_columns_need_cells = true,
              .unrelated_titles = pass_through,
              .how_to_declare_unrelated = how_to_pass_through,
              .is_keyword = [](std::string_view cell) { return parse_contract(cell).has_value(); }}),
      threads_(threads) {
  for (const std::string& title : pass_through) {
    if (pricing::field_named(io::keyword(title), implied)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("--pass-through names {}, which is an input", io::quoted(title)),
                  "If the column holds something else, give it another name in the book.");
    }
  }
  table_.read(rows_ahead_);
}

bool BookReader::has(Field field) const { return table_.has(index_of(field)); }

bool BookReader::has_dividend() const { return has(Field::dividend); }

std::string_view BookReader::cell(std::int64_t row, Field field) const {
  return table_.cell(rows_, row, index_of(field));
}

void BookReader::refuse_cell(Field field, std::string_view text, std::string_view problem, std::string remedy,
                             ErrorCode code) const {
  throw Error(code, fmt::format("column {}: {} {}", pricing::field_name(field, implied_), io::quoted(text), problem),
              std::move(remedy));
}

Contract BookReader::read_contract(std::string_view text) const {
  if (const std::optional<Contract> found = parse_contract(text)) {
    return *found;
  }
  std::vector<std::string_view> known = base::all_names<Contract>();
  std::ranges::sort(known);
  refuse_cell(Field::contract, text, "is not a contract that certa prices",
              fmt::format("Write one of {}.", fmt::join(known, ", ")), ErrorCode::unsupported);
}

OptionType BookReader::read_type(std::string_view text) const {
  if (const std::optional<OptionType> found = parse_option_type(text)) {
    return *found;
  }
  refuse_cell(Field::type, text, "is not an option type", "Write call or put.");
}

double BookReader::read_number(std::string_view text, Field field, bool may_be_blank) const {
  constexpr const char* dividend_remedy = "Write 0 for no dividend.";
  const io::Number number = table_.number(text);
  if (const std::optional<io::Problem> problem = table_.number_problem(number, index_of(field))) {
    std::string remedy = problem->remedy;
    if (field == Field::dividend && io::is_blank(text)) {
      remedy = dividend_remedy;
    } else if (field == Field::expiry && number.fault == io::Number::Fault::not_a_number) {
      remedy = "Write the years to expiry, such as 0.5.";
    }
    refuse_cell(field, text, problem->text, std::move(remedy));
  }
  if (std::isnan(number.value)) {
    const char* const remedy = may_be_blank ? "Write a number, or leave it empty." : "Write a number.";
    refuse_cell(field, text, "is not a finite number", field == Field::dividend ? dividend_remedy : remedy);
  }
  return number.value;
}

Option BookReader::read_option(std::int64_t row) const {
  if (const std::optional<io::Problem> problem = table_.layout_problem(rows_, row)) {
    throw Error(ErrorCode::invalid_input, problem->text, problem->remedy);
  }
  Option option{.contract = read_contract(cell(row, Field::contract)), .type = read_type(cell(row, Field::type))};
  pricing::for_each_number(option, [&](Field field, double& value) {
    if (!has(field)) {
      return;
    }
    const std::string_view text = cell(row, field);
    const bool may_be_blank =
        is_optional(field) || (field == Field::strike && option.contract == Contract::lookback_floating);
    if (!(may_be_blank && io::is_blank(text))) {
      value = read_number(text, field, may_be_blank);
    }
  });
  if (const auto fault = find_fault(option, implied_ ? std::optional(option.volatility) : std::nullopt)) {
    const Field field = pricing::field_named(fault->column, implied_).value();
    refuse_cell(field, cell(row, field), fault->problem,
                has(field) ? fault->remedy : fmt::format("Add the column {}.", fault->column));
  }
  return option;
}

Error BookReader::explain(const Error& problem, std::int64_t row) const {
  const std::optional<io::Problem> header = table_.second_header_problem(rows_, row);
  if (!header) {
    return {problem.code(), problem.message(), problem.remedy() + std::string(table_.advice_if_not_data(rows_, row))};
  }
  // A different header ends the reading, since the rows below it would be read under the wrong names.
  if (!table_.repeats_header(rows_, row)) {
    throw Error(ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path_, rows_.line(row), header->text),
                header->remedy);
  }
  return {ErrorCode::invalid_input, "all columns: " + header->text, "Delete it."};
}

BookPart BookReader::next() {
  std::swap(rows_, rows_ahead_);
  table_.learn_format(rows_);
  const std::int64_t size = rows_.size();
  options_.resize(size);
  std::vector<std::unique_ptr<Error>> problems(size);
  // Task 0 splits the next part, and each other task converts a run of this part's rows.
  const std::int64_t conversion_tasks = (size + rows_per_task - 1) / rows_per_task;
  cpu::parallel_for(threads_, 1 + conversion_tasks, [&](std::int64_t task) {
    if (task == 0) {
      table_.read(rows_ahead_);
      return;
    }
    for (std::int64_t row = (task - 1) * rows_per_task; row < std::min(size, task * rows_per_task); ++row) {
      try {
        options_[row] = read_option(row);
      } catch (const Error& problem) {
        // This has a spot of zero, so the library marks it as invalid.
        options_[row] = Option();
        problems[row] = std::make_unique<Error>(problem);
      }
    }
  });
  for (std::int64_t row = 0; row < size; ++row) {
    if (problems[row]) {
      problems[row] = std::make_unique<Error>(explain(*problems[row], row));
    }
  }
  return {.rows = &rows_, .book = book_of(options_), .problems = std::move(problems)};
}

}  // namespace certa::cli
