// The locks of a GIMPS work folder. Programs lock FILE by creating FILE.lck, which outlives a process that is killed.
// So certa keeps a second file, the mark, while it holds one. certa's processes also take turns, by a lock on a byte of
// .certa-locks that the system releases when a process dies. A mark that is there at the start of a turn therefore
// shows that the .lck beside it is a dead process's.
#include "mersenne/gimps/locks.hpp"

#include <set>
#include <thread>

#include "base/stopwatch.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/gimps/task.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;
using io::is_there;

constexpr std::string_view locks_name = ".certa-locks";
/// Hard links share no folder, so their locks are on bytes of the file itself. These lie far past its end, where they
/// hinder no reader even on a file system whose locks are mandatory.
constexpr std::int64_t first_lock_within_file = std::int64_t{1} << 40;
constexpr std::chrono::milliseconds retry_interval(20);
/// Another program may have taken the .lck since the kill. A live program holds one for far less than this time.
constexpr std::chrono::seconds grace(2);

void erase(const fs::path& path) {
  std::error_code already_gone;
  fs::remove(path, already_gone);
}

/// Removes the lock if it stays unchanged for the period of grace.
void remove_if_abandoned(const fs::path& lock, const Waiting& waiting) {
  std::error_code absent;
  const fs::file_time_type made = fs::last_write_time(lock, absent);
  if (!absent) {
    const fs::file_time_type deadline = std::min(made, fs::file_time_type::clock::now()) + grace;
    const base::Stopwatch watch;
    while (fs::file_time_type::clock::now() < deadline) {
      waiting(lock.string() + ", which a killed process may have left", watch.seconds());
      std::this_thread::sleep_for(retry_interval);
    }
    if (fs::last_write_time(lock, absent) == made) {
      erase(lock);
    }
  }
}

/// The byte that is locked to claim a task. Each exponent has three: for its PRP test, its LL test and its certificate.
/// Byte 0 is for taking turns. Processes of different releases must agree on this.
std::int64_t claim_byte(const MersenneTask& task) {
  if (is_certificate(task)) {
    return 3 * task.exponent + 2;
  }
  return 3 * task.exponent + (task.test == MersenneTest::ll ? 1 : 0);
}

/// Returns the canonical path, so that two paths to a folder compare equal.
fs::path real_folder(const fs::path& folder) {
  std::error_code absent;
  fs::path real = fs::canonical(folder, absent);
  return absent ? folder : real;
}

}  // namespace

fs::path real_file(const fs::path& path) {
  std::error_code failure;
  const bool is_link = fs::is_symlink(path, failure) && fs::is_regular_file(path, failure);
  const fs::path real = is_link ? fs::canonical(path, failure) : path;
  return failure ? path : real;
}

bool has_hard_links(const fs::path& file) {
  std::error_code failure;
  return fs::is_regular_file(file, failure) && fs::hard_link_count(file, failure) > 1 && !failure;
}

std::optional<std::vector<platform::File>> claim(const MersenneWorkOptions& options, const MersenneTask& task) {
  const fs::path work_file = options.folder / options.work_file;
  std::set<fs::path> folders{real_folder(options.folder)};
  for (const fs::path& name : {work_file, real_file(work_file)}) {
    if (is_there(name.parent_path())) {
      folders.insert(real_folder(name.parent_path()));
    }
  }
  const std::int64_t which = claim_byte(task);
  std::vector<platform::File> held;
  for (const fs::path& folder : folders) {
    if (!held.emplace_back(platform::File::update(folder / locks_name)).try_lock(which)) {
      return std::nullopt;
    }
  }
  // A hard link may be made while the task runs, so this lock is always taken. The file is opened for reading, so that
  // `edit_text` does not take this process for a program that appends to it.
  std::error_code absent;
  if (!options.task && fs::is_regular_file(work_file, absent)) {
    held.push_back(platform::File::open(work_file));
    if (!held.back().try_lock_as_reader(first_lock_within_file + which)) {
      return std::nullopt;
    }
  }
  return held;
}

bool is_locked(const fs::path& file) {
  return is_there(file.string() + ".lck") || is_there(real_file(file).string() + ".lck");
}

FileLock::FileLock(const std::vector<fs::path>& files, const Waiting& waiting) {
  // Every process takes its turns in the order of this set, so that no two wait for each other.
  std::set<fs::path> folders;
  std::vector<fs::path> names;
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    for (const fs::path& name : {file, real_file(file)}) {
      const fs::path folder = real_folder(name.parent_path());
      folders.insert(folder);
      if (seen.insert(folder / name.filename()).second) {
        names.push_back(name);
      }
    }
  }
  const auto take_turn = [&](platform::File file, std::int64_t which) {
    const base::Stopwatch watch;
    while (!file.try_lock(which)) {
      waiting("another certa process, which uses or waits for a file beside " + files[0].string(), watch.seconds());
      std::this_thread::sleep_for(retry_interval);
    }
    turns_.push_back(std::move(file));
  };
  for (const fs::path& folder : folders) {
    take_turn(platform::File::update(folder / locks_name), 0);
  }
  if (has_hard_links(files[0])) {
    take_turn(platform::File::open_existing_to_write(files[0]), first_lock_within_file);
  }
  for (const fs::path& name : names) {
    held_.push_back(std::make_unique<Held>(name, waiting));
  }
}

FileLock::Held::Held(const fs::path& file, const Waiting& waiting)
    : lock_(file.string() + ".lck"), mark_(file.parent_path() / ("." + lock_.filename().string() + ".certa")) {
  if (is_there(mark_)) {
    remove_if_abandoned(lock_, waiting);
    erase(mark_);
  }
  const base::Stopwatch watch;
  while (true) {
    if (!is_there(lock_)) {
      platform::File::create_new(mark_);
      if (platform::File::create_new(lock_)) {
        return;
      }
      erase(mark_);
    }
    waiting(lock_.string() + " (if no other program is using this folder, delete it)", watch.seconds());
    std::this_thread::sleep_for(retry_interval);
  }
}

FileLock::Held::~Held() {
  erase(lock_);
  erase(mark_);
}

}  // namespace certa::mersenne
