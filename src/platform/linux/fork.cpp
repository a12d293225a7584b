// The fork handlers of fork.hpp. The generation counts the forks that led to this process.
#include "platform/fork.hpp"

#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>

namespace certa::platform {
namespace {

constinit std::atomic<std::uint64_t> generation{0};

// Registered when the library loads, so that it precedes every fork that could matter.
[[maybe_unused]] const int registration =
    pthread_atfork([] { process_state_mutex().lock(); }, [] { process_state_mutex().unlock(); },
                   [] {
                     ++generation;
                     process_state_mutex().unlock();
                   });

}  // namespace

std::uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

bool is_forked_child() {
  // proc(5): the kernel's flags are the seventh field after the program's name, which is in brackets.
  constexpr unsigned forked_without_exec = 0x40;  // PF_FORKNOEXEC
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int skipped = 0; skipped < 6; ++skipped) {
    fields >> field;
  }
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

void around_every_fork(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }

}  // namespace certa::platform
