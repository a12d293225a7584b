// See kernels.hpp.
#include "arrays/fft/cuda/fused/kernels.hpp"

#include <fmt/format.h>

#include "arrays/fft/cuda/fused/embedded_headers.hpp"
#include "certa/error.hpp"
#include "cuda/vendor.hpp"
#include "io/files/kernel_cache.hpp"
#include "platform/fork.hpp"

namespace certa::arrays::fft::fused {
namespace {

/// The shape's members in their order, as C++.
std::string initialiser_of(const PassShape& shape) {
  std::string digits;
  for (const Digit& digit : std::span(shape.digits, shape.digit_count)) {
    digits +=
        fmt::format("{{{}, {}, {}, {}}}, ", digit.extent, digit.load_stride, digit.store_stride, digit.twiddle_step);
  }
  return fmt::format("{{{}, {}, {}, {}, {{{}}}, {}, {}, {}, {}, {}, {}, RealStep{{{}}}, {}, {{{}}}, {}, {}}}",
                     shape.radix, shape.load_stride, shape.store_stride, shape.digit_count, digits,
                     shape.member_load_stride, shape.member_store_stride, shape.twiddle_length, shape.is_inverse,
                     shape.is_scaled, shape.goes_backwards, static_cast<int>(shape.real_step), shape.stages,
                     fmt::join(shape.stage_radices, ", "), shape.threads_per_column, shape.columns);
}

std::string cubin_of(const cuda::SourceToCompile& source, bool uses_disk_cache) {
  std::string key = fmt::format("NVRTC {}\n{}\n{}", cuda::vendor_library(cuda::Vendor::nvrtc).version,
                                fmt::join(source.flags, " "), source.text);
  for (const cuda::HeaderText& header : source.headers) {
    key += header.text;
  }
  if (const auto cached = uses_disk_cache ? io::load_cached_kernel(key) : std::nullopt) {
    return cached->cubin;
  }
  const cuda::Compilation compiled = cuda::compile_source(source);
  if (uses_disk_cache && !compiled.cubin.empty()) {
    try {
      io::cache_kernel(key, {.cubin = compiled.cubin});
    } catch (const Error&) {
      // Without the cache, the next process only has to compile again.
      return compiled.cubin;
    }
  }
  return compiled.cubin;
}

}  // namespace

cuda::SourceToCompile source_of(const std::vector<Step>& steps, int point_bytes, const std::string& prefix,
                                int architecture) {
  // Every GPU that certa supports runs at least this many threads on a multiprocessor, and has this many registers
  // there.
  constexpr int resident_threads = 1024;
  constexpr int registers = 1 << 16;
  std::string text = "#include \"arrays/fft/cuda/fused/pass.cuh\"\nusing namespace certa::arrays::fft::fused;\n";
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const std::optional<PassShape>& shape = steps[i].pass) {
      const int threads = std::min(resident_threads, registers / registers_of(*shape, point_bytes));
      text += fmt::format(R"(
extern "C" __global__ void __launch_bounds__({}, {}) {}{}(const CERTA_GRID_CONSTANT PassArguments arguments, unsigned* launches) {{
  if (blockIdx.x == 0 && threadIdx.x == 0) atomicAdd(launches, 1);
  Pass<{}, PassShape{}>(arguments).run();
}}
)",
                          shape->threads(), std::max(threads / shape->threads(), 1), prefix, i,
                          point_bytes == 2 * sizeof(float) ? "float" : "double", initialiser_of(*shape));
    }
  }
  return cuda::own_source(text, architecture, embedded_headers);
}

std::vector<cuda::Handle> load_kernels(cuda::Gpu& gpu, const std::vector<Step>& steps, int point_bytes,
                                       bool uses_disk_cache) {
  // Modules are never unloaded, so a process that meets more shapes than this leaves the rest to cuFFT.
  constexpr std::size_t max_modules = 512;
  struct Module {
    std::string prefix;
    std::string cubin;
  };
  struct Modules {
    platform::CallMutex mutex;
    std::map<std::string, Module> by_source;
  };
  Modules& modules = platform::made_once([] { return Modules(); });
  const std::scoped_lock lock(modules.mutex);
  const int architecture = cuda::compute_capability(gpu.index());
  const std::string key = std::to_string(architecture) + source_of(steps, point_bytes, "", architecture).text;
  if (!modules.by_source.contains(key)) {
    if (modules.by_source.size() >= max_modules) {
      return {};
    }
    Module module{.prefix = fmt::format("certa_fft_pass_{:x}_", std::hash<std::string>()(key)), .cubin = ""};
    try {
      module.cubin = cubin_of(source_of(steps, point_bytes, module.prefix, architecture), uses_disk_cache);
    } catch (const Error&) {
      return {};
    }
    modules.by_source.emplace(key, std::move(module));
  }
  const Module& module = modules.by_source.at(key);
  const auto* const bytes = reinterpret_cast<const unsigned char*>(module.cubin.data());
  const base::Embedded image{bytes, bytes + module.cubin.size()};
  std::vector<cuda::Handle> kernels;
  for (std::size_t i = 0; i < steps.size() && !module.cubin.empty(); ++i) {
    const std::optional<PassShape>& shape = steps[i].pass;
    kernels.push_back(
        shape ? gpu.function(image, (module.prefix + std::to_string(i)).c_str(), shape->shared_bytes(point_bytes))
              : nullptr);
  }
  return kernels;
}

}  // namespace certa::arrays::fft::fused
