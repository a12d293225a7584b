// Results as GIMPS's JSON, each on one line.
#pragma once

#include "certa/mersenne_work.hpp"

namespace certa::mersenne {

std::string test_result(const MersenneTask& task, const MersenneResult& result, const MersenneWorkOptions& options);
std::string certificate_result(const MersenneTask& task, const MersenneStatus& status, const std::string& hash,
                               const MersenneWorkOptions& options);

/// Whether a line is empty, or starts as JSON and is not.
bool is_broken_result(std::string_view line);

/// Whether the text of a results file has a checked result of the task under its ID, in JSON or in CUDALucas's form.
bool has_checked_result(std::string_view results, const MersenneTask& task);

}  // namespace certa::mersenne
