// Opens shared libraries, and asks glibc's dynamic loader where they are and where it searches.
#include "platform/library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include "platform/system.hpp"

namespace certa::platform {

void* Library::symbol(const char* name) const { return dlsym(handle, name); }

Library open_library(const std::string& name) {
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

std::vector<std::filesystem::path> folders_in(const char* variable) {
  std::vector<std::filesystem::path> folders;
  std::istringstream list(environment(variable).value_or(""));
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) {
      folders.emplace_back(folder);
    }
  }
  return folders;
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

}  // namespace certa::platform
