// What the command prints. Results go to standard output, and everything else to standard error.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "certa/doctor.hpp"
#include "certa/report.hpp"

namespace certa::cli {

/// The text with every control character but the line feed made visible.
std::string printable_lines(std::string_view text);

/// Writes to standard error, with control characters made visible. If standard error is closed or full the text is
/// lost, and the work goes on.
void write_message(std::string_view text);

template <class... Values>
void print_message(fmt::format_string<Values...> format, Values&&... values) {
  write_message(fmt::format(format, std::forward<Values>(values)...));
}

/// Prints a device's name and properties on standard output.
void print_properties(const DeviceInfo& info);

/// Prints a call's device, method, check and warnings on standard error.
void print_summary(const Report& report);

}  // namespace certa::cli
