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
Library open_library(const std::filesystem::path& name);
bool is_library_loaded(const std::string& name);

/// The folder of the program or library that holds certa's code.
std::filesystem::path own_folder();

/// Whether the file is a 32-bit or a 64-bit library. It is 0 if the file is no library.
int library_bits(const std::filesystem::path& file);

/// The folders of a PATH-like environment variable.
std::vector<std::filesystem::path> folders_in(const char* variable);
/// The folders in which a file name is sought. On Linux they are LD_LIBRARY_PATH, this program's own run path and the
/// system's folders. On Windows they are certa's folder, the program's, System32 and PATH.
std::vector<std::filesystem::path> loader_folders();
/// The folders in which NVIDIA's driver is sought before those.
std::vector<std::filesystem::path> driver_folders();
/// Where conda and the CUDA toolkit put NVIDIA's libraries.
std::vector<std::filesystem::path> toolkit_folders();
/// Where one of NVIDIA's wheels puts them, given its folder such as nvidia/cublas.
std::filesystem::path libraries_of_wheel(const std::filesystem::path& package);

struct LibraryNames {
  const char* driver;
  const char* openblas;
  char path_separator;
};
extern const LibraryNames library_names;

/// The file of one of NVIDIA's libraries, such as libcublas.so.13 or cublas64_13.dll for the stem "cublas".
std::string versioned_file(std::string_view stem, int major_version);
std::string nvrtc_builtins_file(int major_version, int minor_version);
/// The start of a library's file name, which its other versions share.
std::string without_version(const std::string& file);

}  // namespace certa::platform
