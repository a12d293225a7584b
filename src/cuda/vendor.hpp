// NVIDIA's libraries, loaded on first use so that certa starts without them.
#pragma once

#include <array>
#include <string>

#include "platform/library.hpp"

namespace certa::cuda {

enum class Vendor { cublas, cufft, cusparse, nvrtc };
inline constexpr std::array all_vendors{Vendor::cublas, Vendor::cufft, Vendor::cusparse, Vendor::nvrtc};

struct VendorLibrary {
  platform::Library library;
  std::string version;
};

std::string title(Vendor vendor);

/// Loads it once a process. Throws library_missing, library_wrong_version or library_wrong_bitness.
const VendorLibrary& vendor_library(Vendor vendor);

}  // namespace certa::cuda
