// UTF-16 text, which Excel's "Unicode Text" and Windows PowerShell's `>` write.
#pragma once

#include <string>
#include <string_view>

namespace certa::io {

/// Whether the bytes start with the byte-order mark of UTF-16, in either order.
inline bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

/// Converts a whole text that starts with that mark, and drops the mark. Throws invalid_input if the text is cut short
/// or is not UTF-16. The message does not name the file.
std::string utf8_from_utf16(std::string_view bytes_with_mark);

}  // namespace certa::io
