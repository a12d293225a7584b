// Errors, reports, diagnoses and lists of devices as JSON, for every front end.
#include "json/json.hpp"

#include <nlohmann/json.hpp>

#include "runtime/names.hpp"

namespace certa::json {

std::string_view state_of(const Finding& finding) {
  using runtime::FindingState;
  if (finding.problem) {
    return base::name_of(FindingState::not_usable);
  }
  // Known answers are computed only on devices. The driver, the build and NVIDIA's libraries are merely found.
  const bool computed_an_answer = finding.subject != "cuda" && finding.subject != "library";
  return base::name_of(computed_an_answer ? FindingState::usable : FindingState::found);
}

Json to_json(const Error& error) {
  return {{"code", name(error.code())}, {"message", error.message()}, {"remedy", error.remedy()}};
}

Json to_json(const Report& report) {
  return {{"operation", report.operation},     {"device", to_string(report.device)},
          {"device_name", report.device_name}, {"device_reason", report.device_reason},
          {"method", report.method},           {"check", report.check},
          {"outcome", name(report.outcome)},   {"coverage", report.coverage},
          {"residual", report.residual},       {"bound", report.bound},
          {"retries", report.retries},         {"seconds", report.seconds},
          {"warnings", report.warnings}};
}

Json to_json(const Diagnosis& diagnosis) {
  Json json{{"device", to_string(diagnosis.selected)}, {"usable", !diagnosis.problem}, {"findings", Json::array()}};
  for (const Finding& finding : diagnosis.findings) {
    Json entry{{"subject", finding.subject},
               {"topic", finding.topic},
               {"state", state_of(finding)},
               {"detail", finding.detail}};
    if (finding.problem) {
      entry["error"] = to_json(*finding.problem);
    }
    json["findings"].push_back(std::move(entry));
  }
  if (diagnosis.problem) {
    json["error"] = to_json(*diagnosis.problem);
  }
  return json;
}

Json to_json(const DeviceList& list) {
  Json json;
  for (const DeviceInfo& info : list.devices) {
    Json entry{{"device", to_string(info.device)}, {"name", info.name}};
    for (const Property& property : info.properties) {
      std::visit([&](const auto& value) { entry[property.name] = value; }, property.value);
    }
    json["devices"].push_back(std::move(entry));
  }
  if (list.problem) {
    json["cuda_problem"] = to_json(*list.problem);
  }
  return json;
}

std::string text_of(const Json& json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}
std::string text_of(const Report& report) { return text_of(to_json(report)); }
std::string text_of(const Diagnosis& diagnosis) { return text_of(to_json(diagnosis)); }
std::string text_of(const DeviceList& list) { return text_of(to_json(list)); }

}  // namespace certa::json
