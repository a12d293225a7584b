// Finds the libraries that are loaded on first use, and says why when it cannot.
#pragma once

#include <string>

#include "platform/library.hpp"

namespace certa::core {

struct LibrarySpec {
  std::string title;
  /// The versioned file name, such as libcublas.so.13.
  std::string file;
  /// How to get it, as a sentence.
  std::string install;
  /// Searched before the system's loader is asked.
  std::vector<std::filesystem::path> folders;
  /// Searched afterwards.
  std::vector<std::filesystem::path> last_folders{};
};

/// Throws library_missing, library_wrong_version or library_wrong_bitness, with the folders searched.
platform::Library load_library(const LibrarySpec& spec);

}  // namespace certa::core
