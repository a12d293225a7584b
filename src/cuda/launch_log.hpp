// Tells whether every kernel that was launched has run. A driver can report success for a kernel that never did.
#pragma once

#include <cstdint>

#include "cuda/kernel.hpp"

namespace certa::cuda {

/// A ring of slots in pinned host memory, into which each kernel writes the number of its launch. The host reads them
/// after it has waited for the stream anyway, so the count costs no transfer and no wait of its own.
class LaunchLog {
 public:
  /// The stream must be synchronised, and the receipts collected, before the next launch.
  bool is_full() const { return launched_ - collected_ == capacity; }

  /// The receipt for the next launch. Call `count_launch` once the driver has accepted that launch.
  LaunchReceipt next_receipt();
  void count_launch() { ++launched_; }

  /// Returns how many of the launches since the last call left no receipt. The stream must be idle.
  int collect_missing_receipts();

  /// Frees the pinned memory, which needs a Scope.
  void release();

 private:
  /// A power of two, so that a launch's slot stays the same when its number wraps around.
  static constexpr std::uint32_t capacity = 1 << 14;

  std::uint32_t* slots_ = nullptr;
  std::uint32_t launched_ = 0;
  std::uint32_t collected_ = 0;
};

}  // namespace certa::cuda
