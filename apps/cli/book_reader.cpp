#include "cli/book_reader.hpp"

#include <fmt/format.h>

#include "cpu/thread_pool.hpp"
#include "io/text.hpp"
#include "pricing/fields.hpp"

namespace certa::cli {
namespace {

using namespace pricing::field;

constexpr std::int64_t rows_per_task = 1024;

io::Column::Kind kind_of(int field, bool implied) {
  switch (field) {
    case contract:
    case type: return io::Column::text;
    case expiry:
    case elapsed:
    case fixings:
    case past_fixings:
    case mean_reversion: return io::Column::plain;
    case rate:
    case dividend: return io::Column::rate;
    case volatility: return implied ? io::Column::amount : io::Column::rate;
    default: return field > exchange_rate ? io::Column::rate : io::Column::amount;
  }
}

std::vector<io::Column> columns_of_book(bool implied) {
  std::vector<io::Column> columns;
  for (int field = contract; field < count; ++field) {
    const std::string_view name = pricing::field_name(field, implied);
    columns.push_back({name, kind_of(field, implied), is_required_column(name), field < first_optional});
  }
  return columns;
}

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
                              pricing::field_name(volatility, implied)),
              .unknown_columns_need_cells = true,
              .unrelated_titles = pass_through,
              .how_to_declare_unrelated = how_to_pass_through,
              .is_keyword = [](std::string_view cell) { return parse_contract(cell).has_value(); }}),
      threads_(threads) {
  const std::vector<std::string_view> inputs = option_columns(implied);
  for (const std::string& title : pass_through) {
    if (std::ranges::find(inputs, io::keyword(title)) != inputs.end()) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("--pass-through names {}, which is an input", io::quoted(title)),
                  "If the column holds something else, give it another name in the book.");
    }
  }
  table_.read(rows_ahead_);
}

bool BookReader::has(int field) const { return table_.has(field - contract); }

bool BookReader::has_dividend() const { return has(dividend); }

std::string_view BookReader::cell(const io::CsvRows& rows, std::int64_t row, int field) const {
  return table_.cell(rows, row, field - contract);
}

void BookReader::refuse_cell(int field, std::string_view text, std::string_view problem, std::string remedy,
                             ErrorCode code) const {
  throw Error(code, fmt::format("column {}: {} {}", pricing::field_name(field, implied_), io::quoted(text), problem),
              std::move(remedy));
}

Contract BookReader::read_contract(std::string_view text) const {
  if (const std::optional<Contract> found = parse_contract(text)) {
    return *found;
  }
  std::array<std::string_view, contract_count> known;
  for (int code = 0; code < contract_count; ++code) {
    known[code] = name(static_cast<Contract>(code));
  }
  std::ranges::sort(known);
  refuse_cell(contract, text, "is not a contract that certa prices",
              fmt::format("Write one of {}.", fmt::join(known, ", ")), ErrorCode::unsupported);
}

OptionType BookReader::read_type(std::string_view text) const {
  if (const std::optional<OptionType> found = parse_option_type(text)) {
    return *found;
  }
  refuse_cell(type, text, "is not an option type", "Write call or put.");
}

double BookReader::read_number(std::string_view text, int field) const {
  using Fault = io::Number::Fault;
  const io::Number number = table_.number(text);
  if (const std::optional<io::Problem> problem = table_.number_problem(number, field - contract)) {
    refuse_cell(field, text, problem->text,
                field == dividend && io::is_blank(text)                  ? "Write 0 for no dividend."
                : field == expiry && number.fault == Fault::not_a_number ? "Write the years to expiry, such as 0.5."
                                                                         : problem->remedy);
  }
  return number.value;
}

Option BookReader::read_option(const io::CsvRows& rows, std::int64_t row) const {
  if (const std::optional<io::Problem> problem = table_.layout_problem(rows, row)) {
    throw Error(ErrorCode::invalid_input, problem->text, problem->remedy);
  }
  Option option{read_contract(cell(rows, row, contract)), read_type(cell(rows, row, type))};
  pricing::for_each_field(option, [&](int field, double& value) {
    const bool is_optional =
        field >= first_optional || (field == strike && option.contract == Contract::lookback_floating);
    if (has(field) && !(is_optional && io::is_blank(cell(rows, row, field)))) {
      value = read_number(cell(rows, row, field), field);
      if (std::isnan(value)) {
        refuse_cell(field, cell(rows, row, field), "is not a finite number",
                    is_optional         ? "Write a number, or leave it empty."
                    : field == dividend ? "Write 0 for no dividend."
                                        : "Write a number.");
      }
    }
  });
  if (const auto fault = find_fault(option, implied_ ? std::optional(option.volatility) : std::nullopt)) {
    const std::vector<std::string_view> names = option_columns(implied_);
    const int field = contract + static_cast<int>(std::ranges::find(names, fault->column) - names.begin());
    refuse_cell(field, cell(rows, row, field), fault->problem,
                has(field) ? fault->remedy : fmt::format("Add the column {}.", fault->column));
  }
  return option;
}

/// Improves the error of a row that may not be an option at all.
Error BookReader::explain(const Error& problem, std::int64_t row) const {
  const std::optional<io::Problem> header = table_.second_header_problem(rows_, row);
  if (!header) {
    return {problem.code(), problem.message(), problem.remedy() + std::string(table_.advice_if_not_data(rows_, row))};
  }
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
  cpu::parallel_for(threads_, 1 + (size + rows_per_task - 1) / rows_per_task, [&](std::int64_t task) {
    if (task == 0) {
      table_.read(rows_ahead_);
      return;
    }
    for (std::int64_t row = (task - 1) * rows_per_task; row < std::min(size, task * rows_per_task); ++row) {
      try {
        options_[row] = read_option(rows_, row);
      } catch (const Error& problem) {
        options_[row] = Option();  // A spot of zero, which `price` refuses.
        problems[row] = std::make_unique<Error>(problem);
      }
    }
  });
  for (std::int64_t row = 0; row < size; ++row) {
    if (problems[row]) {
      problems[row] = std::make_unique<Error>(explain(*problems[row], row));
    }
  }
  return {&rows_, book_of(options_), std::move(problems)};
}

}  // namespace certa::cli
