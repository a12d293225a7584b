// The error for host memory that the system refuses.
#include "platform/memory.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"
#include "platform/advice.hpp"
#include "platform/system.hpp"

namespace certa::platform {

void fail_to_allocate(std::size_t bytes) {
  throw Error(ErrorCode::out_of_memory,
              fmt::format("{} bytes are needed on the host, and the system refused them; it has {} in all", bytes,
                          physical_memory()),
              advice.host_out_of_memory);
}

}  // namespace certa::platform
