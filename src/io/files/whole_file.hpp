// Files that are read or written in one piece, and the lines of their text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iterator>
#include <string>
#include <string_view>

namespace certa::io {

/// Whether the path exists. It is also false if the system will not say.
inline bool is_there(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

/// These two test the size of a regular file before it is parsed. A pipe always passes, as it can be read only once.
void require_at_most(const std::filesystem::path& path, std::uintmax_t max_bytes);
bool has_more_lines(const std::filesystem::path& path, std::int64_t max_lines);

/// The file's bytes. A file of more than `max_bytes` is refused without being read.
std::string read_whole(const std::filesystem::path& path, std::uintmax_t max_bytes);
/// The same, and it refuses one that is not text.
std::string read_text(const std::filesystem::path& path, std::uintmax_t max_bytes);

/// A line, as views of the whole text.
struct Line {
  int number;
  /// The line without the blanks around it.
  std::string_view text;
  /// The line with those blanks and with its ending.
  std::string_view whole;
};

/// A range that is its own iterator. Lines are found as they are reached, as a list could be 40 times the text's size.
class Lines {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  using value_type = Line;
  using difference_type = std::ptrdiff_t;
  // NOLINTEND(readability-identifier-naming)

  explicit Lines(std::string_view text) : rest_(text) { ++*this; }

  Lines begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool empty() const { return line_.whole.empty(); }

  const Line& operator*() const { return line_; }
  Lines& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return empty(); }

 private:
  std::string_view rest_;
  Line line_{};
};

/// The lines may end in LF, CRLF or CR. A byte-order mark is no part of the first.
Lines lines_of(std::string_view text);

/// Replaces the file whole, or not at all.
void write_whole(const std::filesystem::path& path, std::string_view bytes);
/// Makes the folder and its parents, unless they exist.
void make_folder(const std::filesystem::path& path);

}  // namespace certa::io
