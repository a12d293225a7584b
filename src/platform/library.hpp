// Shared libraries loaded at run time. None is ever unloaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace certa::platform {

struct Library {
  /// It is null if the library did not load, and `failure` then holds the loader's message.
  void* handle = nullptr;
  std::filesystem::path path;
  std::string failure;

  /// Returns null if the library has no such symbol.
  void* symbol(const char* name) const;
};

/// `name` is a path, or a file name for the system's loader to find.
Library open_library(const std::string& name);
bool is_library_loaded(const std::string& name);

/// The folder of the program or library that holds certa's code.
std::filesystem::path own_folder();

/// Whether the file is a 32-bit or a 64-bit library. It is 0 if the file is no library.
int library_bits(const std::filesystem::path& file);

/// The folders of a PATH-like environment variable.
std::vector<std::filesystem::path> folders_in(const char* variable);
/// The folders that the loader searches: LD_LIBRARY_PATH, this program's own run path and the system's folders.
std::vector<std::filesystem::path> loader_folders();

}  // namespace certa::platform
