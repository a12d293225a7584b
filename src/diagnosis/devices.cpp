// `devices`: the properties of the CPU and of each GPU. Nothing is computed on them.
#include <fmt/core.h>
#include <hwy/targets.h>

#include <array>

#include "certa/doctor.hpp"
#include "cpu/openblas.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/build.hpp"
#include "cuda/guard.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

using cuda::Attribute;

std::string blas_description() {
  try {
    const platform::Library& blas = cpu::openblas();
    auto* const describe = reinterpret_cast<const char* (*)()>(blas.symbol("openblas_get_config"));
    return describe != nullptr ? describe() : blas.path.string();
  } catch (const Error& error) {
    return fmt::format("none ({}). {}", name(error.code()), error.remedy());
  }
}

DeviceInfo describe_cpu() {
  const auto targets = hwy::SupportedTargets() & HWY_TARGETS;
  // Highway gives the better instruction sets the lower bits, and calls AVX-512 AVX3.
  const std::string best = hwy::TargetName(targets & -targets);
  return {.device = Device::cpu(),
          .name = platform::cpu_name(),
          .properties = {{"threads", std::int64_t{cpu::default_threads()}},
                         {"instruction_set", best.starts_with("AVX3") ? "AVX-512" : best},
                         {"blas", blas_description()},
                         {"total_memory", platform::physical_memory()}}};
}

/// The FP32 units of a multiprocessor, from the arithmetic throughput table of NVIDIA's programming guide.
std::int64_t cores_per_multiprocessor(int capability) {
  if (capability < 20) {
    return 8;
  }
  if (capability < 30) {
    return capability == 20 ? 32 : 48;
  }
  if (capability < 50) {
    return 192;
  }
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

/// The identifier as nvidia-smi prints it: GPU, and then groups of 4, 2, 2, 2 and 6 bytes.
std::string uuid(int device) {
  std::array<unsigned char, 16> bytes{};
  if (cuda::api::device_uuid.status(bytes.data(), device) != 0) {
    return "unknown";
  }
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", bytes[i]);
  }
  return text;
}

Property free_memory(int device) {
  try {
    return {"free_memory", cuda::free_memory_without_keeping_a_context(device)};
  } catch (const Error& error) {
    return {"free_memory", fmt::format("unknown ({})", name(error.code()))};
  }
}

DeviceInfo describe_gpu(int device) {
  // An old driver refuses the attributes that came after it; they read as 0. The driver numbers the axes of one limit
  // consecutively.
  const auto number = [device](Attribute which, int axis = 0) -> std::int64_t {
    int value = 0;
    cuda::api::device_attribute.status(&value, static_cast<Attribute>(static_cast<int>(which) + axis), device);
    return value;
  };
  const auto flag = [&](Attribute which) { return number(which) != 0; };
  const auto extent = [&](Attribute first, int axes) {
    std::vector<std::int64_t> lengths(axes);
    for (int axis = 0; axis < axes; ++axis) {
      lengths[axis] = number(first, axis);
    }
    return lengths;
  };
  // These are the values 0 to 3 of CUcomputemode.
  const std::array<std::string, 4> compute_modes{"default", "exclusive_thread", "prohibited", "exclusive_process"};
  const int capability = cuda::compute_capability(device);
  std::size_t total_memory = 0;
  cuda::api::device_memory(&total_memory, device);
  return {
      .device = Device::cuda(device),
      .name = cuda::device_name(device),
      .properties = {{"uuid", uuid(device)},
                     {"compute_capability", fmt::format("{}.{}", capability / 10, capability % 10)},
                     {"driver_version", cuda::version_text(cuda::driver_version())},
                     {"runtime_version", cuda::built_with_cuda ? cuda::version_text(cuda::toolkit_version) : "none"},
                     {"clock_khz", number(Attribute::clock_khz)},
                     {"multiprocessors", number(Attribute::multiprocessors)},
                     {"cores", number(Attribute::multiprocessors) * cores_per_multiprocessor(capability)},
                     {"total_memory", static_cast<std::int64_t>(total_memory)},
                     free_memory(device),
                     {"memory_clock_khz", number(Attribute::memory_clock_khz)},
                     {"memory_bus_bits", number(Attribute::memory_bus_bits)},
                     {"l2_cache", number(Attribute::l2_bytes)},
                     {"shared_memory_per_block", number(Attribute::shared_memory_per_block)},
                     {"shared_memory_opt_in", number(Attribute::shared_memory_opt_in)},
                     {"constant_memory", number(Attribute::constant_memory)},
                     {"registers_per_block", number(Attribute::registers_per_block)},
                     {"warp_size", number(Attribute::warp_size)},
                     {"max_threads_per_block", number(Attribute::threads_per_block)},
                     {"max_block", extent(Attribute::block_x, 3)},
                     {"max_grid", extent(Attribute::grid_x, 3)},
                     {"max_texture_1d", extent(Attribute::texture_1d, 1)},
                     {"max_texture_2d", extent(Attribute::texture_2d_x, 2)},
                     {"max_texture_3d", extent(Attribute::texture_3d_x, 3)},
                     {"watchdog", flag(Attribute::watchdog)},
                     {"integrated", flag(Attribute::integrated)},
                     {"compute_mode", compute_modes[number(Attribute::compute_mode) & 3]},
                     {"concurrent_kernels", flag(Attribute::concurrent_kernels)},
                     {"ecc", flag(Attribute::ecc)},
                     {"tcc", flag(Attribute::tcc)}}};
}

}  // namespace

DeviceList devices() {
  DeviceList list;
  try {
    const int count = cuda::start_driver(/*screen=*/true);
    for (int device = 0; device < count; ++device) {
      // The job shares its result, because one that hangs is abandoned and outlives this scope.
      const auto info = std::make_shared<DeviceInfo>();
      cuda::run_guarded(fmt::format("describing cuda:{}", device), [info, device] {
        *info = describe_gpu(device);
        return std::string();
      });
      list.devices.push_back(*info);
    }
  } catch (const Error& error) {
    list.problem = error;
  }
  list.devices.insert(list.devices.begin(), describe_cpu());
  return list;
}

}  // namespace certa
