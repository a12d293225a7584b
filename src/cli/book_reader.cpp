#include "cli/book_reader.hpp"

#include <fmt/format.h>

#include "core/parallel.hpp"
#include "io/text.hpp"

namespace certa::cli {
namespace {

enum Field { contract, type, spot, strike, expiry, rate, dividend, volatility, barrier, rebate, fixings, field_count };

constexpr std::array<std::string_view, field_count> field_names{
    "contract", "type", "spot", "strike", "expiry", "rate", "dividend", "volatility", "barrier", "rebate", "fixings"};

constexpr std::int64_t rows_per_task = 1024;

[[noreturn]] void refuse_cell(int field, std::string_view text, std::string_view problem, std::string remedy,
                              ErrorCode code = ErrorCode::invalid_input) {
  throw Error(code,
              fmt::format("column {}: {} {}", field_names[field], io::quoted(text),
                          text.empty() ? "is an empty cell" : problem),
              std::move(remedy));
}

Contract read_contract(std::string_view text) {
  for (const Contract known : {Contract::asian_arithmetic, Contract::european}) {
    if (text == name(known) || io::keyword(text) == name(known)) {
      return known;
    }
  }
  refuse_cell(contract, text, "is not a contract that certa prices", "Write european or asian_arithmetic.",
              ErrorCode::unsupported);
}

OptionType read_type(std::string_view text) {
  const std::string word = io::keyword(text);
  for (const OptionType known : {OptionType::call, OptionType::put}) {
    if (word == name(known) || word == name(known).substr(0, 1)) {
      return known;
    }
  }
  refuse_cell(type, text, "is not an option type", "Write call or put.");
}

}  // namespace

BookReader::BookReader(const std::filesystem::path& path, char decimal_mark, int threads)
    : csv_(path, field_names), style_{csv_.delimiter(), decimal_mark}, threads_(threads), positions_(field_count) {
  locate_columns(path);
  csv_.read(rows_ahead_);
}

bool BookReader::has_dividend() const { return positions_[dividend].has_value(); }

void BookReader::locate_columns(const std::filesystem::path& path) {
  const std::string place = fmt::format("{}, line {}", path.string(), csv_.header_line());
  for (std::size_t column = 0; column < csv_.header().size(); ++column) {
    const std::string& title = csv_.header()[column];
    const auto field = std::find(field_names.begin(), field_names.end(), io::keyword(title)) - field_names.begin();
    if (field < barrier || (field == field_count && !title.empty())) {
      least_width_ = column + 1;
    }
    if (field < field_count && positions_[field]) {
      throw Error(ErrorCode::invalid_input, fmt::format("{}: the column {} appears twice", place, field_names[field]),
                  "Remove or rename one of them.");
    }
    if (field < field_count) {
      positions_[field] = column;
    } else if (!title.empty()) {
      ignored_.push_back(title);
    }
  }
  std::vector<std::string_view> missing;
  for (const Field field : {contract, type, spot, strike, expiry, rate, volatility}) {
    if (!positions_[field]) {
      missing.push_back(field_names[field]);
    }
  }
  if (!missing.empty()) {
    std::vector<std::string> found(std::min<std::size_t>(csv_.header().size(), 30));
    std::transform(csv_.header().begin(), csv_.header().begin() + std::ssize(found), found.begin(), io::quoted);
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: missing column {}; the header has {}", place, fmt::join(missing, ", "),
                            fmt::join(found, ", ")),
                "A book needs contract, type, spot, strike, expiry, rate and volatility; dividend is optional.");
  }
}

std::string_view BookReader::cell(const io::CsvRows& rows, std::int64_t row, int field) const {
  return rows.cell(row, positions_[field].value_or(io::CsvReader::most_columns));
}

/// A row of the wrong width may have its cells under the wrong names. Only blank and optional
/// columns can be left off its end.
void BookReader::check_width(const io::CsvRows& rows, std::int64_t row) const {
  std::size_t width = rows.width(row);
  while (width > least_width_ && io::trimmed(rows.cell(row, width - 1)).empty()) {
    --width;
  }
  const std::vector<std::string>& header = csv_.header();
  if (width < least_width_) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("column {}: the row ends before it, with {} of {} cells; it starts {}",
                            io::quoted(header[width]), width, header.size(), io::quoted(rows.cell(row, 0))),
                "Give the row a cell for every column, or delete it if it is a note or a total.");
  }
  if (width > header.size()) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("column {}: {} lies past the header's {} columns", width,
                            io::quoted(rows.cell(row, width - 1)), header.size()),
                fmt::format("Put quotes around any cell that holds {}.", io::quoted(std::string(1, csv_.delimiter()))));
  }
}

double BookReader::read_number(std::string_view text, int field) const {
  using Fault = io::Number::Fault;
  const io::Number number = io::parse_number(text, style_);
  const bool yearly = field == rate || field == dividend || field == volatility;
  switch (number.fault) {
    case Fault::empty: refuse_cell(field, "", "", field == dividend ? "Write 0 for no dividend." : "Fill it in.");
    case Fault::ambiguous:
      refuse_cell(field, text, "is ambiguous: its mark may be a decimal mark or may group thousands",
                  "Pass --decimal point or --decimal comma.");
    case Fault::out_of_range: refuse_cell(field, text, "is outside the range of a double", "Check its exponent.");
    case Fault::not_a_number:
      refuse_cell(field, text, "is not a number",
                  field == expiry ? "Write the years to expiry, such as 0.5." : "Write a number, such as 0.25.");
    case Fault::none: break;
  }
  if ((number.percent && !yearly) || (number.currency && (yearly || field == expiry))) {
    refuse_cell(field, text, "has the wrong unit",
                "Percentages suit rate, dividend and volatility; currency signs suit prices.");
  }
  return number.value;
}

Option BookReader::read_option(const io::CsvRows& rows, std::int64_t row) const {
  check_width(rows, row);
  const auto number = [&](Field field) { return positions_[field] ? read_number(cell(rows, row, field), field) : 0; };
  const Option option{read_contract(cell(rows, row, contract)),
                      read_type(cell(rows, row, type)),
                      number(spot),
                      number(strike),
                      number(expiry),
                      number(rate),
                      number(dividend),
                      number(volatility)};
  for (const Field field : {barrier, rebate, fixings}) {
    if (const std::string_view text = io::trimmed(cell(rows, row, field)); !text.empty() && number(field) != 0) {
      refuse_cell(field, text, fmt::format("is not supported for {}", name(option.contract)),
                  "Leave it empty. Asians are averaged continuously, and no contract has a barrier.",
                  ErrorCode::unsupported);
    }
  }
  if (const auto fault = find_fault(option)) {
    const int field =
        static_cast<int>(std::find(field_names.begin(), field_names.end(), fault->column) - field_names.begin());
    refuse_cell(field, cell(rows, row, field), fault->problem, fault->remedy);
  }
  return option;
}

BookPart BookReader::next() {
  std::swap(rows_, rows_ahead_);
  const io::CsvRows& rows = rows_;
  const std::int64_t count = rows.size();
  if (!style_.is_known()) {
    for (std::int64_t row = 0; row < count && !(row >= 1000 && style_.is_known()); ++row) {
      for (int field = spot; field <= volatility; ++field) {
        style_.observe(cell(rows, row, field));
      }
    }
  }

  const auto codes = [count] { return Array::empty(DType::uint8, {count}); };
  const auto numbers = [count] { return Array::empty(DType::float64, {count}); };
  BookPart part{&rows,
                {codes(), codes(), numbers(), numbers(), numbers(), numbers(), numbers(), numbers()},
                std::vector<std::unique_ptr<Error>>(count)};
  const OptionBook& book = part.book;
  core::parallel_for(threads_, 1 + (count + rows_per_task - 1) / rows_per_task, [&](std::int64_t task) {
    if (task == 0) {
      csv_.read(rows_ahead_);
      return;
    }
    for (std::int64_t row = (task - 1) * rows_per_task; row < std::min(count, task * rows_per_task); ++row) {
      Option option;  // A spot of zero, which `price` refuses.
      try {
        option = read_option(rows, row);
      } catch (const Error& problem) {
        part.problems[row] = std::make_unique<Error>(problem);
      }
      const auto store = [row]<class T>(const Array& column, T value) { static_cast<T*>(column.data())[row] = value; };
      store(book.contract, option.contract);
      store(book.type, option.type);
      store(book.spot, option.spot);
      store(book.strike, option.strike);
      store(book.expiry, option.expiry);
      store(book.rate, option.rate);
      store(book.dividend, option.dividend);
      store(book.volatility, option.volatility);
    }
  });
  return part;
}

}  // namespace certa::cli
