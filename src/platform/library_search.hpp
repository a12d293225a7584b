// Finds the libraries that are loaded on first use, and says why when it cannot.
#pragma once

#include <string>

#include "platform/library.hpp"

namespace certa::platform {

struct LibrarySpec {
  /// The library's name in messages, such as cuBLAS.
  std::string title;
  /// The versioned file name, such as libcublas.so.13.
  std::string file;
  /// How to get it, as a sentence.
  std::string install;
  /// These are searched before the system's loader is asked.
  std::vector<std::filesystem::path> folders;
  /// These are searched if the loader does not find it.
  std::vector<std::filesystem::path> last_folders{};
};

/// The folders of CERTA_LIBRARY_PATH and then, if pip installed certa, the given folder of pip's site-packages.
std::vector<std::filesystem::path> preferred_folders(const std::filesystem::path& in_site_packages);

/// Throws library_missing, library_wrong_version or library_wrong_bitness, with the folders searched.
platform::Library load_library(const LibrarySpec& spec);

/// An entry point of a vendor's library. Throws library_wrong_version if it has none of that name.
void* require_symbol(const platform::Library& library, const std::string& name);

/// Calls it with exactly these argument types.
template <class Result, class... Arguments>
Result call_symbol(void* symbol, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(symbol)(arguments...);
}

}  // namespace certa::platform
