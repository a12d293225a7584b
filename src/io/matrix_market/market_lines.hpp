// The header of a Matrix Market file, and the parser of its lines of entries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"
#include "certa/array.hpp"

namespace certa::io {

/// What the banner, which is the file's first line, and the size line state.
struct MarketHeader {
  enum class Field { real, integer, complex, pattern };
  enum class Symmetry { general, symmetric, skew, hermitian };

  /// A coordinate file lists each entry with its row and column. An array file lists the values column by column.
  bool is_coordinate = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The entries that the file must store. With any symmetry, they are those of one triangle.
  std::int64_t promised_entries = 0;

  int doubles_per_value() const { return field == Field::complex ? 2 : 1; }
};

/// The entries of a chunk of whole lines. Line numbers count from 1 within the chunk, and 0 means that there is none.
struct MarketChunk {
  /// These two are empty for an array file.
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  /// The lines that were parsed. Parsing ends at a line with a problem.
  std::int64_t lines = 0;
  // The entries off the diagonal are counted only in a file with a symmetry, where each needs a mirror image.
  std::int64_t entries_above_diagonal = 0;
  std::int64_t entries_below_diagonal = 0;
  std::int64_t first_line_above_diagonal = 0;
  std::int64_t first_line_below_diagonal = 0;
  std::int64_t first_line_out_of_bounds = 0;
  /// What is wrong with the last line, if anything.
  std::string problem;
  std::string remedy;
};

/// The field in which elements of this type are written.
MarketHeader::Field market_field_of(DType dtype);

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Removes the first line from `text`, and returns its words.
std::vector<std::string_view> take_words(std::string_view& text);

/// `text` must be empty or end with a line's end, which is what stops the parser's scans.
MarketChunk parse_entries(const MarketHeader& header, std::string_view text);

}  // namespace certa::io

/// Beyond the standard, SciPy writes unsigned-integer, and some programs call the real field double.
template <>
inline constexpr auto certa::base::name_table<certa::io::MarketHeader::Field> =
    std::to_array<Named<io::MarketHeader::Field>>({
        {io::MarketHeader::Field::real, "real"},
        {io::MarketHeader::Field::integer, "integer"},
        {io::MarketHeader::Field::complex, "complex"},
        {io::MarketHeader::Field::pattern, "pattern"},
        {io::MarketHeader::Field::integer, "unsigned-integer"},
        {io::MarketHeader::Field::real, "double"},
    });

template <>
inline constexpr auto certa::base::name_table<certa::io::MarketHeader::Symmetry> =
    std::to_array<Named<io::MarketHeader::Symmetry>>({
        {io::MarketHeader::Symmetry::general, "general"},
        {io::MarketHeader::Symmetry::symmetric, "symmetric"},
        {io::MarketHeader::Symmetry::skew, "skew-symmetric"},
        {io::MarketHeader::Symmetry::hermitian, "hermitian"},
    });
