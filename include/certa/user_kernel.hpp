// CUDA C kernels that are compiled while the program runs.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "certa/context.hpp"
#include "certa/result.hpp"

namespace certa::arrays::user_kernels {
struct CompiledKernel;
}

#pragma GCC visibility push(default)
namespace certa {

struct CompileOptions {
  /// The name by which compile errors refer to the source.
  std::string file_name = "kernel.cu";
  /// Options for NVRTC, such as -DSIZE=8.
  std::vector<std::string> flags{};
};

struct LaunchSize {
  std::array<std::int64_t, 3> blocks{1, 1, 1};
  std::array<std::int64_t, 3> threads{1, 1, 1};
  /// The dynamic shared memory of each block.
  std::int64_t shared_bytes = 0;

  /// At least `count` threads, in one dimension.
  static LaunchSize covering(std::int64_t count) {
    constexpr std::int64_t block_size = 256;
    return {.blocks = {count / block_size + (count % block_size > 0 ? 1 : 0), 1, 1}, .threads = {block_size, 1, 1}};
  }
};

/// An array for a pointer, or a number that the parameter's type can hold.
using KernelArgument = std::variant<Array, std::int64_t, double>;

class UserKernel {
 public:
  /// Compiles the kernel `name`, such as "scale" or "scale<float>", for the context's GPU, or finds it in the cache on
  /// disk. A context on the CPU can compile but not launch.
  UserKernel(Context& context, const std::string& source, const std::string& name, const CompileOptions& options = {});

  /// The types of the kernel's parameters, such as "double const*".
  const std::vector<std::string>& parameters() const;
  bool was_cached() const;

  /// Returns when the kernel has ended. A host array is copied to the GPU, and back unless its parameter is const.
  Report launch(Context& context, const LaunchSize& size, const std::vector<KernelArgument>& arguments) const;

 private:
  std::shared_ptr<arrays::user_kernels::CompiledKernel> compiled_;
};

}  // namespace certa
#pragma GCC visibility pop
