// The fault campaign of docs/reliability.md.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>
#include <random>
#include <thread>

#include "base/stopwatch.hpp"
#include "certa/certa.hpp"
#include "faults/campaign/gpu_arithmetic.hpp"
#include "faults/campaign/trial.hpp"

namespace certa::testing::faults {
namespace {

constexpr std::array<std::string_view, fault_count> fault_names{
    "A kernel never runs",   "A flipped bit",        "A burst",          "A wrong instruction",  "A bit at rest",
    "A bit in a GPU's copy", "A corrupted transfer", "No device memory", "No host memory",       "A watchdog timeout",
    "A lost device",         "A missing library",    "A full disk",      "A kill during a write"};

struct Counts {
  int right = 0, errors = 0, wrong = 0, other = 0, wrong_in_users_code = 0;

  void add(const Outcome& outcome) {
    switch (outcome.ending) {
      case Ending::right: ++right; break;
      case Ending::clear_error: ++errors; break;
      case Ending::silently_wrong: ++(outcome.is_in_users_code ? wrong_in_users_code : wrong); break;
      default: ++other;
    }
  }

  void print(std::string_view title) const {
    fmt::print("| {} | {} | {} | {} | {} | {} | {} |\n", title, right + errors + wrong + other + wrong_in_users_code,
               right, errors, wrong, other, wrong_in_users_code);
  }
};

void print_heading(std::string_view first) {
  fmt::print(
      "\n| {} | Trials | Right | Clear error | Silently wrong | Other | Wrong in users' code |\n"
      "|---|---|---|---|---|---|---|\n",
      first);
}

/// Returns whether the promise held.
bool report(const std::vector<Trial>& trials, const std::vector<Outcome>& outcomes, bool lists_all) {
  Counts total;
  std::map<Fault, Counts> by_fault;
  std::map<std::string, Counts> by_subject;
  bool held = true;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Plan& plan = trials[i].plan;
    const Outcome& outcome = outcomes[i];
    if (outcome.ending == Ending::untried || outcome.ending == Ending::spared) {
      continue;
    }
    total.add(outcome);
    by_fault[plan.fault].add(outcome);
    by_subject[trials[i].subject].add(outcome);
    const bool fails = breaks_the_promise(outcome);
    held = held && !fails;
    if (fails || lists_all) {
      constexpr std::array endings{
          "", "", "right", "clear error", "silently wrong", "misleading error", "crash or hang"};
      fmt::print(stderr, "{}{}; {}; point {}{}; {:.3f} s; {}{}; {}\n", fails ? "FAILED " : "", trials[i].subject,
                 fault_names[static_cast<int>(plan.fault)], plan.point, plan.lasts ? ", lasting" : "", outcome.seconds,
                 endings[static_cast<int>(outcome.ending)], outcome.is_in_users_code ? ", in users' code" : "",
                 outcome.note.data());
    }
  }
  print_heading("Fault");
  for (const auto& [fault, counts] : by_fault) {
    counts.print(fault_names[static_cast<int>(fault)]);
  }
  total.print("All");
  print_heading("Workload");
  for (const auto& [subject, counts] : by_subject) {
    counts.print(subject);
  }
  if (const auto untried = std::ranges::count(outcomes, Ending::untried, &Outcome::ending); untried > 0) {
    fmt::print("\nTime ran out with {} trials left.\n", untried);
  }
  return held && !by_fault.empty();
}

/// Asked in a child, since a process that has loaded the driver cannot hand it on.
bool has_gpu() {
  const Trial probe{
      "", {}, [](const Plan&) { return Outcome{Context().device().is_cuda() ? Ending::right : Ending::spared}; }};
  return run_in_children({&probe, 1}, 1)[0].ending == Ending::right;
}

/// Keeps a random share of each fault's trials. The share is rounded up, so that no fault is left out by chance.
void keep_share(std::vector<Trial>& trials, double share, std::uint64_t seed) {
  struct Draw {
    std::int64_t left = 0;
    std::int64_t wanted = 0;
  };
  std::map<Fault, Draw> draws;
  for (const Trial& trial : trials) {
    Draw& draw = draws[trial.plan.fault];
    draw.wanted = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(++draw.left)));
  }
  std::mt19937_64 random(seed);
  std::erase_if(trials, [&](const Trial& trial) {
    Draw& draw = draws[trial.plan.fault];
    const bool is_kept = std::uniform_int_distribution<std::int64_t>(1, draw.left--)(random) <= draw.wanted;
    draw.wanted -= is_kept ? 1 : 0;
    return !is_kept;
  });
}

int run(int argc, char** argv) {
  std::string device = "auto";
  std::string only;
  std::string faults;
  double share = 1;
  std::int64_t sampled_trials = 10'000;
  bool is_strict = false;
  double seconds = HUGE_VAL;
  std::uint64_t seed = 1;
  int jobs = static_cast<int>(std::min(std::thread::hardware_concurrency(), 8U));
  bool lists_all = false;
  CLI::App app("Breaks each capability in each way, and counts how the calls end.");
  app.add_option("--device", device, "auto takes the GPU if one works")->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  app.add_option("--only", only, "A regular expression for workloads' names");
  app.add_option("--faults", faults, "A regular expression for faults' names");
  app.add_option("--trials", sampled_trials, "How many trials to draw of the faults that corrupt data")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--strict", is_strict, "Use strict checks in place of the default ones");
  app.add_option("--seconds", seconds, "No trial starts after that long");
  app.add_option("--share", share, "The fraction of each fault's trials to run")->check(CLI::Range(0.0, 1.0));
  app.add_option("--seed", seed, "Chooses the bits, and the share");
  app.add_option("--jobs", jobs, "Processes at a time")->check(CLI::PositiveNumber);
  app.add_flag("--list", lists_all, "A line for every trial, not just for the failures");
  CLI11_PARSE(app, argc, argv);

  const base::Stopwatch watch;
  const bool on_gpu = device != "cpu" && has_gpu();
  if (device == "cuda" && !on_gpu) {
    throw std::runtime_error("no GPU works here: run certa doctor");
  }
  const auto is_wanted = [chosen = std::regex(faults)](Fault fault) {
    return std::regex_search(std::string(fault_names[static_cast<int>(fault)]), chosen);
  };
  if (on_gpu && is_wanted(Fault::wrong_arithmetic)) {
    read_built_ptx();
  }
  std::vector<Trial> trials = library_trials({.on_gpu = on_gpu,
                                              .only = std::regex(only),
                                              .wants = is_wanted,
                                              .sampled_trials = sampled_trials,
                                              .check = is_strict ? Check::strict : Check::on,
                                              .seed = seed,
                                              .jobs = jobs});
  // Files are written by the host whatever the device.
  if (device != "cuda" && (is_wanted(Fault::full_disk) || is_wanted(Fault::kill))) {
    std::ranges::copy_if(file_trials(std::regex(only), jobs), std::back_inserter(trials),
                         [&](const Trial& trial) { return is_wanted(trial.plan.fault); });
  }
  keep_share(trials, share, seed);
  fmt::print("On the {}, with seed {}:\n", on_gpu ? "GPU" : "CPU", seed);
  return report(trials, run_in_children(trials, jobs, seconds - watch.seconds()), lists_all) ? 0 : 1;
}

}  // namespace
}  // namespace certa::testing::faults

int main(int argc, char** argv) {
  try {
    return certa::testing::faults::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
