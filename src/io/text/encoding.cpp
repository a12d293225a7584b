// Converts UTF-16 to UTF-8 with Boost.Locale's decoder.
#include "io/text/encoding.hpp"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

#include "certa/error.hpp"

namespace certa::io {

std::string utf8_from_utf16(std::string_view bytes_with_mark) {
  namespace utf = boost::locale::utf;
  const auto refuse = [](std::size_t byte) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("the text starts as UTF-16 does, but is damaged or cut short at byte {}", byte),
                "Save the file again, as UTF-8.");
  };
  const std::size_t high = bytes_with_mark.starts_with('\xfe') ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes_with_mark.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes_with_mark[at + high]) << 8 |
                                   static_cast<unsigned char>(bytes_with_mark[at + 1 - high]));
  }
  std::string text;
  for (auto next = units.cbegin(); next != units.cend();) {
    const std::size_t byte = 2 + 2 * (next - units.cbegin());
    const utf::code_point code = utf::utf_traits<char16_t>::decode(next, units.cend());
    if (code == utf::illegal || code == utf::incomplete) {
      refuse(byte);
    }
    utf::utf_traits<char>::encode(code, std::back_inserter(text));
  }
  if (bytes_with_mark.size() % 2 != 0) {
    refuse(bytes_with_mark.size() - 1);
  }
  return text;
}

}  // namespace certa::io
