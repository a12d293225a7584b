// Finds a work line (work_line.hpp) again after a user, or the program AutoPrimeNet that fetches assignments, has
// edited the work file. `work` is that file's text.
#pragma once

#include <cstdint>
#include <string_view>

namespace certa::mersenne {

/// The line that `earlier` has become, or an empty view if none asks for the same work any more. Its ID, its spelling
/// and its factoring fields may have changed, and a first test may have become a double-check. A certificate with
/// another ID is other work.
std::string_view find_same_work(std::string_view work, std::string_view earlier);

/// The same, but never a line that may be a second assignment of that number: one with another ID or another keyword.
std::string_view find_same_assignment(std::string_view work, std::string_view earlier);

/// How many lines are the same assignment as `earlier`, with or without its ID.
std::int64_t count_same_assignment(std::string_view work, std::string_view earlier);

/// How many lines ask for a certificate of that exponent.
std::int64_t count_certificates(std::string_view work, std::int64_t exponent);

}  // namespace certa::mersenne
