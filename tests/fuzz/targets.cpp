#include "fuzz/targets.hpp"

#include <algorithm>
#include <fstream>

#include "certa/error.hpp"

namespace certa::fuzz {

namespace fs = std::filesystem;

std::vector<Target> all_targets(const fs::path& examples) {
  std::vector<Target> all;
  for (const auto& group : {array_targets(), table_targets(examples), mersenne_targets(), text_targets()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

std::string refusal_of(const Target& target, std::string_view bytes, const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directories(folder);
  try {
    target.read(bytes, folder);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::internal || error.message().empty() || error.remedy().empty()) {
      throw;
    }
    return error.message();
  }
  return {};
}

fs::path put(const fs::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::vector<std::string> parts_of(std::string_view bytes, std::size_t count) {
  std::vector<std::string> parts(count);
  for (std::string& part : parts) {
    part = bytes.substr(0, bytes.find('\f'));
    bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
  }
  return parts;
}

std::string confined(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace_if(text, [](char c) { return c == '/' || c == '\\'; }, '_');
  return text;
}

void require(bool holds, const char* property) {
  if (!holds) {
    throw std::logic_error(property);
  }
}

}  // namespace certa::fuzz
