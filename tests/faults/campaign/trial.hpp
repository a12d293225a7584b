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

/// certa promises a right answer or a clear error.
inline bool breaks_the_promise(Ending ending) {
  return ending == Ending::silently_wrong || ending == Ending::misleading_error || ending == Ending::crash_or_hang;
}

/// It passes between processes as bytes.
struct Outcome {
  Ending ending = Ending::untried;
  /// Whether the checks claim to see this fault.
  bool within_reach = true;
  bool ends_process = false;
  double seconds = 0;
  std::array<std::int64_t, fault_count> chances{};
  std::array<char, 400> note{};

  void set_note(std::string_view text) { text.copy(note.data(), note.size() - 1); }
};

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

/// These first count each subject's chances for each fault. `only` selects subjects by their names.
std::vector<Trial> library_trials(bool on_gpu, const std::regex& only, std::uint64_t seed, int jobs);
std::vector<Trial> file_trials(const std::regex& only, int jobs);

}  // namespace certa::testing::faults
