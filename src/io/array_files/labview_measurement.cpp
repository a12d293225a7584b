// LabVIEW's text measurement files (.lvm). A header of tags and values comes first, and then one or more segments. Each
// may have a header of its own, which starts with the tag Channels and ends with the column names.
#include <fmt/core.h>

#include "io/array_files/array_formats.hpp"
#include "io/delimited/array_cells.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

constexpr std::string_view time_column = "X_Value";

struct FileHeader {
  /// The line of column names, which every segment must repeat.
  std::string names;
  char delimiter = '\t';
  char decimal_mark = '.';
  /// The columns that hold channels, and not times or comments.
  std::vector<std::size_t> channels;
};

FileHeader read_file_header(RecordReader& records) {
  constexpr std::string_view decimal_tag = "Decimal_Separator";
  FileHeader header;
  std::optional<Record> record = records.next();
  for (; record && !record->text.starts_with(time_column); record = records.next()) {
    if (record->text.starts_with(decimal_tag) && record->text.substr(decimal_tag.size()).starts_with("\t,")) {
      header.decimal_mark = ',';
    }
  }
  if (!record) {
    records.refuse(1, "this LabVIEW measurement file has no line of column names that starts with X_Value",
                   "Write it again with segment headers, or with Write Delimited Spreadsheet.");
  }
  header.names = record->text;
  header.delimiter = record->text.substr(time_column.size()).starts_with(',') ? ',' : '\t';
  std::vector<Cell> names;
  records.split(*record, header.delimiter, names);
  names.resize(filled_width(names));
  if (names.back().text == "Comment") {
    names.pop_back();
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column].text != time_column) {
      header.channels.push_back(column);
    }
  }
  if (header.channels.empty()) {
    records.refuse(record->line, "no channel is named", "Write the file again, with at least one signal.");
  }
  return header;
}

void skip_segment_header(RecordReader& records, const FileHeader& header, std::int64_t first_line) {
  std::optional<Record> record = records.next();
  // Every line of a header starts with a tag, so a row of data is never skipped.
  const auto is_data = [](std::string_view text) {
    return text.find_first_of("\t,-0123456789") == 0 && text.find_first_of("0123456789") != std::string_view::npos;
  };
  while (record && !record->text.starts_with(time_column) && !is_data(record->text)) {
    record = records.next();
  }
  if (!record || record->text != header.names) {
    records.refuse(first_line, "the line is not data, and does not start a segment with the first segment's channels",
                   "Save each set of channels in a file of its own.");
  }
}

}  // namespace

ArrayFile read_labview_measurement(InputStream& input, Integers integers) {
  RecordReader records(input);
  const FileHeader header = read_file_header(records);
  ArrayBuilder builder(records, integers, {.delimiter = header.delimiter, .stated = header.decimal_mark});
  std::vector<Cell> cells;
  while (const std::optional<Record> record = records.next()) {
    records.split(*record, header.delimiter, cells);
    if (filled_width(cells) == 0) {
      continue;
    }
    if (parse_cell(cells[0].text, {}).kind == CellValue::Kind::text) {
      skip_segment_header(records, header, record->line);
      continue;
    }
    for (const std::size_t column : header.channels) {
      if (column >= cells.size() || !builder.append(cells[column].text, record->line, column)) {
        records.refuse(record->line, fmt::format("column {} holds no number", column + 1),
                       "Correct that line, or write the file again.");
      }
    }
  }
  const std::int64_t channels = std::ssize(header.channels);
  return builder.finish({builder.size() / channels, channels}, "LabVIEW measurements, without the times");
}

}  // namespace certa::io
