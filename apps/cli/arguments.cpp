#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/command.hpp"
#include "io/number.hpp"
#include "io/text.hpp"
#include "platform/system.hpp"

namespace certa::cli {
namespace {

/// NaN if it is not a plain number.
double plain_number(std::string_view text) {
  const io::Number number = io::parse_number(text, {.stated = '.'});
  return number.fault == io::Number::Fault::none && !number.currency ? number.value : NAN;
}

}  // namespace

void Arguments::refuse(const std::string& name, const std::string& remedy) const {
  throw Error(ErrorCode::invalid_argument, fmt::format("{} cannot be {}", name, io::quoted(text(name))), remedy);
}

std::string Arguments::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? given_.at(name) : otherwise;
}

std::int64_t Arguments::count(const std::string& name, std::int64_t otherwise, std::int64_t least,
                              std::int64_t most) const {
  if (!has(name)) {
    return otherwise;
  }
  const double value = plain_number(text(name));
  // A double would round a long fraction to a whole number.
  const bool inexact = text(name).size() > 16 || text(name).ends_with('%');
  if (inexact || value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse(name, fmt::format("Give a whole number from {} to {}.", least, most));
  }
  return static_cast<std::int64_t>(value);
}

double Arguments::real(const std::string& name, double otherwise) const {
  const double value = has(name) ? plain_number(text(name)) : otherwise;
  if (!std::isfinite(value)) {
    refuse(name, "Give a number, such as 0.5 or 1e-6.");
  }
  return value;
}

std::int64_t Arguments::size(const std::string& name, std::int64_t otherwise) const {
  if (!has(name)) {
    return otherwise;
  }
  std::string digits = text(name);
  const std::size_t unit_start = digits.find_last_of("0123456789") + 1;
  const std::string unit = io::keyword(digits.substr(unit_start));
  digits.resize(unit_start);
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const double value = plain_number(digits) * scale;
    if ((unit == prefix || unit == prefix + "b" || unit == prefix + "ib") && value >= 1 && value < 0x1p62) {
      return static_cast<std::int64_t>(value);
    }
    scale *= 1024;
  }
  refuse(name, "Give a positive size, such as 4096, 512K, 7.5M or 4G.");
}

int Arguments::choice(const std::string& name, const std::vector<std::string_view>& choices) const {
  const auto found = has(name) ? std::find(choices.begin(), choices.end(), io::keyword(text(name))) : choices.begin();
  if (found == choices.end()) {
    refuse(name, fmt::format("Choose from {}.", fmt::join(choices, ", ")));
  }
  return static_cast<int>(found - choices.begin());
}

ContextOptions Arguments::context_options() const {
  return {.device = Device::parse(text("--device", "auto")),
          .threads = static_cast<int>(count("--threads", 0, 1, 1024)),
          .memory_limit = size("--memory-limit", 0),
          .check = static_cast<Check>(choice("--check", {"on", "off", "strict"})),
          .should_cancel = platform::interrupted,
          .screen_driver = true};
}

ContextOptions Arguments::context_options(ProgressBar& bar) const {
  ContextOptions options = context_options();
  options.on_progress = [&bar](const Progress& progress) {
    bar.show(static_cast<double>(progress.done) / static_cast<double>(progress.total));
  };
  return options;
}

Parameter decimal_parameter() {
  return {"--decimal", "MARK", "auto (default), point or comma: settles numbers such as 1,234 in a CSV file"};
}

char Arguments::decimal_mark() const {
  return std::array{'\0', '.', ','}[choice("--decimal", {"auto", "point", "comma"})];
}

}  // namespace certa::cli
