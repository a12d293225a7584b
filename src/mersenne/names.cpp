// Formats the labels and file names that names.hpp declares.
#include "mersenne/names.hpp"

#include <fmt/core.h>

namespace certa {

std::string_view name(MersenneTest test) noexcept { return base::name_of(test); }

namespace mersenne {

std::string iteration_label(std::int64_t exponent, MersenneTest test, std::int64_t iteration) {
  return fmt::format("M{} {} iteration {}", exponent, test_label(test), iteration);
}

std::string length_text(std::int64_t length) {
  constexpr std::int64_t kibi = 1 << 10;
  constexpr std::int64_t mebi = 1 << 20;
  if (length >= mebi && length % (mebi / 2) == 0) {
    return fmt::format("{}M", static_cast<double>(length) / mebi);
  }
  return length > 0 && length % kibi == 0 ? fmt::format("{}K", length / kibi) : std::to_string(length);
}

std::filesystem::path default_log_path(const std::filesystem::path& folder, std::int64_t exponent, MersenneTest test) {
  return folder / fmt::format("M{}.{}.log", exponent, name(test));
}

std::filesystem::path proof_residues_path(const std::filesystem::path& folder, std::int64_t exponent) {
  return folder / fmt::format("M{}.prp.residues", exponent);
}

}  // namespace mersenne
}  // namespace certa
