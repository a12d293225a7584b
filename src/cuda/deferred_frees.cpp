// The list of GPU memory that waits to be freed. deferred_frees.hpp explains why it must wait.
#include "cuda/deferred_frees.hpp"

namespace certa::cuda {

void DeferredFrees::add(Blocks& blocks) noexcept {
  const std::scoped_lock lock(mutex_);
  blocks_.splice(blocks_.end(), blocks);
}

void DeferredFrees::free_in_stream_order(const void* owner, Handle live_stream) {
  const std::scoped_lock lock(mutex_);
  blocks_.remove_if([&](const Block& block) {
    return block.owner == owner && api::free_to_pool.status(block.memory, live_stream) == 0;
  });
}

void DeferredFrees::wait_and_free_all() {
  Blocks blocks;
  {
    const std::scoped_lock lock(mutex_);
    blocks.swap(blocks_);
  }
  api::synchronize_all();
  for (const Block& block : blocks) {
    api::free(block.memory);
  }
}

}  // namespace certa::cuda
