// What a subcommand declares, and what it is given to run with.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "certa/context.hpp"
#include "certa/error.hpp"
#include "certa/report.hpp"
#include "cli/progress.hpp"
#include "json/json.hpp"

namespace certa::cli {

using json::Json;
using json::to_json;

/// The arguments as typed, by long name. They are converted here, since CLI11 wraps negative counts.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::string> given, std::vector<std::string> own_words = {})
      : given_(std::move(given)), own_words_(std::move(own_words)) {}

  /// For a command that `reads_own_words`.
  const std::vector<std::string>& own_words() const { return own_words_; }

  bool has(const std::string& name) const { return given_.contains(name); }
  std::string text(const std::string& name, const std::string& otherwise = {}) const;
  /// A whole number; 1e6 and 1,000,000 are accepted.
  std::int64_t count(const std::string& name, std::int64_t otherwise, std::int64_t least, std::int64_t most) const;
  double real(const std::string& name, double otherwise) const;
  /// A count with an optional K, M, G or T, in powers of 1024, and then an optional B or iB.
  std::int64_t size(const std::string& name, std::int64_t otherwise) const;
  /// The position of the argument among `choices`; the first is the default.
  int choice(const std::string& name, const std::vector<std::string_view>& choices) const;

  /// From the options that every subcommand takes.
  ContextOptions context_options() const;
  /// The same, with progress drawn on `bar`.
  ContextOptions context_options(ProgressBar& bar) const;
  /// From `decimal_parameter`: 0 if it was not stated.
  char decimal_mark() const;

 private:
  [[noreturn]] void refuse(const std::string& name, const std::string& remedy) const;

  std::map<std::string, std::string> given_;
  std::vector<std::string> own_words_;
};

struct Parameter {
  /// "BOOK" for a positional argument, otherwise as "-o,--output".
  std::string names;
  /// What the value is called in the help; empty for a flag.
  std::string value;
  std::string help;
  /// For a positional argument.
  bool is_optional = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Parameter> parameters;
  /// Fills in the object that --json prints, and throws to fail.
  std::function<void(const Arguments&, Json&)> run;
  /// Only options that start with -- are parsed for it.
  bool reads_own_words = false;
};

Command doctor_command();
Command devices_command();
Command bench_command();
Command price_command();
Command cva_command();
Command mersenne_command();
Command verify_proof_command();
Command cudalucas_command();
Command matmul_command();
Command fft_command();
Command spmv_command();
Command reduce_command();
Command scan_command();
Command sort_command();

Parameter decimal_parameter();

/// The text with every control character but the line feed made visible.
std::string printable_lines(std::string_view text);

/// Writes to standard error, with control characters made visible. If standard error is closed or full the text is
/// lost, and the work goes on.
void write_message(std::string_view text);

template <class... Values>
void print_message(fmt::format_string<Values...> format, Values&&... values) {
  write_message(fmt::format(format, std::forward<Values>(values)...));
}

void print_properties(const DeviceInfo& info);
/// The device, method, check and warnings, on standard error.
void print_summary(const Report& report);

}  // namespace certa::cli
