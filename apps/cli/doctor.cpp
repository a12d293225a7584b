#include "certa/doctor.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace certa::cli {
namespace {

void run_doctor(const Arguments& arguments, Json& result) {
  const Diagnosis diagnosis = doctor(arguments.context_options().device);
  result = to_json(diagnosis);
  for (const Finding& finding : diagnosis.findings) {
    fmt::print("{:<8} {:<9} {}", finding.subject, finding.topic, json::state_of(finding));
    if (finding.problem) {
      fmt::print(" ({})\n    cause:  {}\n    remedy: {}\n", name(finding.problem->code()),
                 printable_lines(finding.problem->message()), finding.problem->remedy());
    } else {
      fmt::print(": {}\n", printable_lines(finding.detail));
    }
  }
  if (diagnosis.problem) {
    throw Error(*diagnosis.problem);
  }
  fmt::print("certa will use {}.\n", to_string(diagnosis.selected));
}

struct PropertyText {
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<std::int64_t>& extent) const {
    return fmt::format("{}", fmt::join(extent, " x "));
  }
};

void run_devices(const Arguments& /*arguments*/, Json& result) {
  const DeviceList list = devices();
  result = to_json(list);
  for (const DeviceInfo& info : list.devices) {
    print_properties(info);
  }
  if (list.problem) {
    fmt::print("cuda: {}\n  {}\n", printable_lines(list.problem->message()), list.problem->remedy());
  }
}

}  // namespace

void print_properties(const DeviceInfo& info) {
  fmt::print("{}: {}\n", to_string(info.device), info.name);
  for (const Property& property : info.properties) {
    fmt::print("  {:<24} {}\n", property.name, std::visit(PropertyText(), property.value));
  }
}

Command doctor_command() {
  return {"doctor",
          "Say what works on each device, by computing known answers, and how to mend the rest",
          "certa doctor --device cuda",
          {},
          run_doctor};
}

Command devices_command() {
  return {"devices",
          "List the CPU and the GPUs with their properties (sizes in bytes)",
          "certa devices --json",
          {},
          run_devices};
}

}  // namespace certa::cli
