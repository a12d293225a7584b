// The JSON that every front end gives.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "certa/doctor.hpp"
#include "certa/report.hpp"

namespace certa::json {

using Json = nlohmann::ordered_json;

/// The state of one of `doctor`'s findings: "not usable" if it has a problem, and otherwise "usable" for a device or
/// "found" for the driver, the build or a library.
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
