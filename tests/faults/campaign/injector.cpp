#include "faults/campaign/injector.hpp"

#include <execinfo.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <random>
#include <unordered_set>
#include <utility>
#include <vector>

namespace certa::testing::faults {
namespace {

struct Region {
  std::weak_ptr<void> owner;
  char* start;
  std::size_t bytes;
};

thread_local const Plan* active = nullptr;

struct {
  Plan plan;
  Strike strike;
  std::unordered_set<std::uint64_t> sites;
  int sticky_status = 0;
  std::atomic<bool> hides_libraries = false;
  std::mutex mutex;
  std::vector<Region> regions;
} state;

std::vector<Region> live_regions() {
  const std::scoped_lock lock(state.mutex);
  std::erase_if(state.regions, [](const Region& region) { return region.owner.expired(); });
  return state.regions;
}

/// Returns false if the kernel changed nothing.
bool flip_what_changes(Copy copy, const std::function<void()>& kernel) {
  const std::vector<Region> regions = live_regions();
  const auto words_of = [&](const Region& region) {
    std::vector<std::uint32_t> words(region.bytes / 4);
    copy(words.data(), region.start, 4 * words.size());
    return words;
  };
  std::vector<std::vector<std::uint32_t>> before(regions.size());
  std::ranges::transform(regions, before.begin(), words_of);
  kernel();
  std::vector<std::pair<char*, std::uint32_t>> changed;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const auto after = regions[i].owner.expired() ? before[i] : words_of(regions[i]);
    for (std::size_t word = 0; word < after.size(); ++word) {
      if (after[word] != before[i][word]) {
        changed.emplace_back(regions[i].start + 4 * word, after[word]);
      }
    }
  }
  if (changed.empty()) {
    return false;
  }
  std::mt19937_64 random(state.plan.seed);
  auto [address, word] = changed[random() % changed.size()];
  word ^= 1U << random() % 32;
  copy(address, &word, sizeof(word));
  return true;
}

}  // namespace

void arm(const Plan& plan) {
  state.plan = plan;
  state.strike = {};
  state.sites.clear();
  state.hides_libraries = plan.fault == Fault::missing_library;
  active = &state.plan;
}

Strike disarm() {
  active = nullptr;
  state.hides_libraries = false;
  return state.strike;
}

Aside::Aside() : plan_(std::exchange(active, nullptr)) {}
Aside::~Aside() { active = plan_; }

bool strikes(Fault fault, std::string_view place) {
  const std::int64_t chance = state.strike.chances[static_cast<int>(fault)]++;
  if (fault == state.plan.fault && chance == state.plan.point) {
    state.strike.place = place;
    return true;
  }
  return fault == state.plan.fault && state.plan.lasts && place == state.strike.place;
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

void watch(const std::shared_ptr<void>& owner, std::size_t bytes) {
  const std::scoped_lock lock(state.mutex);
  state.regions.push_back({owner, static_cast<char*>(owner.get()), bytes});
}

bool is_watched(const void* address) {
  return std::ranges::any_of(live_regions(), [&](const Region& region) {
    return address >= region.start && address < region.start + region.bytes;
  });
}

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
  if (!strikes(Fault::flipped_bit, name)) {
    return kernel();
  }
  int status = 0;
  if (!flip_what_changes(copy, [&] { status = kernel(); })) {
    state.strike.place.clear();
  }
  return status;
}

}  // namespace certa::testing::faults
