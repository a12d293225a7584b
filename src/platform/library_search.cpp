// Loads a library from the preferred folders, then through the system's loader, and then from the last-resort folders.
// If all fail, it looks through those folders for the cause.
#include "platform/library_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "certa/error.hpp"
#include "platform/system.hpp"
#include "platform/target.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> searched_folders(const LibrarySpec& spec) {
  std::vector<std::string> folders;
  for (const auto& group : {spec.folders, loader_folders(), spec.last_folders}) {
    for (const fs::path& folder : group) {
      if (std::find(folders.begin(), folders.end(), folder.string()) == folders.end()) {
        folders.push_back(folder.string());
      }
    }
  }
  return folders;
}

/// Another major version of `file` in the folder, or an empty path.
fs::path other_version(const fs::path& folder, const std::string& file) {
  const std::string stem = without_version(file);
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(stem) && !name.starts_with(file)) {
      return entry.path();
    }
  }
  return {};
}

/// Looks for what the user may take to be the library: a 32-bit build, one that does not load, or another version.
Error explain_absence(const LibrarySpec& spec, const std::string& loader_failure) {
  const std::vector<std::string> folders = searched_folders(spec);
  const auto error = [&](ErrorCode code, const std::string& found, std::string_view also) {
    return Error(code,
                 fmt::format("{} {} (searched {}{})", spec.title, found, fmt::join(folders, ", "),
                             is_windows ? "" : ", and the loader's cache"),
                 spec.install + std::string(also));
  };
  for (const fs::path folder : folders) {
    const fs::path file = folder / spec.file;
    std::error_code unreadable;
    if (library_bits(file) == 32) {
      return error(ErrorCode::library_wrong_bitness, fmt::format("at {} is 32-bit, and certa is 64-bit", file.string()),
                   " Take the 64-bit package.");
    }
    if (fs::exists(file, unreadable)) {
      return error(ErrorCode::library_missing,
                   fmt::format("at {} does not load: {}", file.string(), open_library(file).failure),
                   " That also brings the libraries it depends on.");
    }
  }
  for (const fs::path folder : folders) {
    if (const fs::path other = other_version(folder, spec.file); !other.empty()) {
      return error(ErrorCode::library_wrong_version,
                   fmt::format("is the wrong version: found {}, but {} is needed", other.string(), spec.file),
                   " Both versions can be installed side by side.");
    }
  }
  return error(ErrorCode::library_missing, fmt::format("is missing: {}", loader_failure), "");
}

/// The library from the first of the folders in which it loads. The handle is null if there is none.
Library open_in(const std::vector<fs::path>& folders, const std::string& file) {
  for (const fs::path& folder : folders) {
    if (Library library = open_library(folder / file); library.handle != nullptr) {
      return library;
    }
  }
  return {};
}

}  // namespace

std::vector<fs::path> folders_in(const char* variable) {
  std::vector<fs::path> folders;
  std::istringstream list(environment(variable).value_or(""));
  for (std::string folder; std::getline(list, folder, library_names.path_separator);) {
    if (!folder.empty()) {
      folders.emplace_back(folder);
    }
  }
  return folders;
}

std::vector<fs::path> preferred_folders(const fs::path& in_site_packages) {
  std::vector<fs::path> folders = folders_in("CERTA_LIBRARY_PATH");
  // pip installs certa's code in site-packages/certa.
  if (const fs::path own = own_folder(); own.filename() == "certa") {
    folders.push_back(own.parent_path() / in_site_packages);
  }
  return folders;
}

Library load_library(const LibrarySpec& spec) {
  // A copy that the host program loaded wins: two copies of a driver cannot share a process.
  Library library = is_library_loaded(spec.file) ? Library{} : open_in(spec.folders, spec.file);
  if (library.handle == nullptr) {
    library = open_library(spec.file);
  }
  const std::string loader_failure = library.failure;
  if (library.handle == nullptr) {
    library = open_in(spec.last_folders, spec.file);
  }
  if (library.handle == nullptr) {
    throw explain_absence(spec, loader_failure);
  }
  return library;
}

void* require_symbol(const Library& library, const std::string& name) {
  void* symbol = library.symbol(name.c_str());
  if (symbol == nullptr) {
    throw Error(ErrorCode::library_wrong_version, fmt::format("{} lacks the function {}", library.path.string(), name),
                "Remove that file, and install a current release of the library.");
  }
  return symbol;
}

}  // namespace certa::platform
