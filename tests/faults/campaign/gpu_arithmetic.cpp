// The driver compiles each patched kernel when it is first wanted, and keeps it in its cache on disk. ptx_patch.hpp
// describes the patch.
#include "faults/campaign/gpu_arithmetic.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <random>

#include "faults/campaign/hooks.hpp"
#include "faults/campaign/ptx_patch.hpp"
#include "support/support.hpp"

namespace certa::testing::faults {
namespace {

struct PatchedKernel {
  /// It is null if the kernel cannot be patched.
  void* function = nullptr;
  void* fault = nullptr;
  /// The floating-point instructions of the last thread that had any.
  int instructions = 1;
};

struct {
  /// By the architecture that they were compiled for.
  std::multimap<int, std::string> built;
  std::string just_compiled;
  std::map<void*, std::string> compiled;
  std::map<std::pair<void*, std::string>, PatchedKernel> patched;
} kernels;

std::string patched_ptx_of(const KernelLaunch& launch) {
  if (const auto compiled = kernels.compiled.find(launch.module); compiled != kernels.compiled.end()) {
    return patch_kernel(compiled->second, launch.name);
  }
  constexpr int capability_major = 75, capability_minor = 76;
  int major = 0;
  int minor = 0;
  call_driver("cuDeviceGetAttribute", &major, capability_major, 0);
  call_driver("cuDeviceGetAttribute", &minor, capability_minor, 0);
  for (auto [module, end] = kernels.built.equal_range(10 * major + minor); module != end; ++module) {
    if (module->second.find(".entry " + launch.name + '(') != std::string::npos) {
      return patch_kernel(module->second, launch.name);
    }
  }
  return "";
}

PatchedKernel& patched_kernel_for(const KernelLaunch& launch) {
  const auto [kernel, is_new] = kernels.patched.try_emplace({launch.module, launch.name});
  if (is_new) {
    if (const std::string ptx = patched_ptx_of(launch); !ptx.empty()) {
      // The compilation does not count towards a trial's limit of time.
      const unsigned seconds_left = alarm(0);
      void* module = nullptr;
      if (const int status = call_driver("cuModuleLoadData", &module, ptx.c_str()); status != 0) {
        throw std::runtime_error(fmt::format("the driver refused the patched {} with status {}", launch.name, status));
      }
      call_driver("cuModuleGetFunction", &kernel->second.function, module, launch.name.c_str());
      call_driver("cuModuleGetGlobal_v2", &kernel->second.fault, nullptr, module, PtxFault::symbol);
      alarm(seconds_left);
    }
  }
  return kernel->second;
}

}  // namespace

void read_built_ptx() {
  constexpr std::string_view target = "\n.target sm_";
  for (const auto& file : std::filesystem::recursive_directory_iterator(fixture("kernels"))) {
    if (file.path().extension() == ".ptx") {
      std::string ptx = read_file(file.path());
      const int architecture = std::stoi(ptx.substr(ptx.find(target) + target.size(), 4));
      kernels.built.emplace(architecture, std::move(ptx));
    }
  }
}

void note_compiled_ptx(std::string ptx) { kernels.just_compiled = std::move(ptx); }

void note_loaded_module(void* module) {
  // The driver may give a new module the address of one that was unloaded.
  std::erase_if(kernels.patched, [&](const auto& entry) { return entry.first.first == module; });
  kernels.compiled.erase(module);
  if (!kernels.just_compiled.empty()) {
    kernels.compiled[module] = std::exchange(kernels.just_compiled, "");
  }
}

bool can_be_patched(const KernelLaunch& launch) { return patched_kernel_for(launch).function != nullptr; }

int launch_with_wrong_instruction(const KernelLaunch& launch, std::uint64_t seed, bool& has_struck) {
  constexpr int max_dynamic_shared_bytes = 8;
  PatchedKernel& kernel = patched_kernel_for(launch);
  call_driver("cuFuncSetAttribute", kernel.function, max_dynamic_shared_bytes, launch.shared_bytes);

  std::mt19937_64 random(seed);
  PtxFault fault{.thread = static_cast<std::uint32_t>(random() % launch.threads_along_x),
                 .countdown = 1 + static_cast<int>(random() % kernel.instructions),
                 .double_bits = std::uint64_t{1} << random() % 64,
                 .single_bits = 1U << random() % 32};
  const int countdown = fault.countdown;
  copy_on_gpu(kernel.fault, &fault, sizeof(fault));
  const int status = launch.launch_instead(kernel.function);
  copy_on_gpu(&fault, kernel.fault, sizeof(fault));
  has_struck = fault.countdown <= 0;
  kernel.instructions = countdown > fault.countdown ? countdown - fault.countdown : kernel.instructions;
  return status;
}

}  // namespace certa::testing::faults
