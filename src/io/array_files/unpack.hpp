// The contents of gzip files, through zlib, and of zip archives, through libzip.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/file.hpp"

namespace certa::io {

/// A compressed file may unpack to `unpacked_bytes_allowed`, or to `max_expansion` times its own size if that is more.
/// Deflate can expand a thousandfold, so without a limit a small file could fill the memory.
inline constexpr std::uint64_t unpacked_bytes_allowed = 256 << 20;
inline constexpr std::uint64_t max_expansion = 100;

class Unpacker {
 public:
  virtual ~Unpacker() = default;

  /// Fills `buffer` unless the contents end first. The checksum is verified when they end.
  virtual std::size_t read(std::span<char> buffer) = 0;
  /// The size of the contents, if the format states it in advance.
  virtual std::optional<std::uint64_t> size() const = 0;
  /// Throws if contents of this size are past the limit.
  virtual void require_within_limit(std::uint64_t bytes) const = 0;
};

/// `start` is what has already been read of `file`, which must outlive the result.
std::unique_ptr<Unpacker> unpack_gzip(const std::filesystem::path& path, platform::File& file, std::string start);

/// The archive must hold exactly one file.
std::unique_ptr<Unpacker> unpack_zip(const std::filesystem::path& path, const platform::File& file);

}  // namespace certa::io
