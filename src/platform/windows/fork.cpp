// Windows has no fork, so there is nothing to guard against.
#include "platform/fork.hpp"

namespace certa::platform {

std::uint64_t fork_generation() { return 0; }

bool is_forked_child() { return false; }

void around_every_fork(void (* /*before*/)(), void (* /*after*/)()) {}

}  // namespace certa::platform
