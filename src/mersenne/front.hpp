// What every public Mersenne call does around its work.
#pragma once

#include <set>

#include "mersenne/backend.hpp"
#include "runtime/checked_run.hpp"

namespace certa::mersenne {

/// What a work folder knows about a test, beyond its options.
struct Assignment {
  /// Whether the result is still to be written to a results file when the test returns.
  bool is_recorded_later = false;
  bool is_double_check = false;
  /// The starting shifts of the runs that the results file already has.
  std::set<std::int64_t> recorded_shifts{};
  /// Polled between slices of work. On true the test saves and throws cancelled.
  std::function<bool()> is_withdrawn{};
};

/// As `test_mersenne`.
MersenneResult run_test(Context& context, std::int64_t exponent, MersenneOptions options, const Assignment& assignment);

/// Says where that many iterations are about to run. It is a warning if a long run has fallen back to the CPU.
void name_device(const Context& context, std::int64_t exponent, std::int64_t iterations,
                 const MersenneOptions& options);

/// A checked run of `attempt` on the context's transforms.
Report run_on_backend(Context& context, std::string_view operation, std::int64_t exponent,
                      const MersenneOptions& options,
                      const std::function<runtime::AttemptReport(const Backend&)>& attempt);

inline void tell(const MersenneOptions& options, const std::string& text) {
  if (options.on_notice) {
    options.on_notice(text);
  }
}

}  // namespace certa::mersenne
