#pragma once

#include <optional>

#include "certa/user_kernel.hpp"

namespace certa::arrays::user_kernels {

/// What NVRTC gives, and the cache keeps.
struct Binary {
  std::string cubin;
  std::string symbol;
  /// The mangled name of a template whose argument is the kernel's type.
  std::string signature;
  /// The compiler's warnings.
  std::string log;
};

struct Compiled {
  std::string name;
  int architecture = 0;
  Binary binary;
  std::vector<std::string> parameters;
  bool was_cached = false;
  std::vector<std::string> warnings;
};

/// `key` is everything that the binary depends on. A file that is damaged, or of another version, is a miss.
std::optional<Binary> find_cached(const std::string& key);
void keep_cached(const std::string& key, const Binary& binary);

/// A parameter's bytes for a number, or for an array none. Throws unless the argument suits the parameter.
std::uint64_t convert_argument(const Compiled& kernel, std::size_t index, const KernelArgument& argument);
bool is_written(const std::string& parameter);

}  // namespace certa::arrays::user_kernels
