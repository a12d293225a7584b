#pragma once

#include <cstdint>

namespace certa::xva {

inline constexpr int slice_threads = 128;

/// The argument of a kernel that runs some of a task's items.
template <class Task>
struct Slice {
  Task task;
  std::int64_t first, end;
};

}  // namespace certa::xva
