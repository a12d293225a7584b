// Which rows and columns of delimited text hold the array. It is inferred from a sample, the file's first rows.
// Headings are the rows above the data, and labels are the cells on the left that name their rows.
#pragma once

#include <string>
#include <vector>

#include "io/delimited/text_sample.hpp"

namespace certa::io {

struct TextLayout {
  char delimiter = ',';
  DecimalStyle style;
  /// The sample's first record that lies below the headings.
  std::size_t first_position = 0;
  /// A row has empty cells before `first_label`, labels before `first_column`, and the array's before `end_column`.
  std::size_t first_label = 0;
  std::size_t first_column = 0;
  std::size_t end_column = 0;
  /// The row of column names. Its text is the sample's.
  std::optional<Record> header;
  /// Whether a row that repeats a header of integers would fit among the others.
  bool header_could_be_data = true;
  std::vector<std::string> column_names;
  std::vector<std::string> warnings;

  bool has_labels() const { return first_column > first_label; }
  /// A phrase for the summary, such as "separated by tabs, decimal commas".
  std::string description() const;
};

/// Where the sample can be read in two ways, this throws and names the option that decides it.
TextLayout find_layout(const TextSample& sample, const TextOptions& options);

}  // namespace certa::io
