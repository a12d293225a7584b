// Asks Linux for this process's limits on memory and threads, or finds them by a harmless trial.
#include "platform/limits.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "platform/system.hpp"

namespace certa::platform {

std::optional<std::int64_t> mapping_limit() {
  rlimit address_space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  if (const rlim_t limit = std::min(address_space.rlim_cur, data.rlim_cur); limit != RLIM_INFINITY) {
    return static_cast<std::int64_t>(limit);
  }
  // Mode 2 is the kernel's strict accounting, under which a mapping counts even if it is never touched.
  const bool never_overcommits = std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
  return never_overcommits ? std::optional(physical_memory()) : std::nullopt;
}

bool can_map(std::int64_t bytes) {
  void* const region = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return region != MAP_FAILED && munmap(region, bytes) == 0;
}

std::int64_t address_space_per_thread() {
  constexpr std::int64_t malloc_arena_bytes = 64 << 20;  // glibc's HEAP_MAX_SIZE on 64-bit systems
  pthread_attr_t attributes;
  std::size_t stack_bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_destroy(&attributes);
  return static_cast<std::int64_t>(stack_bytes) + malloc_arena_bytes;
}

void with_one_core(const std::function<void()>& action) {
  cpu_set_t allowed;
  cpu_set_t present;
  CPU_ZERO(&present);
  CPU_SET(sched_getcpu(), &present);
  const bool is_confined =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 && sched_setaffinity(0, sizeof(present), &present) == 0;
  const auto restore = [](const cpu_set_t* cores) { sched_setaffinity(0, sizeof(*cores), cores); };
  const std::unique_ptr<const cpu_set_t, decltype(restore)> restorer(is_confined ? &allowed : nullptr);
  action();
}

}  // namespace certa::platform
