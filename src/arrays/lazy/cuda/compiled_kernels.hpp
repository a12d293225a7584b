// Decides which expressions get kernels of their own, and keeps those kernels.
#pragma once

#include <unordered_map>

#include "arrays/lazy/cuda/code_generator.hpp"
#include "runtime/executor.hpp"

namespace certa::arrays::lazy {

/// A context's compiled kernels, and how much work each other structure has given the interpreter.
class CompiledKernels {
 public:
  explicit CompiledKernels(runtime::Executor& executor) : gpu_(executor.stream().gpu()) {}
  CompiledKernels(const CompiledKernels&) = delete;
  CompiledKernels& operator=(const CompiledKernels&) = delete;
  ~CompiledKernels();

  /// Returns null if the interpreter is to run the stages, which will be `work` instructions. Once `is_trusted` has
  /// been false for a structure, it always is.
  cuda::Handle find(std::span<const Stage> stages, double work, bool is_trusted);

 private:
  struct Entry {
    double interpreted_work = 0;
    /// Whether it has been compiled, or is never to be.
    bool is_settled = false;
    cuda::Handle module = nullptr;
    cuda::Handle function = nullptr;
  };

  void compile(std::span<const Stage> stages, Entry& kernel);

  const cuda::Gpu& gpu_;
  std::unordered_map<std::string, Entry> kernels_;
  std::size_t modules_ = 0;
  bool has_compiler_ = true;
};

}  // namespace certa::arrays::lazy
