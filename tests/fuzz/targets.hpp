// One target for each of certa's readers, shared by the fuzzer and the tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace certa::fuzz {

struct Target {
  std::string_view name;
  /// Inputs that it reads without an error.
  std::vector<std::string> seeds;
  /// May write in the folder, which is empty.
  void (*read)(std::string_view bytes, const std::filesystem::path& folder);
};

/// Some seeds are the examples' files.
std::vector<Target> table_targets(const std::filesystem::path& examples);
std::vector<Target> array_targets();
std::vector<Target> mersenne_targets();
std::vector<Target> text_targets();
std::vector<Target> all_targets(const std::filesystem::path& examples);

/// Empties the folder and reads. Returns the message of a proper refusal, or nothing; any other failure is thrown.
std::string refusal_of(const Target& target, std::string_view bytes, const std::filesystem::path& folder);

std::filesystem::path put(const std::filesystem::path& path, std::string_view bytes);
/// The parts between form feeds, padded with empty ones.
std::vector<std::string> parts_of(std::string_view bytes, std::size_t count);
/// With no slashes or escapes, so that a path in it cannot lead out of the folder.
std::string confined(std::string_view bytes);
/// Throws std::logic_error, which no target may.
void require(bool holds, const char* property);

}  // namespace certa::fuzz
