// Reads a table's cell as each type that a member can have. xva/names.hpp has the words of the enumerations.
#include "xva/files/records.hpp"

#include <fmt/format.h>

#include "io/text/text.hpp"
#include "xva/names.hpp"

namespace certa::xva {
namespace {

template <class Enum>
Enum read_word(const Table& table, int column, std::string_view remedy) {
  const std::optional<Enum> value = base::value_named<Enum>(io::keyword(table.cell(column)));
  if (!value) {
    table.refuse(column, "is not one that certa knows", remedy);
  }
  return *value;
}

}  // namespace

void read_cell(const Table& table, int column, std::string& value) { value = table.text(column); }
void read_cell(const Table& table, int column, double& value) { value = table.number(column); }
void read_cell(const Table& table, int column, int& value) { value = table.whole_number(column); }
void read_cell(const Table& table, int column, bool& value) { value = table.yes_or_no(column); }
void read_cell(const Table& table, int column, Time& value) { value = table.time(column); }
void read_cell(const Table& table, int column, std::vector<double>& value) { value = table.numbers(column); }

void read_cell(const Table& table, int column, TradeType& value) {
  const std::optional<TradeType> type = base::value_named<TradeType>(io::keyword(table.cell(column)));
  if (!type) {
    const std::vector<std::string_view> names = base::all_names<TradeType>();
    table.refuse(column, "is not one that certa values",
                 fmt::format("Write {} or {}.", fmt::join(names.begin(), names.end() - 1, ", "), names.back()),
                 ErrorCode::unsupported);
  }
  value = *type;
}

void read_cell(const Table& table, int column, Direction& value) {
  value = read_word<Direction>(table, column, "Write payer or receiver, or for forwards and options long or short.");
}

void read_cell(const Table& table, int column, OptionRight& value) {
  value = read_word<OptionRight>(
      table, column, "Write call or put, or for a swaption payer or receiver. Only European options are valued.");
}

void read_cell(const Table& table, int column, Settlement& value) {
  value = read_word<Settlement>(table, column, "Write physical or cash.");
}

void read_cell(const Table& table, int column, DayCount& value) {
  value = read_word<DayCount>(table, column, "Write ACT/365, ACT/360 or 30/360.");
}

io::Column::Kind io_kind_of(CellContent content) {
  switch (content) {
    case CellContent::rate: return io::Column::rate;
    case CellContent::amount: return io::Column::amount;
    case CellContent::whole_number: return io::Column::plain;
    case CellContent::time: return io::Column::time;
    case CellContent::text:
    case CellContent::index_name: break;
  }
  return io::Column::text;
}

}  // namespace certa::xva
