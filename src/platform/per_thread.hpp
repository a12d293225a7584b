// A value for each thread that can still be used while the process exits.
#pragma once

#include <utility>

namespace certa::platform {

/// This thread's own copy of the value that the lambda `make` returns. It replaces a `thread_local` variable, which is
/// already destroyed when an `atexit` handler or a static destructor calls certa. Such a late call gets a new value,
/// which is never destroyed.
template <class Make>
auto& per_thread(Make make) {
  using Value = decltype(make());
  thread_local Value* value = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(value, nullptr); }
  };
  thread_local const Owner owner;
  if (value == nullptr) {
    value = new Value(make());
  }
  return *value;
}

}  // namespace certa::platform
