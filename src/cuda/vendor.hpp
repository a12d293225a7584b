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

class Stream;

/// Throws for a vendor's call that failed. Those libraries hide a fault of the device, so that comes first.
[[noreturn]] void fail_in_library(Stream& stream, std::string_view call, int status, bool is_out_of_memory);

}  // namespace certa::cuda
