// Reserves bytes against a context's memory limit with atomic operations, and tracks the peak.
#include "base/memory_budget.hpp"

#include <fmt/core.h>

#include <limits>

#include "certa/error.hpp"

namespace certa::base {

std::shared_ptr<void> MemoryBudget::reserve(std::int64_t bytes) {
  std::int64_t before = in_use_;
  do {
    if (limit_ > 0 && bytes > limit_ - before) {
      throw Error(ErrorCode::out_of_memory,
                  fmt::format("{} bytes are needed, and {} are free under the memory limit of {}", bytes,
                              limit_ - before, limit_),
                  "Raise the memory limit (--memory-limit), or release arrays that are no longer needed.");
    }
  } while (!in_use_.compare_exchange_weak(before, before + bytes));
  std::int64_t peak = peak_;
  while (peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes)) {
  }
  // The pointer is only a token, whose deleter gives the bytes back.
  return {this, [self = shared_from_this(), bytes](void*) { self->in_use_ -= bytes; }};
}

std::int64_t MemoryBudget::available() const {
  return limit_ > 0 ? limit_ - in_use() : std::numeric_limits<std::int64_t>::max();
}

}  // namespace certa::base
