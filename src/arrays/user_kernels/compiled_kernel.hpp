// What the copies of one UserKernel share.
#pragma once

#include <string>
#include <vector>

#include "arrays/user_kernels/launch_count.hpp"

namespace certa::arrays::user_kernels {

/// What NVRTC gives, and the cache keeps.
struct Binary {
  std::string cubin;
  /// The kernel's mangled name.
  std::string symbol;
  /// The mangled name of a template whose argument is the kernel's type. See signature.hpp.
  std::string signature;
  /// The compiler's warnings.
  std::string log;

  bool counts_launches() const { return cubin.find(launch_count_symbol) != std::string::npos; }
};

struct CompiledKernel {
  std::string name;
  /// 90 for sm_90.
  int architecture = 0;
  Binary binary;
  /// The parameters' types as the demangler spells them, such as "double const*".
  std::vector<std::string> parameters;
  bool was_cached = false;
  /// These go into the report of each launch.
  std::vector<std::string> warnings;
};

}  // namespace certa::arrays::user_kernels
