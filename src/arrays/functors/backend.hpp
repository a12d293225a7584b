// The one thing that a sweep (certa/detail/sweep.hpp) does differently on the CPU and on a GPU: calling the user's
// functor and merging its values, in timed slices.
#pragma once

#include "certa/detail/sweep.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::functors {

struct SweepSettings {
  double slice_seconds;
  /// Whether the caller wants the values on the host. A backend may then leave them there, if that saves a transfer.
  bool to_host;
  /// Whether a sample of the accumulators is computed twice.
  bool repeats_sample;
};

/// What one attempt at a sweep gave. SweepResult describes the first three.
struct SweepAttempt {
  Array values;
  std::vector<Array> levels{};
  Slices slices{};
  /// An estimate, which may be 0 if no call outlasted a slice.
  double longest_call_seconds = 0;
  /// The share of the calls that were made twice, and whether any gave another value.
  double repeated_share = 0;
  bool has_differences = false;
};

struct Backend {
  /// The sweep has at least one call. Fails the operation's check unless every call and every merge was made, and
  /// their values are intact.
  SweepAttempt (*run)(const runtime::Queue& queue, const detail::Sweep& sweep, const SweepSettings& settings);
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;

}  // namespace certa::arrays::functors
