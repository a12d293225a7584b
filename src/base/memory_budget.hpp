// The accounting behind ContextOptions::memory_limit. It only counts bytes, and allocates none.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace certa::base {

/// Counts a context's working memory against its limit. It has no lock, so it still works in a forked child.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  /// A limit of 0 means that there is none.
  explicit MemoryBudget(std::int64_t limit) : limit_(limit) {}

  /// Holds `bytes` until the result is dropped. Throws out_of_memory past the limit.
  std::shared_ptr<void> reserve(std::int64_t bytes);

  std::int64_t available() const;
  std::int64_t in_use() const { return in_use_; }
  std::int64_t peak() const { return peak_; }

 private:
  std::int64_t limit_;
  std::atomic<std::int64_t> in_use_ = 0;
  std::atomic<std::int64_t> peak_ = 0;
};

}  // namespace certa::base
