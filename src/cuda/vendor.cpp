// Finds cuBLAS, cuFFT and NVRTC on this system, loads them, and verifies their versions.
#include "cuda/vendor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "certa/error.hpp"
#include "cuda/guard.hpp"
#include "cuda/imitation.hpp"
#include "cuda/stream.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"

namespace certa::cuda {
namespace {

constexpr NvidiaLibrary description_of(Vendor vendor) {
  switch (vendor) {
    case Vendor::cublas:
      return {.title = "cuBLAS",
              .stem = "cublas",
              .version_in_12 = 12,
              .version_in_13 = 13,
              .wheel = "cublas",
              .get_property = "cublasGetProperty"};
    case Vendor::cufft:
      return {.title = "cuFFT",
              .stem = "cufft",
              .version_in_12 = 11,
              .version_in_13 = 12,
              .wheel = "cufft",
              .get_property = "cufftGetProperty"};
    case Vendor::nvrtc: break;
  }
  return {.title = "NVRTC",
          .stem = "nvrtc",
          .version_in_12 = 12,
          .version_in_13 = 13,
          .wheel = "cuda-nvrtc",
          .get_property = nullptr};
}

/// Whether `pip install 'certa[cuda]'` installs the library.
bool is_in_cuda_extra(const NvidiaLibrary& wanted) {
  return std::ranges::any_of(all_vendors, [&](Vendor vendor) { return title(vendor) == wanted.title; });
}

int major_version_in(int cuda, const NvidiaLibrary& wanted) {
  return cuda == 12 ? wanted.version_in_12 : wanted.version_in_13;
}

/// `cuda` is 12 or 13. CUDA 12's wheels have a suffix and a folder each, whereas those of CUDA 13 share one folder.
platform::LibrarySpec search_for(const NvidiaLibrary& wanted, int cuda) {
  std::string package = cuda == 12 ? wanted.wheel : "cu13";
  std::ranges::replace(package, '-', '_');
  const std::string by_extra = fmt::format("Run pip install \"certa[cuda{}]\", or install", cuda == 12 ? "12" : "");
  return {.title = wanted.title,
          .file = platform::versioned_file(wanted.stem, major_version_in(cuda, wanted)),
          .install = fmt::format(
              "{} the CUDA {} toolkit or pip's nvidia-{}{} and name the library's folder in CERTA_LIBRARY_PATH.",
              is_in_cuda_extra(wanted) ? by_extra : "Install", cuda, wanted.wheel, cuda == 12 ? "-cu12" : ""),
          .folders = platform::preferred_folders(platform::libraries_of_wheel("nvidia/" + package)),
          .last_folders = platform::toolkit_folders()};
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

VendorLibrary load_from_cuda(int cuda, const NvidiaLibrary& wanted) {
  const platform::LibrarySpec spec = search_for(wanted, cuda);
  const platform::Library library = platform::load_library(spec);
  const LibraryVersion version = reported_version(library, wanted);
  if (version.major != major_version_in(cuda, wanted)) {
    throw Error(ErrorCode::library_wrong_version,
                fmt::format("{} at {} is the wrong version: it reports {}.{}, but {} is needed", wanted.title,
                            library.path.string(), version.major, version.minor, major_version_in(cuda, wanted)),
                "Remove that file, which may be a link to another release. " + spec.install);
  }
  if (wanted.get_property == nullptr) {
    // NVRTC opens its built-ins by name, and has no search path of its own.
    platform::open_library(library.path.parent_path() / platform::nvrtc_builtins_file(version.major, version.minor));
  }
  return {.library = library, .version = fmt::format("{}.{}", version.major, version.minor)};
}

}  // namespace

std::string title(Vendor vendor) { return description_of(vendor).title; }

VendorLibrary load_nvidia_library(const NvidiaLibrary& wanted) {
  // Under imitation, only the compiler works for the imitated card.
  if (!suits_cuda_13() && (!is_imitating() || wanted.get_property == nullptr)) {
    return load_from_cuda(12, wanted);
  }
  try {
    return load_from_cuda(13, wanted);
  } catch (const Error&) {
    const std::exception_ptr failure_of_13 = std::current_exception();
    try {
      return load_from_cuda(12, wanted);
    } catch (const Error&) {
      std::rethrow_exception(failure_of_13);
    }
  }
}

const VendorLibrary& vendor_library(Vendor vendor) {
  auto& mutex = platform::made_once([] { return platform::CallMutex(); });
  auto& loaded = platform::made_once([] { return std::map<Vendor, VendorLibrary>(); });
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(vendor)) {
    loaded.emplace(vendor, load_nvidia_library(description_of(vendor)));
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
