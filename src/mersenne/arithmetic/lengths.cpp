// Chooses the length N, in words, of the transform (layout.hpp) for an exponent p. The p / N bits in a word are limited
// from above by the round-off error, and from below by the size of the carries.
#include "mersenne/arithmetic/lengths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "certa/error.hpp"
#include "mersenne/names.hpp"

namespace certa::mersenne {
namespace {

// The round-off error allows 24.76 - 0.293 log2(N) bits in a word. That line is fitted to what `certa_lengths` measures
// on both devices (docs/internals/mersenne.md).
constexpr double max_bits_intercept = 24.76;
constexpr double max_bits_lost_per_doubling = 0.293;
/// The first length, and two longer ones.
constexpr std::ptrdiff_t max_lengths_tried = 3;

/// No length has words outside these sizes.
constexpr std::int64_t min_bits_per_word = 7;
constexpr std::int64_t max_bits_per_word = 25;

/// The limits are applied in integers, so that a wrong floating-point result cannot choose words that overflow.
std::int64_t exponent_at(std::int64_t length, double bits_per_word) {
  return std::clamp(static_cast<std::int64_t>(bits_per_word * static_cast<double>(length)), min_bits_per_word * length,
                    max_bits_per_word * length);
}

Error unusable_length(const std::vector<std::int64_t>& available, std::int64_t exponent, std::int64_t wanted) {
  std::vector<std::string> safe;
  for (const std::int64_t length : available) {
    if (exponent >= min_exponent_for(length) && exponent <= max_exponent_for(length)) {
      safe.push_back(length_text(length));
    }
  }
  std::string problem = fmt::format("mersenne: this device has no transform of {} words", length_text(wanted));
  if (std::ranges::count(available, wanted) > 0) {
    problem = fmt::format("mersenne: a transform of {} words is too {} for exponent {}", length_text(wanted),
                          exponent > max_exponent_for(wanted) ? "short" : "long", exponent);
  }
  return {ErrorCode::invalid_argument, problem,
          fmt::format("Leave the length out, or choose from {}.", fmt::join(safe, ", "))};
}

}  // namespace

std::int64_t max_exponent_for(std::int64_t length) {
  return exponent_at(length, max_bits_intercept - max_bits_lost_per_doubling * std::log2(length));
}

// A carry moves on by only one pair of words, so the pair must be wide enough to absorb it. Carries grow with sqrt(N).
std::int64_t min_exponent_for(std::int64_t length) { return exponent_at(length, 0.5 * std::log2(length) + 1); }

std::vector<std::int64_t> choose_lengths(const std::vector<std::int64_t>& available, std::int64_t exponent,
                                         std::int64_t wanted) {
  std::vector<std::int64_t> usable;
  for (const std::int64_t length : available) {
    // A length that was asked for may hold one bit too many in each word. The checks then decide.
    const std::int64_t allowance = length == wanted ? length : 0;
    if (exponent >= min_exponent_for(length) && exponent <= max_exponent_for(length) + allowance) {
      usable.push_back(length);
    }
  }
  if (usable.empty()) {
    throw Error(ErrorCode::unsupported,
                fmt::format("mersenne: no transform for exponent {} fits this device's shared memory", exponent),
                "Raise the limit on shared memory, or use another device.");
  }
  const auto first = wanted == 0 ? usable.begin() : std::ranges::find(usable, wanted);
  if (first == usable.end()) {
    throw unusable_length(available, exponent, wanted);
  }
  return {first, first + std::min(usable.end() - first, max_lengths_tried)};
}

}  // namespace certa::mersenne
