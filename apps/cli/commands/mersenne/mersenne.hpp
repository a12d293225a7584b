// What the Mersenne commands share.
#pragma once

#include "certa/mersenne_work.hpp"
#include "cli/command.hpp"

namespace certa::cli {

/// Returns a callback that clears the bar and prints a notice on standard error.
std::function<void(const std::string&)> notices_beside(ProgressBar& bar);
/// Names the device on standard error, before a long run starts.
void print_device_in_use(const Context& context);
Json to_json(const MersenneFaults& faults);

Parameter compare_parameter();

/// Writes to standard output at once. A failure does not stop the work, and `run_work` reports it at the end.
void write_during_work(std::string_view text);

template <class... Values>
void print_during_work(fmt::format_string<Values...> format, Values&&... values) {
  write_during_work(fmt::format(format, std::forward<Values>(values)...));
}

/// Runs the tests that `options` or its work file lists, and prints each result and then the summary.
void run_work(Context& context, MersenneWorkOptions options, Json& result);
void run_self_test(const ContextOptions& settings, std::int64_t largest_exponent, std::int64_t iterations,
                   Json& result);
void run_stress_test(const Arguments& arguments, Json& result);

}  // namespace certa::cli
