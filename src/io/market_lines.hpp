// The lines of a Matrix Market file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace certa::io {

struct MarketHeader {
  enum class Field { real, integer, complex, pattern };
  enum class Symmetry { general, symmetric, skew, hermitian };
  static constexpr std::string_view field_names[]{"real", "integer", "complex", "pattern"};
  static constexpr std::string_view symmetry_names[]{"general", "symmetric", "skew-symmetric", "hermitian"};

  bool is_coordinate = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t promised = 0;

  /// The doubles that hold one value.
  int parts() const { return field == Field::complex ? 2 : 1; }
};

/// What a run of whole lines holds. Lines count from its first, and 0 means none.
struct MarketPiece {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  /// With a fault, it ends at that line.
  std::int64_t lines = 0;
  std::int64_t above_diagonal = 0;
  std::int64_t below_diagonal = 0;
  std::int64_t first_above = 0;
  std::int64_t first_below = 0;
  std::int64_t first_stray = 0;
  std::string fault;
  std::string remedy;
};

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Removes the first line from `text`, and returns its words.
std::vector<std::string_view> take_words(std::string_view& text);

/// `text` ends with a line's end.
MarketPiece parse_entries(const MarketHeader& header, std::string_view text);

}  // namespace certa::io
