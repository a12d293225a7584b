#include "io/text.hpp"

#include <fmt/core.h>

namespace certa::io {

std::string_view trimmed_at_length(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u200b", "\ufeff"}) {
      text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
      text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
    }
  }
  return text;
}

std::string keyword(std::string_view text) {
  std::string result(trimmed(text));
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') {
      c = static_cast<char>(c - 'A' + 'a');
    } else if (c == ' ' || c == '-') {
      c = '_';
    }
  }
  return result;
}

std::string quoted(std::string_view text) {
  constexpr std::size_t most = 60;
  std::string result = "'";
  for (const char c : text.substr(0, most)) {
    const auto code = static_cast<unsigned char>(c);
    result += code < ' ' || code == 127 ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return result + (text.size() > most ? "...'" : "'");
}

}  // namespace certa::io
