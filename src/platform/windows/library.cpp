// Opens DLLs. certa does the search itself, so that it can say where it looked, and so that it never takes a DLL from
// the working folder as Windows would.
#include "platform/library.hpp"

#include <fmt/core.h>

#include <fstream>

#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;

const HMODULE own_module = pin_own_module();  // NOLINT(misc-misplaced-const): the handle itself is constant.

Library library_of(HMODULE module) { return {.handle = module, .path = path_of_module(module), .failure = {}}; }

Library open_dll(const fs::path& file) {
  // Windows must not show a dialog for a damaged DLL. The DLLs that this one needs are sought beside it first.
  DWORD outer_mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &outer_mode);
  auto* const module = LoadLibraryExW(fs::absolute(file).c_str(), nullptr,
                                      LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  const std::error_code reason = last_error();
  SetThreadErrorMode(outer_mode, nullptr);
  if (module != nullptr) {
    return library_of(module);
  }
  // Windows gives the same error whether the DLL itself is missing or one that it needs.
  std::error_code unreadable;
  const bool lacks_another = reason.value() == ERROR_MOD_NOT_FOUND && fs::exists(file, unreadable);
  return {
      .handle = nullptr,
      .path = {},
      .failure = lacks_another ? "another DLL that it needs is not in its folder or in System32" : reason.message()};
}

}  // namespace

constinit const LibraryNames library_names{.driver = "nvcuda.dll", .openblas = "openblas.dll", .path_separator = ';'};

void* Library::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), name));
}

Library open_library(const fs::path& name) {
  if (name.has_parent_path()) {
    return open_dll(name);
  }
  if (auto* const loaded = GetModuleHandleW(name.c_str())) {
    return library_of(loaded);
  }
  for (const fs::path& folder : loader_folders()) {
    if (Library library = open_dll(folder / name); library.handle != nullptr) {
      return library;
    }
  }
  return {.handle = nullptr, .path = {}, .failure = name.string() + " was not found"};
}

bool is_library_loaded(const std::string& name) { return GetModuleHandleW(utf16_of(name).c_str()) != nullptr; }

fs::path own_folder() { return fs::path(path_of_module(own_module)).parent_path(); }

int library_bits(const fs::path& file) {
  IMAGE_DOS_HEADER start{};
  IMAGE_NT_HEADERS32 header{};
  std::ifstream stream(file, std::ios::binary);
  stream.read(reinterpret_cast<char*>(&start), sizeof(start));
  stream.seekg(start.e_lfanew).read(reinterpret_cast<char*>(&header), sizeof(header));
  if (start.e_magic != IMAGE_DOS_SIGNATURE || header.Signature != IMAGE_NT_SIGNATURE) {
    return 0;
  }
  return header.OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC ? 32 : 64;
}

std::vector<fs::path> loader_folders() {
  std::vector<fs::path> folders{own_folder(), fs::path(path_of_module(nullptr)).parent_path(),
                                text_from(GetSystemDirectoryW)};
  for (const fs::path& folder : folders_in("PATH")) {
    if (folder.is_absolute()) {
      folders.push_back(folder);
    }
  }
  return folders;
}

std::vector<fs::path> driver_folders() { return {}; }

std::string versioned_file(std::string_view stem, int major_version) {
  return stem == "nvrtc" ? fmt::format("nvrtc64_{}0_0.dll", major_version)
                         : fmt::format("{}64_{}.dll", stem, major_version);
}

std::string nvrtc_builtins_file(int major_version, int minor_version) {
  return fmt::format("nvrtc-builtins64_{}{}.dll", major_version, minor_version);
}

std::string without_version(const std::string& file) {
  return file.substr(0, file.find('_') == std::string::npos ? file.size() : file.find('_') + 1);
}

fs::path libraries_of_wheel(const fs::path& package) {
  return package.filename() == "cu13" ? package / "bin" / "x86_64" : package / "bin";
}

std::vector<fs::path> toolkit_folders() {
  std::vector<fs::path> folders;
  for (const fs::path& conda : folders_in("CONDA_PREFIX")) {
    folders.push_back(conda / "Library" / "bin");
  }
  for (const fs::path& toolkit : folders_in("CUDA_PATH")) {
    folders.insert(folders.end(), {toolkit / "bin" / "x64", toolkit / "bin"});
  }
  return folders;
}

}  // namespace certa::platform
