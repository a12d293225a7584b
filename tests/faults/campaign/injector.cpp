#include "faults/campaign/injector.hpp"

#include <execinfo.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <unordered_set>
#include <utility>

#include "base/stopwatch.hpp"
#include "faults/campaign/cpu_arithmetic.hpp"

namespace certa::testing::faults {
namespace {

thread_local const Plan* active = nullptr;

struct {
  Plan plan;
  Strike strike;
  std::unordered_set<std::uint64_t> sites;
  int sticky_status = 0;
  std::atomic<bool> hides_libraries = false;
  base::Stopwatch since_armed;
  std::function<void(std::string_view)> listener = [](std::string_view) {};
} state;

bool spoils_the_cpu(const Plan& plan) { return plan.fault == Fault::wrong_arithmetic && !plan.on_gpu; }

/// The checks' own kernels write only checksums. Damage there is always caught, and would flatter the totals.
bool is_part_of_a_check(std::string_view kernel) { return kernel == "certa_checksums" || kernel == "certa_read_back"; }

}  // namespace

void arm(const Plan& plan) {
  state.plan = plan;
  state.strike = {};
  state.sites.clear();
  forget_uploads();
  state.hides_libraries = plan.fault == Fault::missing_library;
  state.since_armed = {};
  if (spoils_the_cpu(plan) && plan.point >= 0) {
    spoil_an_instruction_after(plan.point, plan.seed);
  }
  active = &state.plan;
}

Strike disarm() {
  if (std::exchange(active, nullptr) != nullptr && spoils_the_cpu(state.plan)) {
    state.strike.place = stop_spoiling_instructions();
    state.strike.chances[static_cast<int>(Fault::wrong_arithmetic)] = std::llround(1e6 * state.since_armed.seconds());
  }
  state.hides_libraries = false;
  return state.strike;
}

void on_each_strike(std::function<void(std::string_view)> listener) { state.listener = std::move(listener); }

Aside::Aside() : plan_(std::exchange(active, nullptr)) {}
Aside::~Aside() { active = plan_; }

bool strikes(Fault fault, std::string_view place) {
  const std::int64_t chance = state.strike.chances[static_cast<int>(fault)]++;
  if (fault == state.plan.fault && chance == state.plan.point) {
    state.strike.place = place;
    state.listener(place);
    return true;
  }
  return fault == state.plan.fault && state.plan.lasts && place == state.strike.place;
}

void postpone_strike() {
  state.strike.place.clear();
  ++state.plan.point;
  ++state.plan.seed;
}

bool strikes_at_site(Fault fault, std::uint64_t site, std::string_view place) {
  return state.sites.insert(site).second ? strikes(fault, place)
                                         : fault == state.plan.fault && state.plan.lasts && place == state.strike.place;
}

bool refuses_memory(Fault fault, std::string_view place) {
  const Aside aside;
  if (aside.plan() == nullptr || aside.plan()->fault != fault) {
    return false;
  }
  std::array<void*, 9> callers{};
  backtrace(callers.data(), callers.size());
  const std::size_t site = std::hash<std::string_view>()({reinterpret_cast<char*>(callers.data()), sizeof(callers)});
  return strikes_at_site(fault, site, place);
}

bool hides(const std::string& library) {
  return state.hides_libraries && strikes_at_site(Fault::missing_library, std::hash<std::string>()(library), library);
}

int sticky_status() { return state.sticky_status; }

int run_kernel(std::string_view name, Copy copy, const std::function<int()>& kernel, bool may_idle) {
  // As on a real GPU, the launch itself succeeds, and later calls report the loss.
  if (state.plan.on_gpu && strikes(Fault::watchdog, name)) {
    constexpr int launch_timeout = 702;
    state.sticky_status = launch_timeout;
  }
  if (state.plan.on_gpu && strikes(Fault::lost_device, name)) {
    constexpr int launch_failed = 719, uncorrectable_ecc = 214;
    state.sticky_status = state.plan.seed % 2 == 0 ? launch_failed : uncorrectable_ecc;
  }
  if ((may_idle && strikes(Fault::idle_kernel, name)) || state.sticky_status != 0) {
    return 0;
  }
  if (!is_part_of_a_check(name) && has_uploads() && strikes(Fault::bit_in_copy, name)) {
    flip_a_bit_of_an_upload(copy, state.plan.seed);
  }
  if (is_part_of_a_check(name) || !(strikes(Fault::flipped_bit, name) || strikes(Fault::burst, name))) {
    return kernel();
  }
  constexpr std::array bursts{Damage::two_sign_bits, Damage::swapped_pair, Damage::stale_line};
  const Damage damage = state.plan.fault == Fault::burst ? bursts[state.plan.seed % bursts.size()] : Damage::one_bit;
  int status = 0;
  if (!damage_what_changes(copy, damage, state.plan.seed, [&] { status = kernel(); })) {
    postpone_strike();
  }
  return status;
}

}  // namespace certa::testing::faults
