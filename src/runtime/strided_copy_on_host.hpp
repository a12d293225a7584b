#pragma once

#include "runtime/queue.hpp"

namespace certa::runtime {

/// Gathers the elements of a host array, which is not empty, into row-major order at `packed`, or scatters them from
/// there. A gather takes the checksum of the packed elements away from `balance`.
void repack_on_host(const Queue& queue, const Array& array, void* packed, bool scatters, math::SharedSum balance);

}  // namespace certa::runtime
