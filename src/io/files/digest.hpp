// Hashes by Nettle, and zlib's checksum.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace certa::io {

/// These give the digest's bytes.
std::string sha3_256(std::initializer_list<std::string_view> pieces);
std::string md5(std::string_view bytes);

std::uint32_t crc32(std::string_view bytes);

/// Two lower-case digits for each byte, in order.
std::string hexadecimal(std::string_view bytes);

}  // namespace certa::io
