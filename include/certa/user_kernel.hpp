// CUDA C kernels that are compiled while the program runs.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "certa/context.hpp"
#include "certa/result.hpp"

namespace certa::arrays::user_kernels {
struct Compiled;
}

#pragma GCC visibility push(default)
namespace certa {

struct CompileOptions {
  /// What compile errors call the source.
  std::string file_name = "kernel.cu";
  /// NVRTC's, such as -DSIZE=8.
  std::vector<std::string> flags{};
};

struct LaunchSize {
  std::array<std::int64_t, 3> blocks{1, 1, 1};
  std::array<std::int64_t, 3> threads{1, 1, 1};
  std::int64_t shared_bytes = 0;

  /// At least `count` threads, in one dimension.
  static LaunchSize covering(std::int64_t count) {
    return {{count / 256 + (count % 256 > 0 ? 1 : 0), 1, 1}, {256, 1, 1}};
  }
};

/// An array for a pointer, or a number that the parameter's type can hold.
using KernelArgument = std::variant<Array, std::int64_t, double>;

class UserKernel {
 public:
  /// Compiles the kernel `name`, such as "scale" or "scale<float>", for the context's GPU, or finds it in the cache on
  /// disk. A context on the CPU can compile but not launch.
  UserKernel(Context& context, const std::string& source, const std::string& name, const CompileOptions& options = {});

  /// Their types, such as "double const*".
  const std::vector<std::string>& parameters() const;
  bool was_cached() const;

  /// Returns when the kernel has ended. A host array is copied to the GPU, and back unless its parameter is const.
  Report launch(Context& context, const LaunchSize& size, const std::vector<KernelArgument>& arguments) const;

 private:
  std::shared_ptr<arrays::user_kernels::Compiled> compiled_;
};

}  // namespace certa
#pragma GCC visibility pop
