// Cells of the comma-separated files that certa writes. Each is appended with its comma.
#pragma once

#include <string>
#include <string_view>

namespace certa::io {

/// Text that a spreadsheet would run as a formula gets a leading apostrophe.
void append_cell(std::string& row, std::string_view text);
/// The fewest digits that read back as the same double.
void append_cell(std::string& row, double value);
/// Turns the last comma into a line break.
inline void end_row(std::string& row) { row.back() = '\n'; }

}  // namespace certa::io
