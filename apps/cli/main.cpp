#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "io/atomic_file.hpp"
#include "platform/file.hpp"
#include "platform/output.hpp"
#include "platform/signals.hpp"

namespace certa::cli {
namespace {

std::vector<Parameter> common_parameters() {
  return {{"--device", "DEVICE", "auto (default), cpu, cuda or cuda:N. A named device is never swapped for another"},
          {"--threads", "N", "CPU threads (default: one per core)"},
          {"--memory-limit", "SIZE", "Most working memory on the device, such as 512M or 4G"},
          {"--check", "MODE", "on (default), off, or strict, which also verifies GPU transfers"},
          {"--json", "", "End standard output with the report as one JSON object"}};
}

void declare(CLI::App& app, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    if (parameter.value.empty()) {
      app.add_flag(parameter.names, parameter.help);
    } else {
      app.add_option(parameter.names, CLI::callback_t(), parameter.help)
          ->type_name(parameter.value)
          ->required(parameter.names[0] != '-' && !parameter.is_optional);
    }
  }
}

void collect(const CLI::App& app, std::map<std::string, std::string>& given) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0) {
      given[option->get_name()] = option->results().back();
    }
  }
}

/// Moves out of `words` what follows the name of a command that reads its own, except certa's options.
std::vector<std::string> take_own_words(const std::vector<Command>& commands, std::vector<std::string>& words) {
  std::vector<std::string> kept;
  std::vector<std::string> own;
  const Command* chosen = nullptr;
  bool is_value = false;
  for (const std::string& word : words) {
    const bool is_option = word.starts_with("--");
    (chosen != nullptr && chosen->reads_own_words && !is_option && !is_value ? own : kept).push_back(word);
    if (const auto named = std::ranges::find(commands, word, &Command::name);
        chosen == nullptr && named != commands.end()) {
      chosen = &*named;
    }
    is_value = is_option && word != "--json" && word != "--help" && word.find('=') == std::string::npos;
  }
  words = std::move(kept);
  return own;
}

/// Every positional FILE is an input, and the result goes to --output or else to standard output.
void require_safe_output(const Command& command, const Arguments& arguments) {
  std::vector<std::filesystem::path> inputs;
  bool output_is_a_file = false;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.value == "FILE" && !parameter.names.starts_with('-') && arguments.has(parameter.names)) {
      inputs.emplace_back(arguments.text(parameter.names));
    }
    output_is_a_file = output_is_a_file || (parameter.value == "FILE" && parameter.names.ends_with("--output"));
  }
  io::require_safe_output("-", inputs);
  if (output_is_a_file && arguments.has("--output")) {
    io::require_safe_output(arguments.text("--output"), inputs);
  }
}

/// Standard output is buffered, so a failed write may show only here.
void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    platform::fail_to_write("standard output", {errno, std::generic_category()});
  }
}

/// Runs `step`, and prints what it throws.
std::optional<Error> attempt(const std::function<void()>& step) {
  try {
    step();
    flush_standard_output();
    return std::nullopt;
  } catch (...) {
    // fmt::print throws the system's error for a failed write, without naming the file.
    const int reason = errno;
    const bool is_fmt_failure = std::ferror(stdout) != 0 && current_error().code() == ErrorCode::internal;
    Error error =
        is_fmt_failure ? platform::write_error("standard output", {reason, std::generic_category()}) : current_error();
    std::fflush(stdout);
    print_message("certa: error ({}): {}\n  {}\n", name(error.code()), error.message(), error.remedy());
    return error;
  }
}

void dispatch(int argc, char** argv, Json& result) {
  const std::vector<Command> commands{doctor_command(),       devices_command(),  bench_command(), price_command(),
                                      cva_command(),          matmul_command(),   fft_command(),   spmv_command(),
                                      reduce_command(),       scan_command(),     sort_command(),  mersenne_command(),
                                      verify_proof_command(), cudalucas_command()};
  CLI::App app("certa: checked numerics on NVIDIA GPUs and CPUs", "certa");
  app.set_version_flag("--version", "certa " CERTA_VERSION);
  app.footer(
      "Example:\n  certa price examples/asians.csv -o prices.csv\n\n"
      "Exit status: 0 done, 2 bad usage or input, 3 the device cannot be used, 4 a check failed, 1 anything else.");
  declare(app, common_parameters());
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary)->footer("Example:\n  " + command.example);
    declare(*subcommand, command.parameters);
    declare(*subcommand, common_parameters());
  }
  std::vector<std::string> words(argv + 1, argv + argc);
  const std::vector<std::string> own_words = take_own_words(commands, words);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    const std::string chosen = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw Error(ErrorCode::invalid_argument, error.what(), fmt::format("See `certa {}--help`.", chosen));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      std::map<std::string, std::string> given;
      collect(app, given);
      collect(*app.get_subcommand(command.name), given);
      const Arguments arguments(std::move(given), own_words);
      arguments.context_options();  // Refuses a bad common option, even where it goes unused.
      require_safe_output(command, arguments);
      command.run(arguments, result);
      return;
    }
  }
  throw Error(ErrorCode::invalid_argument, "no subcommand was given", "See `certa --help`.");
}

int run(int argc, char** argv) {
  platform::reserve_standard_descriptors();
  platform::ignore_file_size_signal();
  Json result = Json::object();
  std::optional<Error> failure = attempt([&] { dispatch(argc, argv, result); });
  if (failure) {
    result["error"] = to_json(*failure);
  }
  // Looked up directly, so that a command line which does not parse gets its JSON too.
  const bool wants_json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  if (wants_json && !result.empty() && std::ferror(stdout) == 0) {
    const std::optional<Error> unwritten = attempt([&] { fmt::print("{}\n", json::text_of(result)); });
    failure = failure ? failure : unwritten;
  }
  return failure ? exit_status(failure->code()) : 0;
}

}  // namespace
}  // namespace certa::cli

int main(int argc, char** argv) { return certa::cli::run(argc, argv); }
