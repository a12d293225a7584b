// Interim residues: the log that a test writes, and those of earlier runs. A starting shift identifies a run
// (double_check.hpp).
#pragma once

#include <map>
#include <set>

#include "certa/mersenne.hpp"

namespace certa::mersenne {

/// What a file says about the runs of one test.
struct RunLog {
  /// The res64, or low 64 bits of the residue, of each iteration that the file lists.
  std::map<std::int64_t, std::uint64_t> residues;
  /// The starting shifts of the runs that it names, and of those among them that reached the last iteration. A shift of
  /// 0 is left out, because every run of a program without shifts has it.
  std::set<std::int64_t> starting_shifts, finished_shifts;
};

/// These two read the lines that certa or CUDALucas printed, logged or gave as results, and skip all other lines.
RunLog parse_run_log(std::string_view text, std::int64_t exponent, MersenneTest test);
RunLog read_run_log(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test);

/// With `names_run`, a line with the run's starting shift comes first.
void append_to_log(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test,
                   const MersenneStatus& status, bool names_run);

}  // namespace certa::mersenne
