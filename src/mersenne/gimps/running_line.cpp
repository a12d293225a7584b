// Follows the line under test through edits of the work file, and notices when it has been removed.
#include "mersenne/gimps/running_line.hpp"

#include <thread>

#include "mersenne/gimps/line_matching.hpp"

namespace certa::mersenne {
namespace {

/// A line counts as removed only after it has been missing for this long, since an editor empties or moves the file for
/// a moment as it saves.
constexpr double seconds_until_removed = 0.5;
constexpr std::chrono::milliseconds time_between_reads(20);

}  // namespace

bool RunningLine::follow(std::string_view work) {
  const std::string_view found = find_same_work(work, text_);
  if (!found.empty()) {
    text_ = found;
  }
  return !found.empty();
}

bool RunningLine::poll_removal() {
  if (text_.empty()) {
    return false;
  }
  std::error_code failure;
  const std::pair version(std::filesystem::last_write_time(folder_.work_file(), failure),
                          std::filesystem::file_size(folder_.work_file(), failure));
  // A file that cannot be read just now, as on a network drive, is no reason to stop a test.
  if (failure && failure != std::errc::no_such_file_or_directory) {
    return false;
  }
  if (version_ != version) {
    version_ = version;
    try {
      missing_for_ = follow(folder_.read_work_unlocked()) ? std::nullopt : std::optional(base::Stopwatch());
    } catch (const Error&) {
      missing_for_.reset();
    }
  }
  was_removed_ = missing_for_ && missing_for_->seconds() >= seconds_until_removed && !is_locked(folder_.work_file());
  return was_removed_;
}

std::string RunningLine::current_text() {
  const base::Stopwatch watch;
  while (!text_.empty() && !follow(folder_.read_work_or_nothing())) {
    if (watch.seconds() >= seconds_until_removed) {
      return "";
    }
    std::this_thread::sleep_for(time_between_reads);
  }
  return text_;
}

}  // namespace certa::mersenne
