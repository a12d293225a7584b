// SHA3-256 and MD5 through Nettle, and CRC-32 through zlib.
#include "io/files/digest.hpp"

#include <fmt/format.h>
#include <nettle/md5.h>
#include <nettle/sha3.h>
#include <zlib.h>

#include <array>
#include <span>

namespace certa::io {
namespace {

const std::uint8_t* bytes_at(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

}  // namespace

std::string sha3_256(std::initializer_list<std::string_view> pieces) {
  sha3_256_ctx state{};
  sha3_256_init(&state);
  for (const std::string_view piece : pieces) {
    sha3_256_update(&state, piece.size(), bytes_at(piece));
  }
  std::array<std::uint8_t, SHA3_256_DIGEST_SIZE> digest{};
  sha3_256_digest(&state, digest.size(), digest.data());
  return {digest.begin(), digest.end()};
}

std::string md5(std::string_view bytes) {
  md5_ctx state{};
  md5_init(&state);
  md5_update(&state, bytes.size(), bytes_at(bytes));
  std::array<std::uint8_t, MD5_DIGEST_SIZE> digest{};
  md5_digest(&state, digest.size(), digest.data());
  return {digest.begin(), digest.end()};
}

std::uint32_t crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, bytes_at(bytes), bytes.size()));
}

std::string hexadecimal(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::span(bytes_at(bytes), bytes.size()), ""));
}

}  // namespace certa::io
