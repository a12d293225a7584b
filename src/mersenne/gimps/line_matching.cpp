// Scores the lines of a GIMPS work file by their likeness to an earlier line, so that the line can be found again after
// an edit. An ID is the server's key for an assignment, and a keyword is the word before the =.
#include "mersenne/gimps/line_matching.hpp"

#include <algorithm>
#include <utility>

#include "certa/error.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/gimps/task.hpp"
#include "mersenne/gimps/work_line.hpp"

namespace certa::mersenne {
namespace {

std::optional<WorkLine> parse_if_valid(std::string_view text) {
  try {
    return parse_work_line(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A score for how closely a line resembles an earlier one. A higher score is a closer match.
using Likeness = int;
constexpr Likeness other_work = 0;
constexpr Likeness same_work = 1;
constexpr Likeness id_added_or_dropped = 2;
constexpr Likeness same_id = 3;

Likeness likeness(const WorkLine& earlier, WorkLine line) {
  const std::string id = std::exchange(line.task.assignment, earlier.task.assignment);
  if (line.task != earlier.task) {
    return other_work;
  }
  // Each assignment of a certificate has its own starting value.
  if (is_certificate(line.task) && !id.empty() && !earlier.task.assignment.empty() && id != earlier.task.assignment) {
    return other_work;
  }
  const bool has_same_keyword = line.is_double_check == earlier.is_double_check;
  if (id == earlier.task.assignment && (has_same_keyword || !id.empty())) {
    return same_id;
  }
  return has_same_keyword && (id.empty() || earlier.task.assignment.empty()) ? id_added_or_dropped : same_work;
}

/// The same for a line's text. Most lines are passed over unparsed, as they lack the exponent's digits.
Likeness likeness(const WorkLine& earlier, std::string_view text) {
  const bool has_digits = text.find(std::to_string(earlier.task.exponent)) != std::string_view::npos;
  const std::optional<WorkLine> parsed = has_digits ? parse_if_valid(text) : std::nullopt;
  return parsed ? likeness(earlier, *parsed) : other_work;
}

/// The first of the lines that are most like `earlier`, if they score above `best`.
std::string_view closest_line(std::string_view work, std::string_view earlier, Likeness best) {
  const std::optional<WorkLine> before = parse_if_valid(earlier);
  if (!before) {
    return {};
  }
  std::string_view closest;
  for (const io::Line& line : io::lines_of(work)) {
    if (line.text == earlier) {
      return line.text;
    }
    if (const Likeness found = likeness(*before, line.text); found > best) {
      best = found;
      closest = line.text;
    }
  }
  return closest;
}

}  // namespace

std::string_view find_same_work(std::string_view work, std::string_view earlier) {
  return closest_line(work, earlier, other_work);
}

std::string_view find_same_assignment(std::string_view work, std::string_view earlier) {
  return closest_line(work, earlier, same_work);
}

std::int64_t count_same_assignment(std::string_view work, std::string_view earlier) {
  const std::optional<WorkLine> before = parse_if_valid(earlier);
  return std::ranges::count_if(
      io::lines_of(work), [&](const io::Line& line) { return before && likeness(*before, line.text) > same_work; });
}

std::int64_t count_certificates(std::string_view work, std::int64_t exponent) {
  return std::ranges::count_if(io::lines_of(work), [&](const io::Line& line) {
    const std::optional<WorkLine> parsed = parse_if_valid(line.text);
    return parsed && is_certificate(parsed->task) && parsed->task.exponent == exponent;
  });
}

}  // namespace certa::mersenne
