// The cache of compiled kernels on disk. A `key` is a text of everything that the binary depends on.
#pragma once

#include <optional>

#include "arrays/user_kernels/compiled_kernel.hpp"

namespace certa::arrays::user_kernels {

/// A file that is damaged, or of another version, is a miss.
std::optional<Binary> load_from_cache(const std::string& key);
/// Throws if the file cannot be written.
void store_in_cache(const std::string& key, const Binary& binary);

}  // namespace certa::arrays::user_kernels
