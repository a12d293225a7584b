#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "platform/file.hpp"

namespace certa::io {

/// Output that replaces `path` whole on `commit`, or leaves it untouched. "-", a pipe or a device
/// cannot be replaced, and is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// If `keep_previous_as` is given, the file being replaced moves there.
  void commit(const std::filesystem::path& keep_previous_as = {});
  /// For files that belong together: even after a kill, no old one stands beside a new one.
  static void commit_together(const std::vector<AtomicFile*>& files);

  /// Deletes what killed writers of `path` left. No other writer of it may be running.
  static void remove_leftovers(const std::filesystem::path& path);

 private:
  std::filesystem::path target_;
  /// Empty when writing directly, and after `commit`.
  std::filesystem::path temporary_;
  platform::File file_;
};

}  // namespace certa::io
