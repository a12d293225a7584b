#include "cuda/launch_log.hpp"

#include <algorithm>
#include <utility>

#include "cuda/driver.hpp"

namespace certa::cuda {

LaunchReceipt LaunchLog::next_receipt() {
  if (slots_ == nullptr) {
    // With unified addressing, which every supported GPU has, pinned memory has the same address on the device.
    void* memory = nullptr;
    api::allocate_pinned(&memory, capacity * sizeof(std::uint32_t), 0);
    slots_ = static_cast<std::uint32_t*>(memory);
    std::fill_n(slots_, capacity, 0);
  }
  return {.slot = slots_ + launched_ % capacity, .number = launched_ + 1};
}

int LaunchLog::collect_missing_receipts() {
  int missing = 0;
  for (; collected_ != launched_; ++collected_) {
    missing += slots_[collected_ % capacity] == collected_ + 1 ? 0 : 1;
  }
  return missing;
}

void LaunchLog::release() {
  if (slots_ != nullptr) {
    api::free_pinned.status(std::exchange(slots_, nullptr));
  }
}

}  // namespace certa::cuda
