#include <fmt/core.h>

#include "cli/command.hpp"
#include "io/text.hpp"

namespace certa::cli {

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    lines += io::printable(text.substr(0, end)) + '\n';
  }
  return lines + io::printable(text);
}

void write_message(std::string_view text) { std::fputs(printable_lines(text).c_str(), stderr); }

void print_summary(const Report& report) {
  print_message("device: {} ({}): {}\n", to_string(report.device), report.device_name, report.device_reason);
  print_message("method: {}\n", report.method);
  print_message("check: {}{}{}\n", name(report.outcome), report.check.empty() ? "" : ": ", report.check);
  for (const std::string& warning : report.warnings) {
    print_message("warning: {}\n", warning);
  }
}

}  // namespace certa::cli
