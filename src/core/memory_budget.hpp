#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

namespace certa::core {

/// Counts a context's working memory against its limit.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  /// A limit of 0 is none.
  explicit MemoryBudget(std::int64_t limit) : limit_(limit) {}

  /// Holds `bytes` until the result is dropped. Throws out_of_memory past the limit.
  std::shared_ptr<void> reserve(std::int64_t bytes);

  std::int64_t available() const;
  std::int64_t in_use() const;
  std::int64_t peak() const;

 private:
  mutable std::mutex mutex_;
  std::int64_t limit_;
  std::int64_t in_use_ = 0;
  std::int64_t peak_ = 0;
};

}  // namespace certa::core
