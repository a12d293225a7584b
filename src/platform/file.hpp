// Reading, writing and locking files through the operating system's own calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "certa/error.hpp"
#include "platform/target.hpp"

namespace certa::platform {

/// An open file. Every failure throws an Error that names the path and the system's reason.
class File {
 public:
  /// Opens a file to read. "-" is standard input.
  static File open(const std::filesystem::path& path);
  /// Opens a file to read, and returns nothing if that fails. It never waits for the writer of a pipe.
  static std::optional<File> try_open(const std::filesystem::path& path);
  /// Writes through a descriptor that is already open, at its position. Errors name `shown_as`.
  static File duplicate(int descriptor, const std::filesystem::path& shown_as);
  /// Makes a new file and holds its lock. It fails if the name is taken, or if `remove_unless_locked` came first. A
  /// private file is open to its owner alone. Errors name `shown_as`.
  static std::optional<File> create_locked(const std::filesystem::path& path, const std::filesystem::path& shown_as,
                                           bool is_private);
  /// Deletes a file, unless a live process holds its lock or that cannot be learnt.
  static void remove_unless_locked(const std::filesystem::path& path);
  static File open_existing_to_write(const std::filesystem::path& path);
  /// These two make the file if it is absent. The first is for reading and writing anywhere.
  static File update(const std::filesystem::path& path);
  static File append(const std::filesystem::path& path);
  /// Makes an empty file in one step. Returns false if there is one already.
  static bool create_new(const std::filesystem::path& path);
  /// Waits for a folder's lock, which the result holds. It is empty if the folder cannot be locked.
  static std::optional<File> lock_folder(const std::filesystem::path& folder);

  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&&) = delete;
  ~File();

  /// Fills `buffer` unless the file ends first, and returns the bytes read.
  std::size_t read(std::span<char> buffer);
  void write(std::string_view bytes);
  /// For a file that was opened by `append`. If the write fails, as on a full disk, no part of it stays.
  void append_all_or_nothing(std::string_view bytes);
  /// What lies past the end of the file is left as it was in `buffer`.
  void read_at(std::int64_t offset, std::span<char> buffer);
  void write_at(std::int64_t offset, std::string_view bytes);
  /// The size of a regular file. It is 0 for a pipe or a device.
  std::size_t size() const;
  /// Whether the file has lost its last name since it was opened.
  bool is_deleted() const;
  /// Whether any process has this file open for writing. This object must be open for reading only. The answer is
  /// false on NFS and SMB and for another user's file, where the system does not tell.
  bool has_writers() const;
  void truncate(std::int64_t size);
  /// Allocates the disk space for that size now, so that later writes cannot find the disk full.
  void reserve(std::int64_t size);
  /// Starts writing to the disk without waiting, which shortens a later `sync`.
  void start_sync() const;
  /// Returns once the contents would survive a power cut.
  void sync();
  /// Takes the owner, group, permissions and access control list of `model`. False if the system refused the owner or
  /// the group.
  bool copy_ownership_of(const std::filesystem::path& model) const;
  /// Returns false if another process holds the lock. A lock lasts until the file is closed or the process dies.
  bool try_lock() const;
  /// The same for lock number `which` of a file that has any number of them, each on one byte.
  bool try_lock(std::int64_t which) const;
  /// The same for a file that is open for reading only. Two processes that try in the same instant may both be refused.
  bool try_lock_as_reader(std::int64_t which) const;

 private:
  /// On Windows it is a handle. It is -1 if there is none.
  using Descriptor = std::conditional_t<is_windows, std::intptr_t, int>;

  File(Descriptor descriptor, std::filesystem::path path) : descriptor_(descriptor), path_(std::move(path)) {}

  Descriptor descriptor_;
  std::filesystem::path path_;
};

/// Gives a file a new name, and replaces any file of that name in the same step.
std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Returns once the names in the folder would survive a power cut.
void sync_folder(const std::filesystem::path& folder);

/// These two tell reasons that only Windows gives: a file that another program keeps to itself, and a path that cannot
/// exist.
bool is_held_by_another_program(std::error_code reason);
bool is_bad_name(std::error_code reason);

/// The Error for a write to `path` that the system refused.
Error write_error(const std::filesystem::path& path, std::error_code reason);
[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::error_code reason);
[[noreturn]] void fail_to_read(const std::filesystem::path& path, std::error_code reason);
[[noreturn]] void fail_to_lock(const std::filesystem::path& path, std::error_code reason);
[[noreturn]] void fail_as_interrupted();

}  // namespace certa::platform
