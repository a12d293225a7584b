// Reads and changes the files of a GIMPS work folder (work_folder.hpp). A result is recorded in steps, which a receipt
// (receipt.hpp) lets a later process finish after a kill. Folders that share one work file find each other's
// checkpoints and receipts through symbolic links beside that file.
#include "mersenne/gimps/work_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/files/atomic_file.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/gimps/certificate.hpp"
#include "mersenne/gimps/edit_text.hpp"
#include "mersenne/gimps/line_matching.hpp"
#include "mersenne/gimps/task.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/checkpoint_store.hpp"
#include "mersenne/run/cudalucas_checkpoint.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;
using io::is_there;

constexpr std::uintmax_t largest_work_file = 16 << 20;
constexpr std::int64_t max_work_lines = 100'000;
constexpr std::uintmax_t largest_results_file = 256 << 20;

/// Each line that certa cannot do gets a message, so a file with very many lines, which is likely the wrong file, is
/// refused whole.
std::string read_work_lines(const fs::path& path) {
  std::string text = io::read_text(path, largest_work_file);
  if (std::ranges::any_of(io::lines_of(text), [](const io::Line& line) { return line.number > max_work_lines; })) {
    throw Error(ErrorCode::invalid_input, fmt::format("{} has over {} lines", path.string(), max_work_lines),
                "Check that it is the right file, or keep the later lines elsewhere for now.");
  }
  return text;
}

std::string_view line_ending_of(std::string_view text) {
  return text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
}

/// What must come between the text and a new line.
std::string_view separator_after(std::string_view text) {
  return io::lines_of(text).empty() || text.ends_with('\n') || text.ends_with('\r') ? "" : line_ending_of(text);
}

std::int64_t copies_in(std::string_view text, std::string_view line) {
  return std::ranges::count(io::lines_of(text), line, &io::Line::text);
}

void remove_file(const fs::path& path) {
  if (std::error_code failure; !fs::remove(path, failure) && failure) {
    platform::fail_to_write(path, failure);
  }
}

void rename_file(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  fs::rename(from, to, failure);
  if (failure) {
    platform::fail_to_write(to, failure);
  }
}

fs::path checkpoint_in(const fs::path& folder, const MersenneTask& task) {
  return CheckpointStore(folder, task.exponent, task.test).path();
}

std::string checkpoint_link_name(const MersenneTask& task) {
  return fmt::format(".certa-begun-{}-{}", task.exponent, kind_name(task));
}

void remove_if_dangling(const fs::path& link) {
  if (std::error_code failure; fs::is_symlink(link, failure) && !fs::exists(link, failure) && !failure) {
    remove_file(link);
  }
}

}  // namespace

WorkFolder::WorkFolder(const MersenneWorkOptions& options, Waiting waiting)
    : options_(options),
      waiting_(std::move(waiting)),
      work_file_(options.folder / options.work_file),
      results_file_(options.folder / options.results_file) {
  if (std::error_code unreadable; !fs::is_directory(options.folder, unreadable)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("cannot read {}: {} is not a folder", work_file_.string(), options.folder.string()),
                "Name the folder that holds the work file.");
  }
}

void WorkFolder::require_writable() const {
  io::require_safe_output(results_file_);
  platform::File::append(results_file_);
  if (!options_.task) {
    io::require_safe_output(work_file_);
  }
}

fs::path WorkFolder::shared_folder() const { return real_file(work_file_).parent_path(); }

/// Some file systems have no links, and the work goes on without one.
void WorkFolder::link_from_shared_folder(const fs::path& file, const std::string& name) const {
  if (std::error_code failure; !options_.task && !fs::equivalent(shared_folder(), options_.folder, failure)) {
    remove_if_dangling(shared_folder() / name);
    fs::create_symlink(fs::absolute(file, failure), shared_folder() / name, failure);
  }
}

void WorkFolder::note_begun(const MersenneTask& task) const {
  link_from_shared_folder(checkpoint_in(options_.folder, task), checkpoint_link_name(task));
}

bool WorkFolder::is_begun_elsewhere(const MersenneTask& task) const {
  return !is_certificate(task) && !is_there(checkpoint_in(options_.folder, task)) &&
         (is_there(checkpoint_in(shared_folder(), task)) || is_there(shared_folder() / checkpoint_link_name(task)));
}

void WorkFolder::take_additions() const {
  for (fs::path name : {work_file_, real_file(work_file_)}) {
    if (name.extension() != ".add") {
      take_additions(name.replace_extension(".add"));
    }
  }
}

/// The additions are renamed first, so that a kill leaves them under a name which says that they may have been
/// appended.
void WorkFolder::take_additions(const fs::path& additions) const {
  const fs::path taken = additions.parent_path() / ("." + additions.filename().string() + ".taken");
  if (is_there(additions) || is_there(taken)) {
    const FileLock lock({work_file_, additions}, waiting_);
    if (is_there(taken)) {
      append_taken(taken, /*may_be_there=*/true);
    }
    if (is_there(additions)) {
      read_work_lines(additions);  // A file that this refuses must keep its name.
      rename_file(additions, taken);
      append_taken(taken, /*may_be_there=*/false);
    }
  }
}

std::string WorkFolder::read_work() const {
  const FileLock lock({work_file_}, waiting_);
  return read_work_lines(work_file_);
}

std::string WorkFolder::read_work_or_nothing() const {
  const FileLock lock({work_file_}, waiting_);
  return read_work_unlocked();
}

std::string WorkFolder::read_work_unlocked() const { return text_or_nothing(work_file_, largest_work_file); }

std::string WorkFolder::read_results_unlocked() const { return text_or_nothing(results_file_, largest_results_file); }

void WorkFolder::append_taken(const fs::path& taken, bool may_be_there) const {
  const std::string text = io::read_text(taken, largest_work_file);
  std::string added;
  for (const io::Line& line : io::lines_of(text)) {
    added += line.whole;
  }
  edit_text(work_file_, largest_work_file, [&](const std::string& work) {
    // A whole line must match: Test=11 lies within Test=11213.
    const auto is_in_work = [&](const io::Line& line) { return copies_in(work, line.text) > 0; };
    const bool is_there_already = may_be_there && std::ranges::all_of(io::lines_of(added), is_in_work);
    return is_there_already || added.empty()
               ? work
               : fmt::format("{}{}{}{}", work, separator_after(work), added, separator_after(added));
  });
  remove_file(taken);
}

void WorkFolder::finish(Receipt receipt) const {
  receipt.result_copies = copies_in(read_results_unlocked(), receipt.result);
  receipt.work_file = options_.work_file;
  receipt.results_file = options_.results_file;
  const fs::path path = options_.folder / receipt_name(receipt.task);
  remove_if_dangling(path);
  link_from_shared_folder(path, receipt_name(receipt.task));
  write_receipt(path, receipt);
  finish_steps(options_.folder, std::move(receipt));
}

std::vector<MersenneTask> WorkFolder::unfinished() const {
  std::vector<MersenneTask> tasks;
  std::error_code unreadable;
  for (const fs::path& folder : {options_.folder, shared_folder()}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      try {
        if (is_receipt_name(entry.path().filename().string()) && is_there(entry.path())) {
          tasks.push_back(read_receipt(entry.path()).task);
        }
      } catch (const Error&) {
        // Another process may have finished with the receipt, and deleted it, since the folder was listed.
        if (is_there(entry.path())) {
          throw;
        }
      }
    }
  }
  return tasks;
}

std::optional<std::string> WorkFolder::resume_finishing(const MersenneTask& task) const {
  for (const fs::path& folder : {options_.folder, shared_folder()}) {
    if (const fs::path path = real_file(folder / receipt_name(task)); is_there(path)) {
      const Receipt receipt = read_receipt(path);
      finish_steps(path.parent_path(), receipt);
      return receipt.result;
    }
  }
  return std::nullopt;
}

void WorkFolder::finish_steps(const fs::path& home, Receipt receipt) const {
  // If the result was not there yet, then the line's removal has not begun, whatever the count says.
  if (append_result(home, receipt)) {
    receipt.line_copies = 0;
  }
  if (!receipt.work_line.empty()) {
    remove_line(home, receipt);
  }
  if (!receipt.keeps_certificate_file) {
    delete_task_files(home, receipt.task);
  }
  if (!receipt.work_line.empty()) {
    remove_file(real_file(home / receipt.work_file).parent_path() / checkpoint_link_name(receipt.task));
  }
  remove_file(home / receipt_name(receipt.task));
  remove_if_dangling(shared_folder() / receipt_name(receipt.task));
}

/// Returns false if the result was there already.
bool WorkFolder::append_result(const fs::path& home, const Receipt& receipt) const {
  const fs::path path = home / receipt.results_file;
  const FileLock lock({path}, waiting_);
  const std::string before = text_or_nothing(path, largest_results_file);
  platform::File file = platform::File::append(path);
  const bool is_missing = copies_in(before, receipt.result) <= receipt.result_copies;
  if (is_missing) {
    // A power cut may have left the start of it.
    const std::string_view last = std::string_view(before).substr(before.find_last_of("\r\n") + 1);
    const bool is_begun = last.size() < receipt.result.size() && receipt.result.starts_with(last);
    file.append_all_or_nothing(fmt::format("{}{}{}", is_begun ? "" : separator_after(before),
                                           receipt.result.substr(is_begun ? last.size() : 0), line_ending_of(before)));
  }
  file.sync();
  platform::sync_folder(real_file(path).parent_path());
  return is_missing;
}

void WorkFolder::remove_line(const fs::path& home, const Receipt& receipt) const {
  const fs::path path = home / receipt.work_file;
  const FileLock lock({path}, waiting_);
  edit_text(path, largest_work_file, [&](std::string text) {
    const std::string_view line = find_same_assignment(text, receipt.work_line);
    const std::int64_t copies = count_same_assignment(text, receipt.work_line);
    // If there are fewer copies than the receipt counted, the line was removed before a kill.
    if (line.empty() || copies < receipt.line_copies) {
      return text;
    }
    // They are counted only now, under the lock that keeps other programs from editing the file.
    Receipt counted = receipt;
    counted.line_copies = copies;
    write_receipt(home / receipt_name(receipt.task), counted);
    const io::Lines lines = io::lines_of(text);
    const std::string_view whole = (*std::ranges::find(lines, line, &io::Line::text)).whole;
    text.erase(whole.data() - text.data(), whole.size());
    return text;
  });
}

/// Deletes a finished task's files, since a later test of the same number must not start from them.
void WorkFolder::delete_task_files(const fs::path& home, const MersenneTask& task) const {
  if (is_certificate(task)) {
    remove_file(certificate_path(home, task.exponent));
    return;
  }
  CheckpointStore(home, task.exponent, task.test).discard();
  if (task.test == MersenneTest::prp) {
    remove_file(proof_residues_path(home, task.exponent));
  }
  for (const fs::path& foreign : cudalucas_checkpoints(home, task.exponent)) {
    if (options_.each.resume_cudalucas && task.test == MersenneTest::ll && is_there(foreign)) {
      rename_file(foreign, foreign.string() + ".used");
    }
  }
}

}  // namespace certa::mersenne
