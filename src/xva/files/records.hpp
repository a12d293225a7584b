// Fills a struct from a table's row, as xva/schema.hpp describes it. A member's type decides how its cell is read.
#pragma once

#include "xva/files/table.hpp"
#include "xva/schema.hpp"

namespace certa::xva {

/// What a row may have in a column.
enum class Presence : std::uint8_t {
  /// A blank cell is refused.
  required,
  /// A blank cell leaves the member's default.
  optional,
  /// The cell is not read.
  unused,
};

inline Presence usual_presence(const ColumnRules& rules) {
  return rules.is_required ? Presence::required : Presence::optional;
}

// Each of these sets a member from a cell that is not blank, and refuses one that is.
void read_cell(const Table& table, int column, std::string& value);
void read_cell(const Table& table, int column, double& value);
void read_cell(const Table& table, int column, int& value);
void read_cell(const Table& table, int column, bool& value);
void read_cell(const Table& table, int column, Time& value);
void read_cell(const Table& table, int column, std::vector<double>& value);
void read_cell(const Table& table, int column, TradeType& value);
void read_cell(const Table& table, int column, Direction& value);
void read_cell(const Table& table, int column, OptionRight& value);
void read_cell(const Table& table, int column, Settlement& value);
void read_cell(const Table& table, int column, DayCount& value);

template <class Value>
void read_cell(const Table& table, int column, std::optional<Value>& value) {
  read_cell(table, column, value.emplace());
}

io::Column::Kind io_kind_of(CellContent content);

/// The columns of the table that a Record is read from, in the order of its schema.
template <class Record>
std::vector<io::Column> columns_of() {
  std::vector<io::Column> columns;
  for_each_column<InputColumn, Record>([&](const auto& input) {
    columns.push_back(
        {.name = input.name, .kind = io_kind_of(input.rules.content), .is_required = input.rules.is_required});
  });
  return columns;
}

template <class Member>
void read_member(const Table& table, int column, const ColumnRules& rules, Presence presence, Member& member) {
  if (presence == Presence::unused) {
    return;
  }
  if constexpr (std::is_same_v<Member, std::string>) {
    if (rules.content == CellContent::index_name) {
      member = table.index_name(column);
      return;
    }
  }
  // A zero is a value only where a number or a name is expected. For a word or a list, it is a filler.
  constexpr bool zero_is_blank =
      std::is_enum_v<Member> || std::is_same_v<Member, bool> || std::is_same_v<Member, std::vector<double>>;
  if (presence == Presence::required || (zero_is_blank ? !table.is_blank_or_zero(column) : table.has(column))) {
    read_cell(table, column, member);
  }
}

/// Reads the current row into `record`, whose columns start at `first_column` of the table's. For each column,
/// `presence_of(column, rules)` says what this row may have there.
template <class Record, class PresenceOf>
void read_record(const Table& table, int first_column, const PresenceOf& presence_of, Record& record) {
  int column = first_column;
  for_each_column<InputColumn, Record>([&](const auto& input) {
    read_member(table, column, input.rules, presence_of(column, input.rules), record.*input.member);
    ++column;
  });
}

/// For a table that has just the record's columns, with the same rules in every row.
template <class Record>
Record read_record(const Table& table) {
  Record record;
  read_record(table, 0, [](int /*column*/, const ColumnRules& rules) { return usual_presence(rules); }, record);
  return record;
}

}  // namespace certa::xva
