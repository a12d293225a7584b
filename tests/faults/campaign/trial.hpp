// One fault in one call, and how the call ended.
#pragma once

#include <cmath>
#include <regex>
#include <span>
#include <vector>

#include "faults/campaign/injector.hpp"

namespace certa::testing::faults {

enum class Ending : std::uint8_t {
  untried,
  /// The call never came to the planned point.
  spared,
  right,
  clear_error,
  silently_wrong,
  /// An error that names another cause.
  misleading_error,
  crash_or_hang
};

/// It passes between processes as bytes.
struct Outcome {
  Ending ending = Ending::untried;
  /// Whether the fault hit a user's own kernel or functor.
  bool is_in_users_code = false;
  bool ends_process = false;
  double seconds = 0;
  std::array<std::int64_t, fault_count> chances{};
  std::array<char, 240> note{};

  void set_note(std::string_view text) { note[text.copy(note.data(), note.size() - 1)] = '\0'; }
};

/// certa promises a right answer or a clear error, unless the user's own code computed the wrong one.
inline bool breaks_the_promise(const Outcome& outcome) {
  return (outcome.ending == Ending::silently_wrong && !outcome.is_in_users_code) ||
         outcome.ending == Ending::misleading_error || outcome.ending == Ending::crash_or_hang;
}

struct Trial {
  std::string subject;
  Plan plan;
  std::function<Outcome(const Plan&)> run;
  /// Neighbours with the same number above 0 may share a process.
  int batch = 0;
};

/// Runs each in a child process, `jobs` at a time. Those that have not started after `seconds` are `untried`.
std::vector<Outcome> run_in_children(std::span<const Trial> trials, int jobs, double seconds = HUGE_VAL);

/// Memory that children share with this process. It is never freed.
void* shared_memory(std::size_t bytes);

struct Settings {
  bool on_gpu;
  /// It selects subjects by their names.
  std::regex only;
  std::function<bool(Fault)> wants;
  /// How many trials to draw of the faults that corrupt data.
  std::int64_t sampled_trials;
  Check check;
  std::uint64_t seed;
  int jobs;
};

/// These first count each subject's chances for each fault.
std::vector<Trial> library_trials(const Settings& settings);
std::vector<Trial> file_trials(const std::regex& only, int jobs);

}  // namespace certa::testing::faults
