#pragma once

#include <string>
#include <string_view>

namespace certa::io {

/// Without surrounding blanks, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// The form in which names are compared: " Asian Arithmetic" becomes "asian_arithmetic".
std::string keyword(std::string_view text);

/// A user's text for a message: in quotes, cut short if long, and with control characters escaped.
std::string quoted(std::string_view text);

}  // namespace certa::io
