// Opens shared libraries, and asks glibc's dynamic loader where they are and where it searches.
#include "platform/library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <link.h>

#include <array>
#include <cstring>
#include <fstream>

#include "platform/system.hpp"

namespace certa::platform {

constinit const LibraryNames library_names{
    .driver = "libcuda.so.1", .openblas = "libopenblas.so.0", .path_separator = ':'};

void* Library::symbol(const char* name) const { return dlsym(handle, name); }

Library open_library(const std::filesystem::path& name) {
  Library library;
  library.handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  const link_map* map = nullptr;
  if (library.handle == nullptr) {
    library.failure = dlerror();
  } else if (dlinfo(library.handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
    library.path = map->l_name;
  }
  return library;
}

bool is_library_loaded(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

std::filesystem::path own_folder() {
  Dl_info symbol{};
  const link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, reinterpret_cast<void**>(const_cast<link_map**>(&map)),
          RTLD_DL_LINKMAP);
  std::error_code unreadable;
  // The main program has no name in the link map.
  return std::filesystem::canonical(*map->l_name != '\0' ? map->l_name : "/proc/self/exe", unreadable).parent_path();
}

int library_bits(const std::filesystem::path& file) {
  std::array<char, EI_NIDENT> header{};
  std::ifstream(file, std::ios::binary).read(header.data(), header.size());
  if (std::memcmp(header.data(), ELFMAG, SELFMAG) != 0) {
    return 0;
  }
  return header[EI_CLASS] == ELFCLASS32 ? 32 : 64;
}

std::vector<std::filesystem::path> loader_folders() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  // dlinfo(3): the first call gives the size of the list, and the second fills a buffer that starts with that answer.
  Dl_serinfo size{};
  dlinfo(program, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  dlinfo(program, RTLD_DI_SERINFO, storage.data());
  const Dl_serpath* first = storage.front().dls_serpath;
  std::vector<std::filesystem::path> folders;
  folders.reserve(size.dls_cnt);
  for (unsigned i = 0; i < size.dls_cnt; ++i) {
    folders.emplace_back(first[i].dls_name);
  }
  return folders;
}

std::vector<std::filesystem::path> driver_folders() { return folders_in("LD_LIBRARY_PATH"); }

std::string versioned_file(std::string_view stem, int major_version) {
  return fmt::format("lib{}.so.{}", stem, major_version);
}

std::string nvrtc_builtins_file(int major_version, int minor_version) {
  return fmt::format("libnvrtc-builtins.so.{}.{}", major_version, minor_version);
}

std::string without_version(const std::string& file) { return file.substr(0, file.rfind('.') + 1); }

std::filesystem::path libraries_of_wheel(const std::filesystem::path& package) { return package / "lib"; }

std::vector<std::filesystem::path> toolkit_folders() {
  std::vector<std::filesystem::path> folders;
  if (const auto conda = environment("CONDA_PREFIX")) {
    folders.emplace_back(*conda + "/lib");
  }
  folders.emplace_back(environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  return folders;
}

}  // namespace certa::platform
