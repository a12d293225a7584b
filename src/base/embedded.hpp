#pragma once

#include <cstddef>

namespace certa::base {

/// A file that the build put into the program (cmake/Embed.cmake). In a build without CUDA, a file of GPU code is
/// empty.
struct Embedded {
  const unsigned char* begin;
  const unsigned char* end;

  std::size_t size() const { return end - begin; }
};

}  // namespace certa::base
