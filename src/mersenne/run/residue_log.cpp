// Writes a test's log, and parses logs, screen output and results of certa and CUDALucas. A res64 is the low 64 bits of
// a residue, and a starting shift identifies a run (double_check.hpp).
#include "mersenne/run/residue_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <regex>

#include "io/files/atomic_file.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/state.hpp"
#include "platform/file.hpp"

namespace certa::mersenne {
namespace {

constexpr std::uintmax_t largest_log = 256 << 20;
/// No program writes longer lines, and they would make the matching slow.
constexpr std::size_t max_log_line_bytes = 2000;

/// The forms of a line that gives a residue. In each, the first group is the iteration, or is empty for the last one.
/// The second group is the res64, or is empty for 0.
std::vector<std::regex> patterns_for(std::int64_t exponent, MersenneTest test) {
  const std::string p = std::to_string(exponent);
  const std::string iteration = R"((\d{1,10}))";
  const std::string res64 = R"(([0-9a-f]{16})\b)";
  std::vector<std::string> forms{
      // certa's log and screen.
      fmt::format(R"(M{} {} iteration {} .*res64 {})", p, test_label(test), iteration, res64),
      // A result in GIMPS's JSON. Residues of types 2 to 4 are other powers of 3.
      fmt::format(
          R"re(\{{(?=.*"exponent": *"?{}\b)(?=.*"worktype": *"{}")(?!.*"residue-type": *[234])().*"res64": *"{})re", p,
          gimps_work_type(test), res64)};
  if (test == MersenneTest::ll) {
    // These are CUDALucas's forms. Some give the total as p - 2 and name no exponent. That total is not accepted if p -
    // 2 is prime, as the line may then be from the test of that exponent.
    const std::int64_t total = exponent > 3 && !is_prime_number(exponent - 2) ? exponent - 2 : exponent;
    forms.insert(forms.end(), {fmt::format(R"(Iteration +{} +M\( {} \)C, 0x{})", iteration, p, res64),
                               fmt::format(R"(Iteration +{} / (?:{}|{}), 0x{})", iteration, p, total, res64),
                               fmt::format(R"(\| +M{} +{} +0x{})", p, iteration, res64),
                               fmt::format(R"(M\( {} \)()(?:C, 0x{}|P,))", p, res64)});
  }
  std::vector<std::regex> patterns;
  patterns.reserve(forms.size());
  for (const std::string& form : forms) {
    patterns.emplace_back(form, std::regex::icase);
  }
  return patterns;
}

/// Its one group is the shift at the last iteration, in GIMPS's JSON or in a result line of CUDALucas 2.06.
std::regex final_shift_pattern(std::int64_t exponent, MersenneTest test) {
  const std::string json = fmt::format(R"re(\{{(?=.*"exponent": *"?{}\b)(?=.*"worktype": *"{}").*"shift-count": *"?)re",
                                       exponent, gimps_work_type(test));
  const std::string cudalucas = test == MersenneTest::ll ? fmt::format(R"(|M\( {} \)[CP],.* offset = )", exponent) : "";
  return std::regex(fmt::format(R"((?:{}{})(\d{{1,10}}))", json, cudalucas), std::regex::icase);
}

std::string run_heading(std::int64_t exponent, MersenneTest test) {
  return fmt::format("M{} {} starting shift ", exponent, test_label(test));
}

}  // namespace

RunLog read_run_log(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test) {
  return parse_run_log(io::read_text(path, largest_log), exponent, test);
}

RunLog parse_run_log(std::string_view text, std::int64_t exponent, MersenneTest test) {
  const std::int64_t last = total_iterations_of(exponent, test);
  // Regular expressions are slow, so only a line that holds one of these numbers is matched.
  const std::string exponent_digits = std::to_string(exponent);
  const std::string last_digits = std::to_string(last);
  const std::vector<std::regex> patterns = patterns_for(exponent, test);
  const std::regex final_shift = final_shift_pattern(exponent, test);
  const std::string heading = run_heading(exponent, test);
  const std::string last_line = iteration_label(exponent, test, last) + " ";
  RunLog log;
  std::int64_t current_run = 0;
  for (const io::Line& line : io::lines_of(text)) {
    if (line.text.size() > max_log_line_bytes ||
        (line.text.find(exponent_digits) == std::string::npos && line.text.find(last_digits) == std::string::npos)) {
      continue;
    }
    std::cmatch found;
    if (line.text.starts_with(heading)) {
      std::from_chars(line.text.begin() + heading.size(), line.text.end(), current_run);
      log.starting_shifts.insert(current_run);
    } else if (line.text.starts_with(last_line)) {
      log.finished_shifts.insert(current_run);
    } else if (std::regex_search(line.text.begin(), line.text.end(), found, final_shift)) {
      const std::int64_t shift = starting_shift_of(exponent, last, std::stoll(found[1]));
      log.starting_shifts.insert(shift);
      log.finished_shifts.insert(shift);
    }
    for (const std::regex& pattern : patterns) {
      if (std::regex_search(line.text.begin(), line.text.end(), found, pattern)) {
        const std::int64_t iteration = found.length(1) > 0 ? std::stoll(found[1]) : last;
        // If a run was rolled back, the last line for an iteration is the right one.
        log.residues[iteration] = found.length(2) > 0 ? std::stoull(found[2], nullptr, 16) : 0;
        break;
      }
    }
  }
  log.starting_shifts.erase(0);
  log.finished_shifts.erase(0);
  return log;
}

void append_to_log(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test,
                   const MersenneStatus& status, bool names_run) {
  const std::string heading =
      fmt::format("{}{}\n", run_heading(exponent, test), starting_shift_of(exponent, status.iterations, status.shift));
  io::require_safe_output(path);
  platform::File::append(path).write(fmt::format("{}{} res64 {:016x}\n", names_run ? heading : "",
                                                 iteration_label(exponent, test, status.iterations), status.res64));
}

}  // namespace certa::mersenne
