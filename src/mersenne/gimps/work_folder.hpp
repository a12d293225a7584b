// The files that GIMPS workers share: the work file (worktodo.txt), with a task on each line, and the results file.
// Every change to them can be repeated after a kill, with no further effect. A task is claimed while this process holds
// its lock (locks.hpp).
#pragma once

#include "mersenne/gimps/locks.hpp"
#include "mersenne/gimps/receipt.hpp"

namespace certa::mersenne {

class WorkFolder {
 public:
  WorkFolder(const MersenneWorkOptions& options, Waiting waiting);

  const std::filesystem::path& work_file() const { return work_file_; }
  const std::filesystem::path& results_file() const { return results_file_; }
  /// Throws now if no result could be written later, or no line removed.
  void require_writable() const;

  /// Moves worktodo.add to the end of the work file.
  void take_additions() const;
  std::string read_work() const;
  /// The same, but a missing file is empty.
  std::string read_work_or_nothing() const;
  /// The same without the lock, so the text may be caught half written.
  std::string read_work_unlocked() const;
  /// The same for the results file.
  std::string read_results_unlocked() const;

  /// The task must be claimed. Shows the folders that share the work file where its checkpoints will be.
  void note_begun(const MersenneTask& task) const;
  /// Whether another of those folders has a checkpoint of the task, and this one has none.
  bool is_begun_elsewhere(const MersenneTask& task) const;

  /// The task must be claimed. Adds the result, removes the line, and clears the task's files away.
  void finish(Receipt receipt) const;
  /// The tasks whose finishing was begun and not ended, here or in a folder that shares the work file.
  std::vector<MersenneTask> unfinished() const;
  /// For one of those, which must be claimed. Returns its result, unless another process has finished it.
  std::optional<std::string> resume_finishing(const MersenneTask& task) const;

 private:
  /// The folder of the work file itself, where the processes that share it meet.
  std::filesystem::path shared_folder() const;
  void link_from_shared_folder(const std::filesystem::path& file, const std::string& name) const;
  void take_additions(const std::filesystem::path& additions) const;
  void append_taken(const std::filesystem::path& taken, bool may_be_there) const;

  // These are the steps that a receipt records. `home` is the folder of the process that wrote it.
  void finish_steps(const std::filesystem::path& home, Receipt receipt) const;
  bool append_result(const std::filesystem::path& home, const Receipt& receipt) const;
  void remove_line(const std::filesystem::path& home, const Receipt& receipt) const;
  void delete_task_files(const std::filesystem::path& home, const MersenneTask& task) const;

  const MersenneWorkOptions& options_;
  Waiting waiting_;
  std::filesystem::path work_file_, results_file_;
};

}  // namespace certa::mersenne
