// Changes a text file that users may write to at any moment, with an editor or `>>`, and without taking its lock.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace certa::mersenne {

/// Replaces the file's text with what `edit` returns for it. `edit` either appends lines or removes one. If the file
/// changes in the meantime, `edit` is called again with the new text. A missing file counts as empty. In a file that
/// has hard links or another writer, a removed line leaves a line of spaces.
void edit_text(const std::filesystem::path& path, std::uintmax_t max_bytes,
               const std::function<std::string(std::string)>& edit);

/// A missing file counts as empty.
std::string text_or_nothing(const std::filesystem::path& path, std::uintmax_t max_bytes);

}  // namespace certa::mersenne
