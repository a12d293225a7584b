// Prints messages, a device's properties and a call's summary. Control characters in messages are escaped, since they
// may come from a user's file.
#include "cli/output.hpp"

#include <fmt/format.h>

#include "io/text/text.hpp"

namespace certa::cli {
namespace {

struct PropertyText {
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<std::int64_t>& extent) const {
    return fmt::format("{}", fmt::join(extent, " x "));
  }
};

}  // namespace

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines += io::printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return lines + io::printable(text);
}

void write_message(std::string_view text) { std::fputs(printable_lines(text).c_str(), stderr); }

void print_properties(const DeviceInfo& info) {
  fmt::print("{}: {}\n", to_string(info.device), info.name);
  for (const Property& property : info.properties) {
    fmt::print("  {:<24} {}\n", property.name, std::visit(PropertyText(), property.value));
  }
}

void print_summary(const Report& report) {
  print_message("device: {} ({}): {}\n", to_string(report.device), report.device_name, report.device_reason);
  print_message("method: {}\n", report.method);
  print_message("check: {}{}{}\n", name(report.outcome), report.check.empty() ? "" : ": ", report.check);
  if (report.coverage > 0 && report.coverage < 1) {
    print_message("coverage: {:.3g}% of the arithmetic\n", 100 * report.coverage);
  }
  for (const std::string& warning : report.warnings) {
    print_message("warning: {}\n", warning);
  }
}

}  // namespace certa::cli
