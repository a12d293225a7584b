// The JSON that every front end gives.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "certa/doctor.hpp"
#include "certa/report.hpp"

namespace certa::json {

using Json = nlohmann::ordered_json;

/// "usable" if it computed a known answer, "found" or "not usable".
std::string_view state_of(const Finding& finding);

Json to_json(const Error& error);
Json to_json(const Report& report);
Json to_json(const Diagnosis& diagnosis);
Json to_json(const DeviceList& list);

/// These give the JSON on one line. Bytes that are not UTF-8 are replaced.
std::string text_of(const Json& json);
std::string text_of(const Report& report);
std::string text_of(const Diagnosis& diagnosis);
std::string text_of(const DeviceList& list);

}  // namespace certa::json
