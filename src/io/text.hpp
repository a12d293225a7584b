#pragma once

#include <string>
#include <string_view>

namespace certa::io {

std::string_view trimmed_at_length(std::string_view text);

/// Without surrounding blanks, no-break spaces included.
inline std::string_view trimmed(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < 127; };
  return text.empty() || (is_visible(text.front()) && is_visible(text.back())) ? text : trimmed_at_length(text);
}

/// The form in which names are compared: " Asian Arithmetic" becomes "asian_arithmetic".
std::string keyword(std::string_view text);

/// A user's text for a message: in quotes, cut short if long, and with control characters escaped.
std::string quoted(std::string_view text);

}  // namespace certa::io
