// The line of the GIMPS work file that is under test. Users, and the program AutoPrimeNet that fetches assignments, may
// edit or remove it while it runs.
#pragma once

#include "base/stopwatch.hpp"
#include "mersenne/gimps/work_folder.hpp"

namespace certa::mersenne {

class RunningLine {
 public:
  /// An empty `text` is a task that came from no line, and so is never removed.
  RunningLine(const WorkFolder& folder, std::string_view text) : folder_(folder), text_(text) {}

  /// Returns true once the line has left the work file. It takes no lock, and reads the file only after a change, so a
  /// test can call it between slices of work.
  bool poll_removal();
  /// Whether `poll_removal` has returned true.
  bool was_removed() const { return was_removed_; }

  /// The line as the work file has it now, read under the lock. It is empty if the line is gone.
  std::string current_text();

 private:
  /// Updates the text to the line's form in `work`. Returns false if the line is not there.
  bool follow(std::string_view work);

  const WorkFolder& folder_;
  std::string text_;
  /// The file's time and size when it was last read.
  std::optional<std::pair<std::filesystem::file_time_type, std::uintmax_t>> version_;
  std::optional<base::Stopwatch> missing_for_;
  bool was_removed_ = false;
};

}  // namespace certa::mersenne
