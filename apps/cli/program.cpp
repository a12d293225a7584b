// The `certa` program. It runs one command, and turns how that ends into messages, JSON and an exit status.
#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command_line.hpp"
#include "cli/completion.hpp"
#include "io/files/atomic_file.hpp"
#include "platform/file.hpp"
#include "platform/output.hpp"
#include "platform/quick_stop.hpp"
#include "platform/signals.hpp"
#include "platform/terminal.hpp"

namespace certa::cli {
namespace {

/// Refuses, before any work is done, to write the result over one of the command's inputs or over a read-only file.
void require_safe_output(const Command& command, const Arguments& arguments) {
  std::vector<std::filesystem::path> inputs;
  bool output_is_a_file = false;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.value != "FILE") {
      continue;
    }
    if (parameter.is_positional() && arguments.has(parameter.names)) {
      inputs.emplace_back(arguments.text(parameter.names));
    }
    output_is_a_file = output_is_a_file || parameter.names.ends_with("--output");
  }
  io::require_safe_output("-", inputs);
  if (output_is_a_file && arguments.has("--output")) {
    io::require_safe_output(arguments.text("--output"), inputs);
  }
}

void parse_and_run(const std::vector<std::string>& words, Json& result) {
  const std::vector<Command> commands = all_commands();
  if (!words.empty() && words.front() == complete_flag) {
    for (const std::string& candidate : completions_of(commands, std::span(words).subspan(1))) {
      fmt::print("{}\n", candidate);
    }
    return;
  }
  const std::optional<Invocation> invocation = parse_command_line(commands, words);
  if (!invocation) {
    return;
  }
  // This refuses a bad common option even for a command that would not use it.
  invocation->arguments.context_options();
  require_safe_output(*invocation->command, invocation->arguments);
  invocation->command->run(invocation->arguments, result);
}

/// Standard output is buffered, so a failed write may show only here.
void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    platform::fail_to_write("standard output", {errno, std::generic_category()});
  }
}

std::string error_lines(const Error& error) {
  return fmt::format("certa: error ({}): {}\n  {}\n", name(error.code()), error.message(), error.remedy());
}

/// Runs `step`. If that throws, it prints the error and returns it.
std::optional<Error> run_and_print_error(const std::function<void()>& step) {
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
    write_message(error_lines(error));
    return error;
  }
}

/// Makes Ctrl-C and the other stop signals end the process at once, with the output of a `cancelled` error.
void stop_quickly_on_signals(bool wants_json) {
  const Error error(ErrorCode::cancelled, "the command was interrupted before it finished",
                    "Run it again for a result. No output file was changed.");
  Json result;
  result["error"] = to_json(error);
  // The signal may come in the middle of a line of results, or while the progress bar is on the screen.
  platform::enable_quick_stop(
      {.standard_output = wants_json ? fmt::format("\n{}\n", json::text_of(result)) : "",
       .standard_error = (platform::stderr_is_terminal() ? erase_line : "") + error_lines(error),
       .exit_status = exit_status(error.code())});
  platform::catch_interrupts();
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  platform::prepare_standard_streams();
  platform::ignore_file_size_signal();
  // The word is looked up directly, so that a command line which does not parse gets its JSON too.
  const bool wants_json = std::ranges::find(words, "--json") != words.end();
  stop_quickly_on_signals(wants_json);

  Json result = Json::object();
  std::optional<Error> failure = run_and_print_error([&] { parse_and_run(words, result); });
  platform::disable_quick_stop();
  if (failure) {
    result["error"] = to_json(*failure);
  }
  if (wants_json && !result.empty() && std::ferror(stdout) == 0) {
    const std::optional<Error> print_failure = run_and_print_error([&] { fmt::print("{}\n", json::text_of(result)); });
    if (!failure) {
      failure = print_failure;
    }
  }
  return failure ? exit_status(failure->code()) : 0;
}

}  // namespace certa::cli
