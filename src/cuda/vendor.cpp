// Finds cuBLAS, cuFFT and NVRTC on this system, loads them, and verifies their versions.
#include "cuda/vendor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "certa/error.hpp"
#include "cuda/stream.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

constexpr NvidiaLibrary description_of(Vendor vendor) {
  switch (vendor) {
    case Vendor::cublas:
      return {.title = "cuBLAS",
              .stem = "cublas",
              .major_version = 13,
              .pip_package = "nvidia-cublas",
              .get_property = "cublasGetProperty"};
    case Vendor::cufft:
      return {.title = "cuFFT",
              .stem = "cufft",
              .major_version = 12,
              .pip_package = "nvidia-cufft",
              .get_property = "cufftGetProperty"};
    case Vendor::nvrtc: break;
  }
  return {.title = "NVRTC",
          .stem = "nvrtc",
          .major_version = 13,
          .pip_package = "nvidia-cuda-nvrtc",
          .get_property = nullptr};
}

/// Whether `pip install 'certa[cuda]'` installs the library.
bool is_in_cuda_extra(const NvidiaLibrary& wanted) {
  return std::ranges::any_of(all_vendors, [&](Vendor vendor) { return title(vendor) == wanted.title; });
}

platform::LibrarySpec search_for(const NvidiaLibrary& wanted) {
  platform::LibrarySpec spec{
      .title = wanted.title,
      .file = fmt::format("lib{}.so.{}", wanted.stem, wanted.major_version),
      .install = fmt::format("{} the CUDA 13 toolkit or pip's {} and name its lib folder in CERTA_LIBRARY_PATH.",
                             is_in_cuda_extra(wanted) ? "Run pip install 'certa[cuda]', or install" : "Install",
                             wanted.pip_package),
      .folders = platform::preferred_folders("nvidia/cu13/lib")};
  if (const auto conda = platform::environment("CONDA_PREFIX")) {
    spec.last_folders.emplace_back(*conda + "/lib");
  }
  spec.last_folders.emplace_back(platform::environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  return spec;
}

struct LibraryVersion {
  int major = 0;
  int minor = 0;
};

/// A library that lacks the function has version 0.0.
LibraryVersion reported_version(const platform::Library& library, const NvidiaLibrary& wanted) {
  LibraryVersion version;
  if (wanted.get_property == nullptr) {
    if (auto* const nvrtc_version = reinterpret_cast<NvrtcVersion*>(library.symbol("nvrtcVersion"))) {
      nvrtc_version(&version.major, &version.minor);
    }
  } else if (auto* const get_property = reinterpret_cast<GetProperty*>(library.symbol(wanted.get_property))) {
    get_property(LibraryProperty::major_version, &version.major);
    get_property(LibraryProperty::minor_version, &version.minor);
  }
  return version;
}

}  // namespace

std::string title(Vendor vendor) { return description_of(vendor).title; }

VendorLibrary load_nvidia_library(const NvidiaLibrary& wanted) {
  const platform::LibrarySpec spec = search_for(wanted);
  const platform::Library library = platform::load_library(spec);
  const LibraryVersion version = reported_version(library, wanted);
  if (version.major != wanted.major_version) {
    throw Error(ErrorCode::library_wrong_version,
                fmt::format("{} at {} is the wrong version: it reports {}.{}, but {} is needed", wanted.title,
                            library.path.string(), version.major, version.minor, wanted.major_version),
                "Remove that file, which may be a link to another release. " + spec.install);
  }
  return {.library = library, .version = fmt::format("{}.{}", version.major, version.minor)};
}

const VendorLibrary& vendor_library(Vendor vendor) {
  static constinit platform::CallMutex mutex;
  auto& loaded = platform::made_once([] { return std::map<Vendor, VendorLibrary>(); });
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(vendor)) {
    VendorLibrary found = load_nvidia_library(description_of(vendor));
    if (vendor == Vendor::nvrtc) {
      // NVRTC opens its built-ins by name, and has no search path of its own.
      platform::open_library(found.library.path.parent_path() / ("libnvrtc-builtins.so." + found.version));
    }
    loaded.emplace(vendor, std::move(found));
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
