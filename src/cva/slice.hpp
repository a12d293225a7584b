#pragma once

#include <cstdint>

namespace certa::xva {

inline constexpr int slice_threads = 128;

/// The argument of a kernel that runs some of a task's items.
template <class Task>
struct Slice {
  Task task;
  std::int64_t first, end;
  /// Each launch that runs adds one.
  std::uint64_t* launches;
};

}  // namespace certa::xva
