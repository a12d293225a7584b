// Arrays in files. An input's format is told by its contents, and an output's by its extension.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "certa/array.hpp"
#include "certa/error.hpp"
#include "io/array_files/input_stream.hpp"

namespace certa::io {

/// What a reader does with integers. Those that are kept become int32 or int64. A text file holds integers if no cell
/// has a fraction or an exponent.
enum class Integers { as_float64, kept };

/// The delimiter of a file whose cells are separated by any run of spaces and tabs.
inline constexpr char blank_delimiter = ' ';
/// The delimiter of a file with one cell on each line.
inline constexpr char no_delimiter = '\n';

/// What the user stated about delimited text. What is left out is inferred from the file, or is an error if the file
/// can be read in two ways.
struct TextOptions {
  enum class Answer { automatic, yes, no };
  enum class EmptyRows { automatic, skip, nan };

  char decimal_mark = 0;
  char delimiter = 0;
  Answer header = Answer::automatic;
  Answer row_labels = Answer::automatic;
  EmptyRows empty_rows = EmptyRows::automatic;
};

/// An array, and how its file was understood.
struct ArrayFile {
  Array array;
  /// For the summary, such as "comma-separated, header on line 1".
  std::string layout;
  /// Text has no vectors, so a single column stands for one.
  bool is_text = true;
  /// The names of the first columns, if the file has any.
  std::vector<std::string> column_names{};
  std::vector<std::string> warnings{};
};

enum class ArrayFormat { npy, matrix_market, octave, labview, delimited };

/// Throws for a format that certa does not read, and says how to export from it.
ArrayFormat format_of(const InputStream& input);

ArrayFile read_array(InputStream& input, Integers integers, const TextOptions& options = {});

/// Throws unless `write_array` can tell the format from this name.
void require_output_format(const std::filesystem::path& path);
/// `array` is contiguous and on the host.
void write_array(const std::filesystem::path& path, const Array& array);

}  // namespace certa::io
