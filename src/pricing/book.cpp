// The public functions that find a book's columns by name, and that convert between rows and columns.
#include <fmt/format.h>

#include <array>

#include "certa/error.hpp"
#include "io/text/text.hpp"
#include "pricing/names.hpp"
#include "pricing/schema.hpp"

namespace certa {
namespace {

using pricing::Field;

/// A column's value in one row. A column of one element serves every row, and an empty one gives `absent`.
template <class T>
T cell_at(const Array& column, std::int64_t row, T absent) {
  if (column.size() == 0) {
    return absent;
  }
  if (column.size() == 1) {
    return column.values<T>()[0];
  }
  if (row < 0 || row >= column.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("option_at: a book of {} rows has no row {}", column.size(), row), "Count rows from 0.");
  }
  return column.values<T>()[row];
}

}  // namespace

std::vector<std::string_view> option_columns(bool implied) {
  std::vector<std::string_view> names;
  names.reserve(pricing::field_count);
  for (const Field field : pricing::all_fields()) {
    names.push_back(pricing::field_name(field, implied));
  }
  return names;
}

bool is_required_column(std::string_view name) {
  for (const bool implied : {false, true}) {
    if (const std::optional<Field> field = pricing::field_named(name, implied)) {
      return pricing::spec_of(*field, implied).presence == pricing::Presence::required;
    }
  }
  return false;
}

Array& column(OptionBook& book, std::string_view name, bool implied) {
  const std::optional<Field> wanted = pricing::field_named(name, implied);
  Array* found = nullptr;
  pricing::for_each_field(book, [&](Field field, Array& array) {
    if (field == wanted) {
      found = &array;
    }
  });
  if (found == nullptr) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: there is no column {}", pricing::operation_name(implied), io::quoted(name)),
                fmt::format("The columns are {}.", fmt::join(option_columns(implied), ", ")));
  }
  return *found;
}

Option option_at(const OptionBook& book, std::int64_t row) {
  std::array<double, pricing::field_count> numbers{};
  pricing::for_each_number(
      book, [&](Field field, const Array& array) { numbers[index_of(field)] = cell_at(array, row, blank); });
  Option option{.contract = cell_at(book.contract, row, Contract::european),
                .type = cell_at(book.type, row, OptionType::call)};
  pricing::for_each_number(option, [&](Field field, double& value) { value = numbers[index_of(field)]; });
  return option;
}

OptionBook book_of(std::span<const Option> options) {
  // An optional column is left out if it is blank (NaN) in every option.
  std::array<bool, pricing::field_count> is_filled{};
  for (const Option& option : options) {
    pricing::for_each_number(option,
                             [&](Field field, double value) { is_filled[index_of(field)] |= !std::isnan(value); });
  }

  const std::int64_t rows = std::ssize(options);
  OptionBook book{.contract = Array::empty(DType::uint8, {rows}), .type = Array::empty(DType::uint8, {rows})};
  std::array<double*, pricing::field_count> columns{};
  pricing::for_each_number(book, [&](Field field, Array& array) {
    if (!is_optional(field) || is_filled[index_of(field)]) {
      array = Array::empty(DType::float64, {rows});
      columns[index_of(field)] = static_cast<double*>(array.data());
    }
  });

  auto* const contracts = static_cast<Contract*>(book.contract.data());
  auto* const types = static_cast<OptionType*>(book.type.data());
  for (std::int64_t row = 0; row < rows; ++row) {
    contracts[row] = options[row].contract;
    types[row] = options[row].type;
    pricing::for_each_number(options[row], [&](Field field, double value) {
      if (double* const cells = columns[index_of(field)]) {
        cells[row] = value;
      }
    });
  }
  return book;
}

}  // namespace certa
