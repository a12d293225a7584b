// A file holds a version line, a checksum, and then the key and the binary's parts, each after its length.
#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "arrays/user_kernels/compiled.hpp"
#include "certa/error.hpp"
#include "io/atomic_file.hpp"
#include "io/digest.hpp"
#include "platform/system.hpp"

namespace certa::arrays::user_kernels {
namespace {

std::filesystem::path path_for(const std::string& key) {
  return platform::cache_folder() / "kernels" / fmt::format("{:016x}", std::hash<std::string>()(key));
}

std::string contents_for(const std::string& key, const Binary& binary) {
  std::string body;
  for (const std::string* part : {&key, &binary.cubin, &binary.symbol, &binary.signature, &binary.log}) {
    body += fmt::format("{}\n{}", part->size(), *part);
  }
  return fmt::format("certa kernel 1 {}\n{}", io::crc32(body), body);
}

}  // namespace

std::optional<Binary> find_cached(const std::string& key) {
  std::stringstream file;
  file << std::ifstream(path_for(key), std::ios::binary).rdbuf();
  Binary binary;
  std::string skipped;
  std::getline(file, skipped);
  for (std::string* part : {&skipped, &binary.cubin, &binary.symbol, &binary.signature, &binary.log}) {
    std::size_t size = 0;
    file >> size;
    part->resize(std::min(size, file.view().size()));
    file.ignore().read(part->data(), std::ssize(*part));
  }
  return file.view() == contents_for(key, binary) ? std::optional(binary) : std::nullopt;
}

void keep_cached(const std::string& key, const Binary& binary) {
  std::error_code shown_by_the_write;
  std::filesystem::create_directories(path_for(key).parent_path(), shown_by_the_write);
  io::AtomicFile file(path_for(key));
  file.write(contents_for(key, binary));
  file.commit();
}

}  // namespace certa::arrays::user_kernels
