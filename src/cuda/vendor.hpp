// NVIDIA's libraries, loaded on first use so that certa starts without them.
#pragma once

#include <array>
#include <string>

#include "platform/library.hpp"

namespace certa::cuda {

/// The libraries that certa computes with.
enum class Vendor { cublas, cufft, nvrtc };
inline constexpr std::array all_vendors{Vendor::cublas, Vendor::cufft, Vendor::nvrtc};

// The functions that tell a library's version. tests/interfaces/vendor_versions.cpp compares them with the headers.
enum class LibraryProperty { major_version = 0, minor_version = 1 };
using GetProperty = int(LibraryProperty, int*);
using NvrtcVersion = int(int*, int*);

/// How to find one of NVIDIA's libraries, and how to ask for its version.
struct NvidiaLibrary {
  const char* title;
  /// Its file's name without the version, such as "cublas".
  const char* stem;
  /// The library's own major version in CUDA 12, and in CUDA 13.
  int version_in_12;
  int version_in_13;
  /// Its name among NVIDIA's wheels, such as "cuda-nvrtc" for nvidia-cuda-nvrtc.
  const char* wheel;
  /// The name of its GetProperty function. It is null for NVRTC, which has nvrtcVersion instead.
  const char* get_property;
};

struct VendorLibrary {
  platform::Library library;
  std::string version;
};

std::string title(Vendor vendor);

/// Finds the library of the newest CUDA that suits the driver and its GPUs, and verifies its version. Throws
/// library_missing, library_wrong_version or library_wrong_bitness.
VendorLibrary load_nvidia_library(const NvidiaLibrary& wanted);

/// The same, done once in a process.
const VendorLibrary& vendor_library(Vendor vendor);

class Stream;

/// Throws for a call of one of these libraries that failed. Their statuses do not tell a fault of the device, so this
/// first waits for the stream, which throws any such fault.
[[noreturn]] void fail_in_library(Stream& stream, std::string_view call, int status, bool is_out_of_memory);

}  // namespace certa::cuda
