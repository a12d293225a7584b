#include "mersenne/lengths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "certa/error.hpp"

namespace certa::mersenne {
namespace {

std::int64_t exponent_at(std::int64_t length, double bits) {
  return static_cast<std::int64_t>(bits * static_cast<double>(length));
}

}  // namespace

// Fitted to the round-off that `certa_lengths` measures on both back ends (docs/mersenne.md).
std::int64_t largest_exponent(std::int64_t length) { return exponent_at(length, 24.76 - 0.293 * std::log2(length)); }

// A carry crosses one pair of words only. With fewer bits than this it would not fit in them.
std::int64_t least_exponent(std::int64_t length) {
  return exponent_at(length, std::max(7.0, 0.5 * std::log2(length) + 1));
}

std::vector<std::int64_t> choose_lengths(const std::vector<std::int64_t>& available, std::int64_t exponent,
                                         std::int64_t wanted) {
  std::vector<std::int64_t> usable;
  std::vector<std::string> safe;
  for (const std::int64_t length : available) {
    const bool is_safe = exponent <= largest_exponent(length);
    // A length that is asked for may be up to a bit a word too short; the checks then decide.
    if (exponent >= least_exponent(length) &&
        (is_safe || (length == wanted && exponent <= largest_exponent(length) + length))) {
      usable.push_back(length);
      safe.resize(safe.size() + (is_safe ? 1 : 0), length_text(length));
    }
  }
  if (usable.empty()) {
    throw Error(ErrorCode::unsupported,
                fmt::format("mersenne: no transform for exponent {} fits this device's shared memory", exponent),
                "Raise the limit on shared memory, or use another device.");
  }
  const auto first = wanted == 0 ? usable.begin() : std::find(usable.begin(), usable.end(), wanted);
  if (first == usable.end()) {
    const std::string_view size = exponent > largest_exponent(wanted) ? "too short" : "too long";
    const bool exists = std::count(available.begin(), available.end(), wanted) > 0;
    throw Error(ErrorCode::invalid_argument,
                exists ? fmt::format("mersenne: a transform of {} words is {} for exponent {}", length_text(wanted),
                                     size, exponent)
                       : fmt::format("mersenne: this device has no transform of {} words", length_text(wanted)),
                fmt::format("Leave the length out, or choose from {}.", fmt::join(safe, ", ")));
  }
  return {first, first + std::min<std::ptrdiff_t>(usable.end() - first, 3)};
}

std::string length_text(std::int64_t length) {
  if (length >= 1 << 20 && length % (1 << 19) == 0) {
    return fmt::format("{}M", static_cast<double>(length) / (1 << 20));
  }
  return length > 0 && length % 1024 == 0 ? fmt::format("{}K", length / 1024) : std::to_string(length);
}

}  // namespace certa::mersenne
