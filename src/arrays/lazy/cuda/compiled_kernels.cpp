// See compiled_kernels.hpp.
#include "arrays/lazy/cuda/compiled_kernels.hpp"

#include "certa/error.hpp"
#include "cuda/gpu.hpp"

namespace certa::arrays::lazy {
namespace {

/// The interpreter runs this many instructions in a few milliseconds. A compilation takes a few hundred, so it pays
/// only if the expression goes on being used, as most that come twice do.
constexpr double work_worth_compiling = 1e8;
constexpr std::size_t max_entries = 4096;

}  // namespace

CompiledKernels::~CompiledKernels() {
  for (const auto& [structure, kernel] : kernels_) {
    if (kernel.module != nullptr) {
      cuda::release_quietly(gpu_, [&] { cuda::api::unload_module.status(kernel.module); });
    }
  }
}

cuda::Handle CompiledKernels::find(std::span<const Stage> stages, double work, bool is_trusted) {
  if (!has_compiler_ || !can_compile(stages)) {
    return nullptr;
  }
  if (kernels_.size() >= max_entries) {
    std::erase_if(kernels_, [](const auto& entry) { return entry.second.module == nullptr; });
  }
  Entry& kernel = kernels_[structure_of(stages)];
  if (!is_trusted) {
    kernel.function = nullptr;
    kernel.is_settled = true;
  }
  if (!kernel.is_settled && kernel.interpreted_work >= work_worth_compiling && modules_ < max_entries / 2) {
    kernel.is_settled = true;
    compile(stages, kernel);
  }
  kernel.interpreted_work += work;
  return kernel.function;
}

void CompiledKernels::compile(std::span<const Stage> stages, Entry& kernel) {
  cuda::Compilation compiled;
  try {
    compiled = compile_stages(stages, cuda::compute_capability(gpu_.index()));
  } catch (const Error&) {
    has_compiler_ = false;
  }
  if (!compiled.cubin.empty()) {
    cuda::api::load_module(&kernel.module, compiled.cubin.data());
    ++modules_;
    cuda::api::module_function(&kernel.function, kernel.module, fused_kernel_symbol);
  }
}

}  // namespace certa::arrays::lazy
