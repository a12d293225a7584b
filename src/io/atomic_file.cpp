#include "io/atomic_file.hpp"

#include <deque>
#include <random>

namespace certa::io {
namespace {

namespace fs = std::filesystem;

bool is_replaceable(const fs::path& path) {
  std::error_code unreadable;
  return path != "-" && (!fs::exists(path, unreadable) || fs::is_regular_file(path, unreadable));
}

/// Through any link, so that the link survives.
fs::path resolved(const fs::path& path) {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return failure ? path : target;
}

std::string temporary_prefix(const fs::path& target) {
  return "." + target.filename().string().substr(0, 200) + ".partial-";
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path)
    : target_(resolved(path)),
      temporary_(is_replaceable(path)
                     ? target_.parent_path() / (temporary_prefix(target_) + std::to_string(std::random_device()()))
                     : fs::path()),
      file_(platform::File::create(temporary_.empty() ? path : temporary_, temporary_.empty() ? fs::path() : path)) {
  std::error_code absent;
  if (const fs::file_status old = fs::status(target_, absent); !absent && !temporary_.empty()) {
    fs::permissions(temporary_, old.permissions(), absent);
  }
}

AtomicFile::~AtomicFile() {
  std::error_code already_gone;
  fs::remove(temporary_, already_gone);
}

void AtomicFile::write(std::string_view bytes) {
  file_.write(bytes);
  file_.start_sync();
}

void AtomicFile::commit(const fs::path& keep_previous_as) {
  if (temporary_.empty()) {
    return;
  }
  file_.sync();
  std::error_code failure;
  if (!keep_previous_as.empty() && fs::exists(target_, failure)) {
    fs::rename(target_, keep_previous_as, failure);
  }
  if (!failure) {
    fs::rename(temporary_, target_, failure);
  }
  if (failure) {
    platform::fail_to_write(target_, failure);
  }
  temporary_.clear();
  platform::File::open(target_.parent_path()).sync();
}

void AtomicFile::commit_together(const std::vector<AtomicFile*>& files) {
  // The old files all step aside before the first new one arrives.
  std::deque<std::pair<fs::path, fs::path>> moves;
  std::vector<fs::path> old_files;
  std::error_code failure;
  for (AtomicFile* const file : files) {
    if (!file->temporary_.empty()) {
      file->file_.sync();
      moves.emplace_back(file->temporary_, file->target_);
      if (fs::exists(file->target_, failure)) {
        moves.emplace_front(file->target_, old_files.emplace_back(file->temporary_.string() + ".old"));
      }
    }
  }
  for (std::size_t done = 0; done < moves.size(); ++done) {
    fs::rename(moves[done].first, moves[done].second, failure);
    if (failure) {
      const fs::path target = done < old_files.size() ? moves[done].first : moves[done].second;
      for (std::error_code undo_failed; done > 0 && !undo_failed; --done) {
        fs::rename(moves[done - 1].second, moves[done - 1].first, undo_failed);
      }
      platform::fail_to_write(target, failure);
    }
  }
  for (const fs::path& old : old_files) {
    fs::remove(old, failure);
  }
  if (!moves.empty()) {
    platform::File::open(moves.back().second.parent_path()).sync();
  }
}

void AtomicFile::remove_leftovers(const fs::path& path) {
  const fs::path target = resolved(path);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    if (entry.path().filename().string().starts_with(temporary_prefix(target))) {
      fs::remove(entry.path(), ignored);
    }
  }
}

}  // namespace certa::io
