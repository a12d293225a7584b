// Replaces a file whole or not at all. The output goes to a locked partial file, .NAME.partial-NUMBER, beside the
// target, which is synced and then renamed over it. A quick stop is the command's exit on Ctrl-C
// (platform/quick_stop.hpp).
#include "io/files/atomic_file.hpp"

#include <fmt/core.h>

#include <deque>
#include <random>

#include "certa/error.hpp"

namespace certa::io {
namespace {

namespace fs = std::filesystem;
using DestinationKind = platform::Destination::Kind;

/// A name has at most 255 bytes, so a long one is cut to leave room for the rest.
std::string partial_prefix(const fs::path& target) {
  const std::string name = target.filename().string();
  std::size_t length = std::min<std::size_t>(name.size(), 200);
  // The cut must not fall inside a character of UTF-8, whose further bytes start with the bits 10.
  while (length > 0 && (name[length] & 0xc0) == 0x80) {
    --length;
  }
  return "." + name.substr(0, length) + ".partial-";
}

fs::path fresh_partial_path(const fs::path& target) {
  return target.parent_path() / (partial_prefix(target) + std::to_string(std::random_device()()));
}

/// A number must follow the prefix, so that no file of the user's is taken for a partial file.
bool is_partial_name(std::string_view name, std::string_view prefix) {
  return name.size() > prefix.size() && name.starts_with(prefix) &&
         name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

struct Rename {
  fs::path from;
  fs::path to;
  /// The user's name for the file.
  fs::path shown_as;
};

/// Renames in order. If one rename fails, those before it are undone.
void rename_all(const std::deque<Rename>& renames) {
  for (std::size_t done = 0; done < renames.size(); ++done) {
    if (const std::error_code failure = platform::rename_file(renames[done].from, renames[done].to)) {
      std::error_code undo_failure;
      for (std::size_t undone = done; undone > 0 && !undo_failure; --undone) {
        undo_failure = platform::rename_file(renames[undone - 1].to, renames[undone - 1].from);
      }
      platform::fail_to_write(renames[done].shown_as, failure);
    }
  }
}

}  // namespace

void require_safe_output(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (platform::is_same_file(output, input)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} is the same file as {}, which writing would destroy",
                              output == "-" ? "standard output" : "the output " + output.string(),
                              input == "-" ? "standard input" : "the input " + input.string()),
                  "Write to another file.");
    }
  }
  if (const platform::Destination target = platform::destination_of(output);
      target.kind == DestinationKind::file && platform::is_read_only(target.path)) {
    throw Error(ErrorCode::io_error, fmt::format("cannot write {}: the file is read-only", output.string()),
                "Write to another file. To replace this one, first delete it or make it writable.");
  }
}

void remove_stale_partial_files(const fs::path& target) {
  const std::string prefix = partial_prefix(target);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    if (is_partial_name(entry.path().filename().string(), prefix)) {
      platform::File::remove_unless_locked(entry.path());
    }
  }
}

AtomicFile::AtomicFile(const fs::path& path, fs::path keep_previous_as)
    : shown_as_(path),
      keep_previous_as_(std::move(keep_previous_as)),
      target_(platform::destination_of(path)),
      file_(open()) {}

platform::File AtomicFile::open() {
  if (target_.kind == DestinationKind::own_descriptor) {
    return platform::File::duplicate(target_.descriptor, shown_as_ == "-" ? "standard output" : shown_as_);
  }
  if (target_.kind == DestinationKind::stream) {
    return platform::File::append(shown_as_);
  }
  if (keep_previous_as_.empty()) {
    require_safe_output(shown_as_);
  }
  remove_stale_partial_files(target_.path);
  std::error_code unreadable;
  const bool replaces = fs::exists(target_.path, unreadable);
  // The contents stay private until the file has the permissions of the one that it will destroy.
  const bool is_private = replaces && keep_previous_as_.empty();
  for (;;) {
    partial_ = fresh_partial_path(target_.path);
    partial_cleanup_.emplace(partial_.string());
    // Another writer may take the file for a stale one in the moment before it is locked.
    if (auto file = platform::File::create_locked(partial_, shown_as_, is_private)) {
      const bool has_same_owner = !replaces || file->copy_ownership_of(target_.path);
      overwrites_in_place_ = !has_same_owner && keep_previous_as_.empty();
      return std::move(*file);
    }
  }
}

AtomicFile::~AtomicFile() {
  std::error_code already_gone;
  fs::remove(partial_, already_gone);
}

void AtomicFile::write(std::string_view bytes) {
  // Handing gigabytes to the disk in one call would hold off signals for seconds.
  constexpr std::size_t piece_bytes = 4 << 20;
  for (std::size_t offset = 0; offset < bytes.size(); offset += piece_bytes) {
    file_.write(bytes.substr(offset, piece_bytes));
    file_.start_sync();
  }
}

void AtomicFile::overwrite_target() {
  platform::File target = platform::File::open_existing_to_write(target_.path);
  const auto size = static_cast<std::int64_t>(file_.size());
  // The space is taken first, so that a full disk cannot stop the copy half way.
  target.reserve(std::max<std::int64_t>(size, 1));
  std::string block(1 << 20, '\0');
  for (std::int64_t offset = 0; offset < size; offset += std::ssize(block)) {
    file_.read_at(offset, block);
    target.write(std::string_view(block).substr(0, size - offset));
  }
  target.truncate(size);
  target.sync();
}

void AtomicFile::commit() {
  if (partial_.empty()) {
    return;
  }
  file_.sync();
  platform::disable_quick_stop();
  if (overwrites_in_place_) {
    overwrite_target();
    return;
  }
  std::deque<Rename> renames{{.from = partial_, .to = target_.path, .shown_as = shown_as_}};
  if (std::error_code unreadable; !keep_previous_as_.empty() && fs::exists(target_.path, unreadable)) {
    renames.push_front({.from = target_.path, .to = keep_previous_as_, .shown_as = shown_as_});
  }
  rename_all(renames);
  partial_.clear();
  platform::sync_folder(target_.path.parent_path());
}

void AtomicFile::commit_together(const std::vector<AtomicFile*>& files, std::span<const fs::path> obsolete) {
  // The old files are all moved aside before the first new one arrives. They take the names of partial files, so the
  // next writer removes any that a kill leaves.
  std::deque<Rename> renames;
  std::vector<fs::path> old_files;
  const auto move_aside = [&](const fs::path& old, const fs::path& shown_as) {
    if (std::error_code unreadable; fs::exists(old, unreadable)) {
      renames.push_front({.from = old, .to = old_files.emplace_back(fresh_partial_path(old)), .shown_as = shown_as});
    }
  };
  for (const fs::path& old : obsolete) {
    move_aside(old, old);
  }
  std::vector<AtomicFile*> in_place;
  for (AtomicFile* const file : files) {
    if (file->partial_.empty()) {
      continue;
    }
    file->file_.sync();
    if (file->overwrites_in_place_) {
      in_place.push_back(file);
    } else {
      move_aside(file->target_.path, file->shown_as_);
      renames.push_back({.from = file->partial_, .to = file->target_.path, .shown_as = file->shown_as_});
    }
  }
  platform::disable_quick_stop();
  // A file that cannot be moved aside is emptied instead.
  for (const AtomicFile* const file : in_place) {
    platform::File::open_existing_to_write(file->target_.path).truncate(0);
  }
  rename_all(renames);
  for (AtomicFile* const file : in_place) {
    file->overwrite_target();
  }
  for (const fs::path& old : old_files) {
    std::error_code already_gone;
    fs::remove(old, already_gone);
  }
  if (!renames.empty()) {
    platform::sync_folder(renames.back().to.parent_path());
  }
}

}  // namespace certa::io
