// SHA3-256 and MD5 through OpenSSL, and CRC-32 through zlib.
#include "io/files/digest.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <memory>
#include <span>

#include "certa/error.hpp"

namespace certa::io {
namespace {

std::string digest(const char* name, std::initializer_list<std::string_view> pieces) {
  // MD5 only labels a file here, so FIPS mode need not forbid it.
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> method(EVP_MD_fetch(nullptr, name, "-fips"), EVP_MD_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool works = method && state && EVP_DigestInit(state.get(), method.get()) == 1;
  for (const std::string_view piece : pieces) {
    works = works && EVP_DigestUpdate(state.get(), piece.data(), piece.size()) == 1;
  }
  std::string bytes(works ? EVP_MD_get_size(method.get()) : 0, '\0');
  if (!works || EVP_DigestFinal(state.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr) != 1) {
    throw Error(ErrorCode::library_missing, fmt::format("OpenSSL cannot compute {}", name),
                "Enable its default provider in openssl.cnf.");
  }
  return bytes;
}

}  // namespace

std::string sha3_256(std::initializer_list<std::string_view> pieces) { return digest("SHA3-256", pieces); }
std::string md5(std::string_view bytes) { return digest("MD5", {bytes}); }

std::uint32_t crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string hexadecimal(std::string_view bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::span(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), ""));
}

}  // namespace certa::io
