#include "cuda/vendor.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "certa/error.hpp"
#include "cuda/stream.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

struct VendorFacts {
  const char* title;
  const char* stem;
  /// In CUDA 13.
  int major;
  const char* pip_package;
  const char* version_call;
};

constexpr std::array<VendorFacts, all_vendors.size()> vendor_facts{{
    {"cuBLAS", "cublas", 13, "nvidia-cublas", "cublasGetProperty"},
    {"cuFFT", "cufft", 12, "nvidia-cufft", "cufftGetProperty"},
    {"cuSPARSE", "cusparse", 12, "nvidia-cusparse", "cusparseGetProperty"},
    {"NVRTC", "nvrtc", 13, "nvidia-cuda-nvrtc", "nvrtcVersion"},
}};

platform::LibrarySpec spec_of(const VendorFacts& facts) {
  platform::LibrarySpec spec{
      facts.title, fmt::format("lib{}.so.{}", facts.stem, facts.major),
      fmt::format("Run pip install 'certa[cuda]', or install the CUDA 13 toolkit or pip's {} and name its lib folder "
                  "in CERTA_LIBRARY_PATH.",
                  facts.pip_package),
      platform::preferred_folders("nvidia/cu13/lib")};
  if (const auto conda = platform::environment("CONDA_PREFIX")) {
    spec.last_folders.emplace_back(*conda + "/lib");
  }
  spec.last_folders.emplace_back(platform::environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  return spec;
}

VendorLibrary load(Vendor vendor) {
  const VendorFacts& facts = vendor_facts[static_cast<int>(vendor)];
  const platform::LibrarySpec spec = spec_of(facts);
  const platform::Library library = platform::load_library(spec);
  int major = 0;
  int minor = 0;
  if (void* call = library.symbol(facts.version_call); call != nullptr && vendor == Vendor::nvrtc) {
    reinterpret_cast<int (*)(int*, int*)>(call)(&major, &minor);
  } else if (call != nullptr) {
    reinterpret_cast<int (*)(int, int*)>(call)(0, &major);
    reinterpret_cast<int (*)(int, int*)>(call)(1, &minor);
  }
  if (major != facts.major) {
    throw Error(ErrorCode::library_wrong_version,
                fmt::format("{} at {} is the wrong version: it reports {}.{}, but {} is needed", facts.title,
                            library.path.string(), major, minor, facts.major),
                "Remove that file, which may be a link to another release. " + spec.install);
  }
  if (vendor == Vendor::nvrtc) {
    // NVRTC opens its built-ins by name, and has no search path of its own.
    platform::open_library(library.path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  }
  return {library, fmt::format("{}.{}", major, minor)};
}

}  // namespace

std::string title(Vendor vendor) { return vendor_facts[static_cast<int>(vendor)].title; }

const VendorLibrary& vendor_library(Vendor vendor) {
  static std::mutex mutex;
  auto& loaded = platform::made_once([] { return std::map<Vendor, VendorLibrary>(); });
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(vendor)) {
    loaded.emplace(vendor, load(vendor));
  }
  return loaded.at(vendor);
}

void fail_in_library(Stream& stream, std::string_view call, int status, bool is_out_of_memory) {
  stream.synchronize();
  throw Error(
      is_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::cuda_error,
      fmt::format("{} on cuda:{}: {} {} (status {}), with {} bytes free on a GPU that still works",
                  current_activity().operation, stream.gpu().index(), call,
                  is_out_of_memory ? "ran out of memory" : "failed", status, stream.gpu().free_memory()),
      is_out_of_memory
          ? "Release arrays, or stop other programs on the GPU."
          : "Run `certa doctor`, and reinstall the library if that finds fault with it. Use --device cpu meanwhile.");
}

}  // namespace certa::cuda
