// Lets whole checked calls follow one another on a device without waiting for their verdicts.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "certa/device.hpp"
#include "runtime/check_result.hpp"

namespace certa::runtime {

class Executor;
class Queue;

/// A check's kernels leave a *finding* in the device's memory, and a *judge* on the host turns that into a result. This
/// keeps a copy of each finding with its judge, so that one wait serves many checks. A call whose check was deferred
/// reports that it passed. So its result must be withheld until `resolve` has found nothing, and otherwise be computed
/// again without deferring.
class DeferredChecks {
 public:
  using Judge = std::function<CheckResult(const void* finding)>;

  explicit DeferredChecks(Device device) : device_(device) {}

  /// Runs `calls`, during which the executor's queues on this device defer their checks to this and skip their waits.
  void collect_from(Executor& executor, const std::function<void()>& calls);

  Device device() const { return device_; }
  void add(const Queue& queue, const void* finding, std::int64_t bytes, Judge judge);

  /// Returns the merged result of the checks since the last call. It waits for the device if there were any.
  CheckResult resolve(const Queue& queue);

 private:
  struct Entry {
    std::int64_t offset;
    Judge judge;
  };
  struct Block {
    std::shared_ptr<void> memory;
    std::int64_t used = 0;
    std::vector<Entry> entries{};
  };

  Device device_;
  std::vector<Block> blocks_;
};

}  // namespace certa::runtime
