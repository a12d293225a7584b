// Hides compression and the text encoding from the readers of array files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/array_files/unpack.hpp"
#include "platform/file.hpp"

namespace certa::io {

/// The contents of a file or a pipe, read once from start to end. A gzip file or a zip archive of one file is unpacked,
/// UTF-16 with a byte-order mark becomes UTF-8, and any such mark is dropped.
class InputStream {
 public:
  /// UTF-16 is converted whole.
  static constexpr std::size_t max_utf16_bytes = 1 << 30;

  explicit InputStream(std::filesystem::path path);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// The first few kilobytes, which tell the format.
  std::string_view start() const { return std::string_view(head_).substr(0, start_bytes); }
  /// The size of the contents, if it is known before they are read.
  std::optional<std::uint64_t> size() const { return size_; }
  /// Throws if a compressed file may not unpack to this size. Call it before allocating what a header asks for.
  void require_within_limit(std::uint64_t bytes) const;

  /// Fills `buffer` unless the contents end first, and returns the bytes read.
  std::size_t read(std::span<char> buffer);

 private:
  static constexpr std::size_t start_bytes = 4096;

  std::size_t read_source(std::span<char> buffer);
  /// Appends up to `bytes` to `head_`.
  void read_ahead(std::size_t bytes);
  void convert_from_utf16();

  std::filesystem::path path_;
  platform::File file_;
  std::unique_ptr<Unpacker> unpacker_;
  std::optional<std::uint64_t> size_;
  /// What was read ahead. `read` gives it out first.
  std::string head_;
  std::size_t head_used_ = 0;
  bool source_has_ended_ = false;
};

}  // namespace certa::io
