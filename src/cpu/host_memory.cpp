// Allocates the host's arrays. The system clears every page that it hands out, which costs as much as a check's pass
// over a result. So a few large freed blocks are kept for the next call.
#include "cpu/host_memory.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "platform/fork.hpp"
#include "platform/memory.hpp"

namespace certa::cpu {
namespace {

/// Smaller requests go to `new`, whose allocator reuses them itself.
constexpr std::int64_t smallest_block = 1 << 18;
constexpr std::int64_t max_kept_bytes = 256 << 20;
constexpr std::size_t max_blocks = 32;

/// Freed blocks, the newest first. A block is reused only for a request of exactly its size.
class SpareBlocks {
 public:
  /// `keep` runs in destructors, so it must not allocate.
  SpareBlocks() { blocks_.reserve(max_blocks + 1); }

  std::shared_ptr<void> take(std::int64_t bytes) {
    const std::scoped_lock lock(platform::process_state_mutex());
    const auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](const Block& b) { return b.bytes == bytes; });
    if (found == blocks_.end()) {
      return nullptr;
    }
    std::shared_ptr<void> memory = std::move(found->memory);
    blocks_.erase(found);
    kept_ -= bytes;
    return memory;
  }

  void keep(std::shared_ptr<void> memory, std::int64_t bytes) {
    const std::scoped_lock lock(platform::process_state_mutex());
    blocks_.insert(blocks_.begin(), {std::move(memory), bytes});
    for (kept_ += bytes; kept_ > max_kept_bytes || blocks_.size() > max_blocks; blocks_.pop_back()) {
      kept_ -= blocks_.back().bytes;
    }
  }

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::int64_t bytes;
  };

  std::vector<Block> blocks_;
  std::int64_t kept_ = 0;
};

}  // namespace

std::shared_ptr<void> allocate_on_host(std::int64_t bytes) {
  if (bytes < smallest_block) {
    return {::operator new(bytes), [](void* data) { ::operator delete(data); }};
  }
  if (bytes > max_kept_bytes) {
    return platform::allocate_pages(bytes);
  }
  // Never destroyed, as arrays in static storage may still be freed at exit.
  SpareBlocks& spares = platform::made_once([] { return SpareBlocks(); });
  std::shared_ptr<void> memory = spares.take(bytes);
  if (!memory) {
    memory = platform::allocate_pages(bytes);
  }
  void* const data = memory.get();
  return {data, [&spares, memory = std::move(memory), bytes](void*) mutable { spares.keep(std::move(memory), bytes); }};
}

}  // namespace certa::cpu
