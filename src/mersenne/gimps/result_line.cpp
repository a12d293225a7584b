// Writes a result in the JSON that the GIMPS server accepts, and recognises results in a results file. M is 2^p - 1,
// and res64 and res2048 are the low bits of a test's last residue.
#include "mersenne/gimps/result_line.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files/whole_file.hpp"
#include "mersenne/gimps/task.hpp"
#include "mersenne/names.hpp"

namespace certa::mersenne {
namespace {

using Json = nlohmann::ordered_json;

/// GIMPS's number for the platform.
constexpr int linux_64_bit = 8;
/// GIMPS's residue types: 3^(M - 1) for M itself, and the same residue for a cofactor.
constexpr int fermat_residue = 1;
constexpr int cofactor_residue = 5;

/// A count within GIMPS's 32-bit error code. A count that is too large for its bits is saturated.
struct ErrorField {
  int first_bit;
  int bits;

  std::int64_t holding(std::int64_t count) const { return std::min<std::int64_t>(count, (1 << bits) - 1) << first_bit; }
};

/// GIMPS has no field for certa's checksum, so those faults count as round-off.
std::string error_code(const MersenneFaults& faults) {
  constexpr ErrorField jacobi{.first_bit = 4, .bits = 4};
  constexpr ErrorField roundoff{.first_bit = 8, .bits = 6};
  constexpr ErrorField zeroed_data{.first_bit = 14, .bits = 1};
  constexpr ErrorField gerbicz{.first_bit = 20, .bits = 4};
  return fmt::format("{:08X}", jacobi.holding(faults.jacobi) | roundoff.holding(faults.roundoff + faults.checksum) |
                                   zeroed_data.holding(faults.stuck) | gerbicz.holding(faults.gerbicz));
}

Json run_fields(const MersenneStatus& status) {
  return {{"fft-length", status.fft_length}, {"shift-count", status.shift}, {"error-code", error_code(status.faults)}};
}

/// Adds the fields with which every result ends, and returns its text.
std::string finish_line(Json line, const MersenneTask& task, const MersenneWorkOptions& options) {
  line["program"] = {{"name", "certa"}, {"version", CERTA_VERSION}, {"port", linux_64_bit}};
  line["timestamp"] = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::time(nullptr)));
  if (!task.known_factors.empty()) {
    line["known-factors"] = task.known_factors;
  }
  for (const auto& [key, text] :
       {std::pair("user", options.user), std::pair("computer", options.computer), std::pair("aid", task.assignment)}) {
    if (!text.empty()) {
      line[key] = text;
    }
  }
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string test_result(const MersenneTask& task, const MersenneResult& result, const MersenneWorkOptions& options) {
  const MersenneStatus& status = result.status;
  const MersenneFaults& faults = status.faults;
  const bool is_prp = task.test == MersenneTest::prp;
  const bool is_checked = result.report.outcome != Outcome::inconclusive;
  if (!is_prp && options.ll_result) {
    return options.ll_result(task, status) + (is_checked ? "" : ", check inconclusive");
  }
  Json line{{"status", *status.is_prime ? "P" : "C"},
            {"exponent", task.exponent},
            {"worktype", gimps_work_type(task.test)},
            {"res64", fmt::format("{:016x}", status.res64)}};
  if (is_prp) {
    line.update({{"residue-type", task.known_factors.empty() ? fermat_residue : cofactor_residue},
                 {"res2048", result.res2048}});
  }
  line.update(run_fields(status));
  // A count of Gerbicz errors tells GIMPS that this check covered the whole test.
  if (is_prp && is_checked) {
    line["errors"] = {{"gerbicz", faults.gerbicz}};
  } else if (!is_prp && faults.total() > 0) {
    line["errors"] = {{"Roundoff", faults.total() - faults.jacobi}, {"Jacobi", faults.jacobi}};
  }
  if (!is_checked) {
    line["check"] = "inconclusive";
  }
  if (result.proof) {
    line["proof"] = {{"version", 2}, {"power", result.proof->power}, {"hashsize", 64}, {"md5", result.proof->md5}};
  }
  return finish_line(std::move(line), task, options);
}

std::string certificate_result(const MersenneTask& task, const MersenneStatus& status, const std::string& hash,
                               const MersenneWorkOptions& options) {
  Json line{{"exponent", task.exponent}, {"worktype", "Cert"}, {"sha3-hash", hash}, {"squarings", task.squarings}};
  line.update(run_fields(status));
  return finish_line(std::move(line), task, options);
}

bool has_checked_result(std::string_view results, const MersenneTask& task) {
  const std::string_view kind = is_certificate(task) ? "Cert" : gimps_work_type(task.test);
  const auto answers_task = [&](const io::Line& line) {
    const auto has = [&](std::string_view text) { return line.text.find(text) != std::string_view::npos; };
    if (!has(task.assignment) || has("inconclusive")) {
      return false;
    }
    const Json result = Json::parse(line.text, nullptr, false);
    if (!result.is_object()) {
      return kind == "LL" && has(fmt::format("M( {} )", task.exponent));
    }
    return result.value("exponent", Json()) == task.exponent && result.value("worktype", Json()) == kind &&
           result.value("known-factors", Json::array()) == Json(task.known_factors);
  };
  return !task.assignment.empty() && std::ranges::any_of(io::lines_of(results), answers_task);
}

bool is_broken_result(std::string_view line) { return line.empty() || (line.starts_with('{') && !Json::accept(line)); }

}  // namespace certa::mersenne
