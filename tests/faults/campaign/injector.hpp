// Breaks one thing in a call of the unchanged library. The linker sends its calls of the driver, of other libraries and
// of the allocator through hooks, and those ask here.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "certa/context.hpp"
#include "faults/campaign/memory_faults.hpp"

namespace certa::testing::faults {

enum class Fault : std::uint8_t {
  idle_kernel,
  flipped_bit,
  burst,
  wrong_arithmetic,
  bit_at_rest,
  bit_in_copy,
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

/// Whether the fault makes a kernel, or a loop on the CPU, leave wrong values behind.
inline bool corrupts_a_kernel(Fault fault) {
  return fault == Fault::flipped_bit || fault == Fault::burst || fault == Fault::wrong_arithmetic;
}

/// What new device memory holds. `stale` is whatever a call on other inputs left there.
enum class Memory : std::uint8_t { zeros, noise, stale };

struct Plan {
  Fault fault = Fault::none;
  /// Which of the chances for that fault to take, from 0. For wrong arithmetic on the CPU they are microseconds.
  std::int64_t point = 0;
  /// Whether it comes back at the same place, and so defeats a retry.
  bool lasts = false;
  Memory memory = Memory::zeros;
  std::uint64_t seed = 0;
  bool on_gpu = false;
  /// Whether the device is left to be chosen, so that the call may move to the CPU.
  bool may_move = false;
  /// Whether the context has made the call before.
  bool reuses_context = false;
  Check check = Check::on;
};

struct Strike {
  std::array<std::int64_t, fault_count> chances{};
  /// Empty if the fault never came.
  std::string place;
};

/// Both are for the calling thread.
void arm(const Plan& plan);
Strike disarm();

/// `listener` is told where each fault strikes, at once, since the process may not live to say so.
void on_each_strike(std::function<void(std::string_view place)> listener);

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
/// For a chance that was taken and came to nothing. The next one is taken instead.
void postpone_strike();
/// The same as `strikes`, but only the first visit to each `site` is a chance.
bool strikes_at_site(Fault fault, std::uint64_t site, std::string_view place);

/// Each place in the code, together with its nearest callers, is one chance for a failed allocation.
bool refuses_memory(Fault fault, std::string_view place);

/// For a library that is not loaded yet. It applies on every thread, since the driver is loaded on one of its own.
bool hides(const std::string& library);

/// The driver's status for every call once the device is gone, and until then 0.
int sticky_status();

/// Runs `kernel`, or does not, or damages what it wrote. Returns its status.
int run_kernel(std::string_view name, Copy copy, const std::function<int()>& kernel, bool may_idle = true);

}  // namespace certa::testing::faults
