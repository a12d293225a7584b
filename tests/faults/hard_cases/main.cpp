// Counts false alarms: checks that fail although nothing is broken. docs/reliability.md has the results.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <thread>

#include "faults/hard_cases/cases.hpp"

namespace certa::testing {
namespace {

struct Tally {
  std::atomic<std::int64_t> answered, refused, alarms;
};

/// After a sticky error of the GPU, every later case would fail in the same way.
std::atomic<bool> is_device_lost = false;

/// Returns the alarm's message, or nothing.
std::string run_case(Context& context, const HardFamily& family, std::mt19937_64& random, Tally& tally) {
  try {
    const Report report = family.call(context, random);
    ++tally.answered;
    return report.retries > 0 ? report.warnings.front() : "";
  } catch (const Error& error) {
    const bool is_refusal = exit_status(error.code()) == exit_status(ErrorCode::invalid_input);
    if (error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::device_lost) {
      is_device_lost = true;
    }
    tally.refused += is_refusal ? 1 : 0;
    return is_refusal ? "" : error.message();
  }
}

int run(int argc, char** argv) {
  std::string device = "auto";
  std::int64_t first = 0;
  std::int64_t cases = 1'000'000;
  int threads = static_cast<int>(std::thread::hardware_concurrency());
  CLI::App app("Runs hard cases with no fault, and counts the checks that fail.");
  app.add_option("--device", device, "auto, cpu or cuda[:N]");
  app.add_option("--first", first, "The number of the first case, which is its seed");
  app.add_option("--cases", cases, "How many cases to run");
  app.add_option("--threads", threads, "Each has its own context")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  const std::span<const HardFamily> families = hard_families();
  std::vector<double> weights(families.size());
  std::ranges::transform(families, weights.begin(), &HardFamily::weight);
  std::vector<Tally> tallies(families.size());
  std::vector<Context> contexts;
  const Device chosen = Context(Device::parse(device)).device();
  std::generate_n(std::back_inserter(contexts), threads, [&] { return Context({.device = chosen, .threads = 1}); });

  std::atomic<std::int64_t> next = first;
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (Context& context : contexts) {
    workers.emplace_back([&, own = &context] {
      std::discrete_distribution<std::size_t> choose_family(weights.begin(), weights.end());
      for (std::int64_t number = next++; number < first + cases && !is_device_lost; number = next++) {
        std::mt19937_64 random(number);
        const std::size_t family = choose_family(random);
        if (const std::string alarm = run_case(*own, families[family], random, tallies[family]); !alarm.empty()) {
          fmt::print(stderr, "case {}: {}\n", number, alarm);
          ++tallies[family].alarms;
        }
      }
    });
  }
  workers.clear();

  fmt::print("On {}:\n\n| Cases | Answered | Refused | False alarms |\n|---|---|---|---|\n", contexts[0].device_name());
  std::int64_t alarms = 0;
  const std::int64_t tried = next - first - threads;
  for (std::size_t i = 0; i < families.size(); ++i) {
    const Tally& tally = tallies[i];
    fmt::print("| {} | {} | {} | {} |\n", families[i].name, tally.answered.load(), tally.refused.load(),
               tally.alarms.load());
    alarms += tally.alarms;
  }
  fmt::print("\n{} false alarms in {} cases\n", alarms, tried);
  return alarms == 0 ? 0 : 1;
}

}  // namespace
}  // namespace certa::testing

int main(int argc, char** argv) {
  try {
    return certa::testing::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
