// Output files that are replaced whole or not at all, whether the writer fails, is stopped or is killed.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "platform/file.hpp"
#include "platform/output.hpp"
#include "platform/quick_stop.hpp"

namespace certa::io {

/// Output that replaces a file whole on `commit`, or leaves it untouched. Until then it goes to a hidden partial file
/// beside the target. The new file keeps the old one's owner, group and permissions, and a link to it stays a link.
/// A descriptor, a pipe or a device cannot be replaced, and is written directly.
class AtomicFile {
 public:
  /// Refuses a read-only target. With `keep_previous_as`, the old file is moved there instead of being destroyed, so
  /// its permissions do not matter.
  explicit AtomicFile(const std::filesystem::path& path, std::filesystem::path keep_previous_as = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Waits for the disk now, which leaves little for `commit` to do.
  void sync() { file_.sync(); }
  /// Gives the target its new contents. Once they are safely on the disk, a signal no longer stops the command.
  void commit();
  /// Commits files that belong together, and deletes the `obsolete` ones of their set. Even after a kill, no old file
  /// stands beside a new one.
  static void commit_together(const std::vector<AtomicFile*>& files, std::span<const std::filesystem::path> obsolete);

 private:
  platform::File open();
  void overwrite_target();

  std::filesystem::path shown_as_;
  std::filesystem::path keep_previous_as_;
  platform::Destination target_;
  /// The partial file. It is empty when writing directly, and once the file has taken the target's name.
  std::filesystem::path partial_;
  std::optional<platform::DeletedOnQuickStop> partial_cleanup_;
  /// Only root may give a file away. So another user's file is overwritten from the finished partial file, which keeps
  /// its owner but is not one step.
  bool overwrites_in_place_ = false;
  platform::File file_;
};

/// Throws unless `output` may be replaced: it must not be read-only, nor one of `inputs`. "-" is standard output there,
/// and standard input among the inputs. Call it before the work, so that none is wasted.
void require_safe_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs = {});

/// Deletes the partial files that killed writers of `target` left. Those of running writers are locked, and stay.
void remove_stale_partial_files(const std::filesystem::path& target);

}  // namespace certa::io
