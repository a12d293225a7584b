// Delays the freeing of GPU memory whose stream may no longer exist.
#pragma once

#include <list>
#include <mutex>

#include "cuda/driver.hpp"

namespace certa::cuda {

/// Pool memory that is no longer wanted, and that was allocated on a stream which belongs to certa's caller.
///
/// A result can be dropped long after the caller has destroyed that stream, and the driver crashes on a dead handle. So
/// the memory waits here until the stream is known to be alive, in the context's next allocation, or until the whole
/// GPU has been waited for, when no stream is needed. The methods that free need a Scope.
class DeferredFrees {
 public:
  struct Block {
    /// The certa Stream that allocated it. A CUDA handle would not do, as a new stream can reuse a dead one's.
    const void* owner = nullptr;
    void* memory = nullptr;
  };
  using Blocks = std::list<Block>;

  /// Takes the list's nodes. It runs in destructors, so it allocates nothing.
  void add(Blocks& blocks) noexcept;
  /// Frees the owner's blocks behind the work that is queued on `live_stream`.
  void free_in_stream_order(const void* owner, Handle live_stream);
  /// Waits for the GPU, and frees the blocks of every owner.
  void wait_and_free_all();

 private:
  std::mutex mutex_;
  Blocks blocks_;
};

}  // namespace certa::cuda
