// Breaks one thing in a call of the unchanged library. The linker sends its calls of the driver, of other libraries and
// of the allocator through hooks, and those ask here.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace certa::testing::faults {

enum class Fault : std::uint8_t {
  idle_kernel,
  flipped_bit,
  corrupted_transfer,
  device_allocation,
  host_allocation,
  watchdog,
  lost_device,
  missing_library,
  full_disk,
  kill,
  none
};
inline constexpr int fault_count = static_cast<int>(Fault::none);

/// What new device memory holds. `stale` is whatever a call on other inputs left there.
enum class Memory : std::uint8_t { zeros, noise, stale };

struct Plan {
  Fault fault = Fault::none;
  /// Which of the chances for that fault to take, from 0.
  std::int64_t point = 0;
  /// Whether it comes back at the same place, and so defeats a retry.
  bool lasts = false;
  Memory memory = Memory::zeros;
  std::uint64_t seed = 0;
  bool on_gpu = false;
};

struct Strike {
  std::array<std::int64_t, fault_count> chances{};
  /// Empty if the fault never came.
  std::string place;
};

/// Both are for the calling thread.
void arm(const Plan& plan);
Strike disarm();

// The rest is for the hooks.

/// While one lives, hooks pass everything through: the campaign's own work must not be broken.
class Aside {
 public:
  Aside();
  Aside(const Aside&) = delete;
  Aside& operator=(const Aside&) = delete;
  ~Aside();

  /// Null if the hook must pass its call through.
  const Plan* plan() const { return plan_; }

 private:
  const Plan* plan_;
};

/// Counts a chance for `fault`, and says whether to take it. This and the next need an Aside with a plan.
bool strikes(Fault fault, std::string_view place);
/// The same, but only the first visit to each `site` is a chance.
bool strikes_at_site(Fault fault, std::uint64_t site, std::string_view place);

/// Each place in the code, together with its nearest callers, is one chance for a failed allocation.
bool refuses_memory(Fault fault, std::string_view place);

/// For a library that is not loaded yet. It applies on every thread, since the driver is loaded on one of its own.
bool hides(const std::string& library);

/// The driver's status for every call once the device is gone, and until then 0.
int sticky_status();

/// Memory in which a bit may flip, for as long as `owner` lives.
void watch(const std::shared_ptr<void>& owner, std::size_t bytes);
bool is_watched(const void* address);

/// Copies between watched memory and the host, after all work on the device.
using Copy = void (*)(void* to, const void* from, std::size_t bytes);
/// Runs `kernel`, or does not, or flips a bit of what it wrote. Returns its status.
int run_kernel(std::string_view name, Copy copy, const std::function<int()>& kernel, bool may_idle = true);

}  // namespace certa::testing::faults
