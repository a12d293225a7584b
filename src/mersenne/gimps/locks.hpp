// Locks in a work folder: certa's own, which end with their process, and the .lck files that other programs know.
#pragma once

#include "certa/mersenne_work.hpp"
#include "platform/file.hpp"

namespace certa::mersenne {

/// The file that a path leads to through symbolic links, or the path itself if there is no such file.
std::filesystem::path real_file(const std::filesystem::path& path);
/// Whether the file has other names, which would keep the old contents if it were replaced.
bool has_hard_links(const std::filesystem::path& file);

/// Claims a task. For as long as the returned files are open, no process that shares the folder or the work file, under
/// any name, can claim it too. Returns nothing if one of them has it.
std::optional<std::vector<platform::File>> claim(const MersenneWorkOptions& options, const MersenneTask& task);

/// Called while waiting for a lock, with what is waited for and the seconds so far. It may throw.
using Waiting = std::function<void(const std::string&, double)>;

/// Whether any program holds FILE.lck.
bool is_locked(const std::filesystem::path& file);

/// Holds FILE.lck for each file and, where that is a symbolic link, for its target too.
class FileLock {
 public:
  FileLock(const std::vector<std::filesystem::path>& files, const Waiting& waiting);

 private:
  /// One .lck file, and the mark, a hidden file beside it that shows it to be certa's.
  class Held {
   public:
    Held(const std::filesystem::path& file, const Waiting& waiting);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

   private:
    std::filesystem::path lock_, mark_;
  };

  /// certa's processes take turns at the .lck files, by locks that the system releases if a process dies.
  std::vector<platform::File> turns_;
  std::vector<std::unique_ptr<Held>> held_;
};

}  // namespace certa::mersenne
