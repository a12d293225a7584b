#include "core/memory_budget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "certa/error.hpp"

namespace certa::core {

std::shared_ptr<void> MemoryBudget::reserve(std::int64_t bytes) {
  std::unique_lock lock(mutex_);
  if (limit_ > 0 && bytes > limit_ - in_use_) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("{} bytes are needed, and {} are free under the memory limit of {}", bytes,
                            limit_ - in_use_, limit_),
                "Raise the memory limit (--memory-limit), or release arrays that are no longer needed.");
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  lock.unlock();  // A shared_ptr that cannot be made calls its deleter at once.
  return {this, [self = shared_from_this(), bytes](void*) {
            const std::scoped_lock release_lock(self->mutex_);
            self->in_use_ -= bytes;
          }};
}

std::int64_t MemoryBudget::available() const {
  return limit_ > 0 ? limit_ - in_use() : std::numeric_limits<std::int64_t>::max();
}

std::int64_t MemoryBudget::in_use() const {
  const std::scoped_lock lock(mutex_);
  return in_use_;
}

std::int64_t MemoryBudget::peak() const {
  const std::scoped_lock lock(mutex_);
  return peak_;
}

}  // namespace certa::core
