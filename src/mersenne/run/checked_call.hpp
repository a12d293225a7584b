// What every public Mersenne call does around its work: it names the device, sets up the back end, and retries.
#pragma once

#include "mersenne/arithmetic/backend.hpp"
#include "runtime/checked_run.hpp"

namespace certa::mersenne {

inline void notify(const MersenneOptions& options, const std::string& text) {
  if (options.on_notice) {
    options.on_notice(text);
  }
}

/// Says on which device that many iterations are about to run. It is a warning if a long run has fallen back to the
/// CPU.
void announce_device(const Context& context, std::int64_t exponent, std::int64_t iterations,
                     const MersenneOptions& options);

using Attempt = std::function<runtime::AttemptReport(const Backend&)>;

/// Runs `attempt` under runtime::run_checked, so it may be called again, and then with the CPU's back end.
Report run_on_backend(Context& context, std::string_view operation, std::int64_t exponent,
                      const MersenneOptions& options, const Attempt& attempt);

/// Runs `attempt` once, on the context's own device. This is for a test of the device itself.
Report run_once_on_backend(Context& context, std::string_view operation, const Attempt& attempt);

}  // namespace certa::mersenne
