// Opens an array file. Its first bytes are read ahead into `head_`, and show whether it must be unpacked or converted
// from UTF-16.
#include "io/array_files/input_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "certa/error.hpp"
#include "io/array_files/foreign_formats.hpp"
#include "io/text/encoding.hpp"

namespace certa::io {

InputStream::InputStream(std::filesystem::path path) : path_(std::move(path)), file_(platform::File::open(path_)) {
  read_ahead(start_bytes);
  // These are the magic numbers of gzip, of a zip archive, and of an empty zip archive.
  if (head_.starts_with("\x1f\x8b")) {
    unpacker_ = unpack_gzip(path_, file_, head_);
  } else if (head_.starts_with("PK\3\4") || head_.starts_with("PK\5\6")) {
    if (has_workbook_extension(path_)) {
      refuse_workbook(path_);
    }
    unpacker_ = unpack_zip(path_, file_);
  }
  if (unpacker_) {
    size_ = unpacker_->size();
    head_.clear();
    source_has_ended_ = false;
    read_ahead(start_bytes);
  } else if (path_ != "-" && file_.size() > 0) {
    size_ = file_.size();
  }
  if (has_utf16_mark(head_)) {
    convert_from_utf16();
  } else if (constexpr std::string_view utf8_mark = "\ufeff"; head_.starts_with(utf8_mark)) {
    head_.erase(0, utf8_mark.size());
    size_.reset();
  }
}

void InputStream::require_within_limit(std::uint64_t bytes) const {
  if (unpacker_) {
    unpacker_->require_within_limit(bytes);
  }
}

std::size_t InputStream::read(std::span<char> buffer) {
  const std::size_t copied = head_.copy(buffer.data(), buffer.size(), head_used_);
  head_used_ += copied;
  return copied + read_source(buffer.subspan(copied));
}

/// A terminal would wait for more after its end, so an ended source is not asked again.
std::size_t InputStream::read_source(std::span<char> buffer) {
  if (source_has_ended_) {
    return 0;
  }
  const std::size_t count = unpacker_ ? unpacker_->read(buffer) : file_.read(buffer);
  source_has_ended_ = count < buffer.size();
  return count;
}

void InputStream::read_ahead(std::size_t bytes) {
  const std::size_t held = head_.size();
  head_.resize(held + bytes);
  head_.resize(held + read_source(std::span(head_).subspan(held)));
}

void InputStream::convert_from_utf16() {
  while (!source_has_ended_) {
    if (std::max<std::uint64_t>(size_.value_or(0), head_.size()) > max_utf16_bytes) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{} is past the limit of {} bytes for UTF-16", path_.string(), max_utf16_bytes),
                  "Save it as UTF-8.");
    }
    read_ahead(1 << 18);
  }
  try {
    head_ = utf8_from_utf16(head_);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", path_.string(), error.message()), error.remedy());
  }
  size_ = head_.size();
}

}  // namespace certa::io
