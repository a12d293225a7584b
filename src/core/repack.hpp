#pragma once

#include "certa/array.hpp"

namespace certa::core {

/// Gathers a host array's elements into row-major order at `packed`, or scatters them from there. It has some.
void repack_on_host(const Array& array, void* packed, bool scatters);

}  // namespace certa::core
