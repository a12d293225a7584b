// Finds the input that a user meant by a column title or a key that certa does not know.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace certa::io {

struct Resemblance {
  std::string_view name;
  /// True for another spelling of the name, such as n_fixings or divident. False for a title that only contains the
  /// name or is further from it, such as barrier_type, which may be a different thing that relates to the input.
  bool is_close = false;
};

/// The name that `title` resembles most, among the inputs that a table lacks and those that it has. A title resembles a
/// name if it is a usual term for that input (q for dividend), differs only in punctuation or by words such as "date"
/// and "number", abbreviates it, misspells it, or contains it.
std::optional<Resemblance> find_resemblance(std::string_view title, std::span<const std::string_view> absent,
                                            std::span<const std::string_view> present = {});

/// Whether at most `max_edits` insertions, deletions, substitutions or swaps of neighbours turn one text into the other
/// (the optimal string alignment distance). It takes time in proportion to the product of their lengths.
bool is_within_edits(std::string_view first, std::string_view second, std::size_t max_edits);

/// Equal for two of a user's names, such as counterparties, that differ only in letter case, in the spaces, hyphens and
/// underscores between their words, or by a final full stop; or that are the same whole number.
std::string folded_name(std::string_view name);

}  // namespace certa::io
