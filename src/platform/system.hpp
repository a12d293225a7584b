// The process and the machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "platform/signals.hpp"

namespace certa::platform {

std::optional<std::string> environment(const char* name);
/// The user's folder for files that certa can make again. It may not exist yet.
std::filesystem::path cache_folder();
std::int64_t process_id();
std::string cpu_name();
/// The number of cores that this process may run on.
int usable_cores();
std::int64_t physical_memory();
/// The capital of a letter of any alphabet. Any other character is returned as it is.
char32_t capital_of(char32_t letter);

}  // namespace certa::platform
