// How the C interface writes text to its caller's buffer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace certa::capi {

/// Writes as much of `value` as fits, and a zero byte. Either pointer may be null.
inline void write_text(std::string_view value, char* buffer, std::int64_t length, std::int64_t* needed) {
  if (needed != nullptr) {
    *needed = std::ssize(value) + 1;
  }
  if (buffer != nullptr && length > 0) {
    std::size_t size = std::min<std::int64_t>(std::ssize(value), length - 1);
    // The text is cut between two characters. In UTF-8, a byte that continues a character starts with the bits 10.
    while (size > 0 && size < value.size() && (value[size] & 0xC0) == 0x80) {
      --size;
    }
    buffer[value.copy(buffer, size)] = '\0';
  }
}

}  // namespace certa::capi
