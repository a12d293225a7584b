#include "certa/mersenne.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "mersenne/lengths.hpp"
#include "platform/system.hpp"

namespace certa::cli {
namespace {

constexpr std::int64_t most_iterations = std::int64_t{1} << 53;

MersenneOptions options_from(const Arguments& arguments) {
  MersenneOptions options;
  options.test = static_cast<MersenneTest>(arguments.choice("--test", {"prp", "ll"}));
  if (arguments.has("--iterations")) {
    options.iterations = arguments.count("--iterations", 0, 0, most_iterations);
  }
  if (arguments.has("--shift")) {
    options.shift = arguments.count("--shift", 0, 0, largest_mersenne_exponent);
  }
  options.fft_length = arguments.size("--fft", 0);
  options.directory = arguments.text("--dir", ".");
  options.checkpoint_every = arguments.count("--checkpoint-every", 0, 1, most_iterations);
  options.checkpoint_seconds = arguments.real("--checkpoint-seconds", options.checkpoint_seconds);
  options.keep_after_seconds = arguments.has("--dir") ? 0 : 60;
  options.report_every = arguments.count("--report-every", 0, 1, most_iterations);
  options.shared_memory_limit = arguments.size("--shared-memory", 0);
  if (options.directory.empty()) {
    throw Error(ErrorCode::invalid_argument, "--dir is empty", "Name a folder for the checkpoints.");
  }
  return options;
}

void print_report_line(std::int64_t exponent, const MersenneStatus& status) {
  const double remaining =
      static_cast<double>(status.total_iterations - status.iterations) * status.seconds_per_iteration;
  fmt::print(stderr,
             "M{} iteration {} ({:.2f}%)  res64 {:016x}  length {}  round-off {:.4f}  {:.1f} us/iteration  ETA {}\n",
             exponent, status.iterations,
             100 * static_cast<double>(status.iterations) / static_cast<double>(status.total_iterations), status.res64,
             mersenne::length_text(status.fft_length), status.roundoff, 1e6 * status.seconds_per_iteration,
             duration_text(remaining));
}

Json status_json(const MersenneStatus& status) {
  const MersenneFaults& faults = status.faults;
  Json json{{"iterations", status.iterations},
            {"total_iterations", status.total_iterations},
            {"res64", fmt::format("{:016x}", status.res64)},
            {"fft_length", status.fft_length},
            {"shift_count", status.shift},
            {"max_roundoff", status.roundoff},
            {"microseconds_per_iteration", 1e6 * status.seconds_per_iteration},
            {"faults",
             {{"total", faults.total()},
              {"roundoff", faults.roundoff},
              {"checksum", faults.checksum},
              {"gerbicz", faults.gerbicz},
              {"jacobi", faults.jacobi},
              {"stuck", faults.stuck}}}};
  if (status.is_prime) {
    json["status"] = *status.is_prime ? "P" : "C";
  }
  return json;
}

std::string conclusion(const MersenneStatus& status, MersenneTest test) {
  if (!status.is_prime) {
    return fmt::format("is at iteration {} of {}", status.iterations, status.total_iterations);
  }
  if (!*status.is_prime) {
    return "is composite";
  }
  return test == MersenneTest::ll ? "is prime" : "is a probable prime";
}

void run_mersenne(const Arguments& arguments, Json& result) {
  const std::int64_t exponent = arguments.count("EXPONENT", 0, 3, largest_mersenne_exponent);
  MersenneOptions options = options_from(arguments);
  ProgressBar bar;
  options.on_notice = [&](const std::string& text) {
    bar.clear();
    fmt::print(stderr, "{}\n", text);
  };
  options.on_report = [&](const MersenneStatus& status) {
    bar.clear();
    print_report_line(exponent, status);
    result = status_json(status);  // So that a run which is stopped still says where.
    result.erase("status");
  };
  Context context(arguments.context_options(bar));
  platform::catch_interrupts();
  auto [status, report] = test_mersenne(context, exponent, options);
  bar.clear();

  result = to_json(report);
  result.update({{"exponent", exponent}, {"test", name(options.test)}, {"peak_memory", context.peak_memory()}});
  result.update(status_json(status));
  report.warnings.clear();  // They were printed as they happened.
  print_summary(report);
  fmt::print("M{} {} ({}): res64 {:016x}, shift {}, faults {}\n", exponent, conclusion(status, options.test),
             options.test == MersenneTest::ll ? "LL" : "PRP", status.res64, status.shift, status.faults.total());
}

}  // namespace

Command mersenne_command() {
  return {"mersenne",
          "Test whether 2^EXPONENT - 1 is prime, with every iteration checked",
          "certa mersenne 86243 --test ll",
          {{"EXPONENT", "P", "A prime from 3 to 1300000000"},
           {"--test", "KIND", "prp (default) or ll"},
           {"--iterations", "N", "Stop at iteration N, counted from the start of the test"},
           {"--dir", "FOLDER",
            "Where checkpoints are kept and resumed from (default: here, unless the run is under a minute)"},
           {"--checkpoint-every", "N", "Also save at every multiple of N iterations"},
           {"--checkpoint-seconds", "S", "Save at least this often (default: 600)"},
           {"--report-every", "N", "Print a line at every multiple of N iterations (default: about every half minute)"},
           {"--fft", "WORDS", "Transform length, such as 384K or 7.5M (default: the shortest that is safe)"},
           {"--shift", "BITS", "The starting shift (default: random)"},
           {"--shared-memory", "SIZE", "Most shared memory for a GPU block, such as 64K"}},
          run_mersenne};
}

}  // namespace certa::cli
