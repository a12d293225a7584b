// How tests, lengths and files are spelt. The library and its front ends share these.
#pragma once

#include "base/names.hpp"
#include "certa/mersenne.hpp"

template <>
inline constexpr auto certa::base::name_table<certa::MersenneTest> =
    std::to_array<Named<certa::MersenneTest>>({{certa::MersenneTest::prp, "prp"}, {certa::MersenneTest::ll, "ll"}});

namespace certa::mersenne {

/// "LL" or "PRP", as the screen and the logs have it.
inline std::string_view test_label(MersenneTest test) { return test == MersenneTest::ll ? "LL" : "PRP"; }

/// "LL" or "PRP-3", as the `worktype` of a GIMPS result has it.
inline std::string_view gimps_work_type(MersenneTest test) { return test == MersenneTest::ll ? "LL" : "PRP-3"; }

/// The start of a line of a log or of the screen, such as "M127 LL iteration 100".
std::string iteration_label(std::int64_t exponent, MersenneTest test, std::int64_t iteration);

/// A transform length in words, such as "576", "384K" or "7.5M".
std::string length_text(std::int64_t length);

/// M<p>.<test>.log in the folder.
std::filesystem::path default_log_path(const std::filesystem::path& folder, std::int64_t exponent, MersenneTest test);

/// M<p>.prp.residues in the folder.
std::filesystem::path proof_residues_path(const std::filesystem::path& folder, std::int64_t exponent);

}  // namespace certa::mersenne
