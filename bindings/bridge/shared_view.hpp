// A section of shared memory, or a part of one, as one process sees it.
#pragma once

#include <cstdint>

#include "platform/windows/api.hpp"

namespace certa::bridge {

struct ViewUnmapper {
  void operator()(char* view) const { UnmapViewOfFile(view); }
};
using SharedView = std::unique_ptr<char, ViewUnmapper>;

/// Maps `bytes` from `offset`, which is a multiple of 64 KiB, or by default all. It is null on failure.
inline SharedView map_view(HANDLE section, std::uint64_t offset = 0, std::size_t bytes = 0) {
  return SharedView(static_cast<char*>(
      MapViewOfFile(section, FILE_MAP_WRITE, static_cast<DWORD>(offset >> 32), static_cast<DWORD>(offset), bytes)));
}

}  // namespace certa::bridge
