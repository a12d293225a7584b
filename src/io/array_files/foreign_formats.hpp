// Formats that certa does not read. Each is refused by name, with the way to export an array from it.
#pragma once

#include <filesystem>
#include <string_view>

namespace certa::io {

/// Throws if the file's first bytes, or else its extension, belong to such a format.
void refuse_if_foreign(const std::filesystem::path& path, std::string_view start);

bool has_workbook_extension(const std::filesystem::path& path);
[[noreturn]] void refuse_workbook(const std::filesystem::path& path);

}  // namespace certa::io
