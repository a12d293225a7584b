#pragma once

#include <cstdint>
#include <string>

#include "core/embedded.hpp"

namespace certa::cuda {

/// An `extern "C"` kernel whose one parameter is an `Arguments`, a struct that host and device share.
template <class Arguments>
struct Kernel {
  const core::Embedded* image;
  std::string name;
};

struct Grid {
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes = 0;
  /// For sm_90 and later, and a kernel that itself waits for the one before (griddepcontrol.wait).
  bool overlaps = false;

  /// A thread for each of `items`.
  static Grid covering(std::int64_t items, unsigned threads) {
    return {static_cast<unsigned>((items + threads - 1) / threads), threads};
  }
};

}  // namespace certa::cuda
