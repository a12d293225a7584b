// The system that certa is being compiled for.
#pragma once

namespace certa::platform {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

}  // namespace certa::platform
