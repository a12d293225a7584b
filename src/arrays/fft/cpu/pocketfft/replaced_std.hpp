// What must come before pocketfft's header, which certa includes inside a namespace of its own.
#pragma once

// These are pocketfft's own includes, which must stay outside that namespace and keep the baseline instruction set.
#include <array>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "platform/fork.hpp"
#include "platform/memory.hpp"

#define POCKETFFT_NO_MULTITHREADING

// This makes pocketfft align blocks from `malloc` itself. It allocates for each vector of lines, and glibc's
// `aligned_alloc` takes longer than short transforms do. It would also be given sizes that C11 forbids.
#define _LIBCPP_HAS_NO_ALIGNED_ALLOCATION  // NOLINT(bugprone-reserved-identifier): it is pocketfft's only switch for
                                           // this.

// pocketfft calls these two without a namespace, so it finds them before the C library's. They are not functions, as
// argument-dependent lookup would then find the library's as well.
namespace certa::arrays::fft {
inline constexpr auto malloc = &platform::allocate_scratch;
inline constexpr auto free = &platform::free_scratch;
}  // namespace certa::arrays::fft

/// pocketfft caches its plans in static variables that are safe in neither a fork nor an exit. It is given this
/// namespace as its `std`, in which their types are replaced.
namespace certa::arrays::fft::pocketfft_std {
using namespace ::std;

// NOLINTBEGIN(readability-identifier-naming): the standard library's names.

/// A fork waits for this lock. A std::mutex that was held at the fork would stay locked in the child.
struct mutex {
  static void lock() { platform::process_state_mutex().lock(); }
  static void unlock() { platform::process_state_mutex().unlock(); }
};

template <class T, size_t size>
struct array : ::std::array<T, size> {};

/// The cache of plans is never destroyed, because exit handlers and other threads may use it while the process exits.
template <class Plan, size_t size>
struct array<shared_ptr<Plan>, size> {
  constexpr array() : plans() {}
  ~array() {}  // Unlike the default destructor, this leaves the union's member alone.
  shared_ptr<Plan>& operator[](size_t index) { return plans[index]; }

  union {
    ::std::array<shared_ptr<Plan>, size> plans;
  };
};

// NOLINTEND(readability-identifier-naming)
}  // namespace certa::arrays::fft::pocketfft_std
