#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace certa::cli {

Json to_json(const Error& error) {
  return {{"code", name(error.code())}, {"message", error.message()}, {"remedy", error.remedy()}};
}

Json to_json(const Report& report) {
  return {{"operation", report.operation},
          {"device", to_string(report.device)},
          {"device_name", report.device_name},
          {"device_reason", report.device_reason},
          {"method", report.method},
          {"check", report.check},
          {"outcome", name(report.outcome)},
          {"residual", report.residual},
          {"bound", report.bound},
          {"retries", report.retries},
          {"seconds", report.seconds},
          {"warnings", report.warnings}};
}

void print_summary(const Report& report) {
  fmt::print(stderr, "device: {} ({}): {}\n", to_string(report.device), report.device_name, report.device_reason);
  fmt::print(stderr, "method: {}\n", report.method);
  fmt::print(stderr, "check: {}{}{}\n", name(report.outcome), report.check.empty() ? "" : ": ", report.check);
  for (const std::string& warning : report.warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
}

}  // namespace certa::cli
