// Converts UTF-16 to UTF-8 with the C library's iconv.
#include "io/text/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <cstdint>

#include "certa/error.hpp"

namespace certa::io {

std::string utf8_from_utf16(std::string_view bytes_with_mark) {
  // Two bytes of UTF-16 become at most three of UTF-8.
  std::string text(bytes_with_mark.size() / 2 * 3, '\0');
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorCode::unsupported, "the text is UTF-16, and this system's C library has no converter for it",
                "Save the file as UTF-8.");
  }
  char* input = const_cast<char*>(bytes_with_mark.data());
  std::size_t input_left = bytes_with_mark.size();
  char* output = text.data();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left != 0) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("the text starts as UTF-16 does, but is damaged or cut short at byte {}",
                            bytes_with_mark.size() - input_left),
                "Save the file again, as UTF-8.");
  }
  text.resize(text.size() - output_left);
  return text;
}

}  // namespace certa::io
