#include "mersenne/work/work_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "io/atomic_file.hpp"
#include "io/whole_file.hpp"
#include "mersenne/checkpoint.hpp"
#include "mersenne/cudalucas_checkpoint.hpp"
#include "mersenne/proof/residue_file.hpp"
#include "mersenne/work/work_line.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;
using io::is_there;

constexpr std::uintmax_t largest_work_file = 16 << 20;
constexpr std::int64_t most_work_lines = 100'000;
constexpr std::uintmax_t largest_results_file = 256 << 20;
constexpr std::string_view receipt_format = "certa receipt 1";
constexpr std::string_view receipt_prefix = ".certa-receipt-";

std::string text_or_nothing(const fs::path& path, std::uintmax_t most_bytes = largest_work_file) {
  return is_there(path) ? io::read_text(path, most_bytes) : "";
}

/// Each line that stays costs a message, so a wrong file of short lines must not get that far.
std::string read_work_lines(const fs::path& path) {
  std::string text = io::read_text(path, largest_work_file);
  if (std::ranges::any_of(io::lines_of(text), [](const io::Line& line) { return line.number > most_work_lines; })) {
    throw Error(ErrorCode::invalid_input, fmt::format("{} has over {} lines", path.string(), most_work_lines),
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

void replace(const fs::path& path, std::string_view text) {
  io::AtomicFile::remove_leftovers(path);
  io::write_whole(path, text);
}

/// The line as the work file has it now: its other fields may have been edited during the test.
std::string present_form(std::string_view work, const Receipt& receipt) {
  if (copies_in(work, receipt.work_line) > 0) {
    return receipt.work_line;
  }
  for (const io::Line& line : io::lines_of(work)) {
    try {
      if (const auto parsed = parse_work_line(line.text); parsed && parsed->task == receipt.task) {
        return std::string(line.text);
      }
    } catch (const Error&) {
      continue;
    }
  }
  return receipt.work_line;
}

void write_receipt(const fs::path& path, const Receipt& receipt) {
  std::ostringstream names;
  names << receipt.work_file << ' ' << receipt.results_file;
  const MersenneTask& task = receipt.task;
  replace(path, fmt::format("{}\n{} {} {} {} {} {}\n{}\n{}\n", receipt_format, task.exponent,
                            static_cast<int>(task.test), task.squarings, receipt.line_copies, receipt.result_copies,
                            names.str(), receipt.work_line, receipt.result));
}

Receipt read_receipt(const fs::path& path) {
  std::istringstream lines(io::read_text(path, largest_work_file));
  std::string format;
  Receipt receipt;
  int test = 0;
  std::getline(lines, format);
  (lines >> receipt.task.exponent >> test >> receipt.task.squarings >> receipt.line_copies >> receipt.result_copies >>
   receipt.work_file >> receipt.results_file)
      .ignore();
  std::getline(lines, receipt.work_line);
  if (!std::getline(lines, receipt.result) || format != receipt_format || receipt.task.exponent < 3 ||
      receipt.task.exponent > largest_mersenne_exponent) {
    throw Error(ErrorCode::invalid_input, fmt::format("{} is damaged, or a later certa wrote it", path.string()),
                "Its last line is a result. Put that in the results file unless it is there, remove its work line, and "
                "delete it.");
  }
  receipt.task.test = test == 0 ? MersenneTest::prp : MersenneTest::ll;
  return receipt;
}

}  // namespace

WorkFolder::WorkFolder(const MersenneWorkOptions& options, Waiting waiting)
    : options_(options),
      waiting_(std::move(waiting)),
      work_file_(options.folder / options.work_file),
      results_file_(options.folder / options.results_file),
      additions_(fs::path(work_file_).replace_extension(".add")) {
  if (std::error_code unreadable; !fs::is_directory(options.folder, unreadable)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("cannot read {}: {} is not a folder", work_file_.string(), options.folder.string()),
                "Name the folder that holds the work file.");
  }
}

void WorkFolder::require_writable_results() const {
  platform::File::append(results_file_);
  text_or_nothing(results_file_, largest_results_file);
}

void WorkFolder::take_additions() const {
  const fs::path taken = additions_.parent_path() / ("." + additions_.filename().string() + ".taken");
  if (additions_ != work_file_ && (is_there(additions_) || is_there(taken))) {
    const FileLock lock({work_file_, additions_}, waiting_);
    if (is_there(taken)) {
      append_taken(taken, true);
    }
    if (is_there(additions_)) {
      read_work_lines(additions_);  // One that is refused keeps its name.
      rename_file(additions_, taken);
      append_taken(taken, false);
    }
  }
}

std::string WorkFolder::read_work() const {
  const FileLock lock({work_file_}, waiting_);
  return read_work_lines(work_file_);
}

void WorkFolder::append_taken(const fs::path& taken, bool may_be_there) const {
  const std::string work = text_or_nothing(work_file_);
  const std::string text = io::read_text(taken, largest_work_file);
  std::string added;
  for (const io::Line& line : io::lines_of(text)) {
    added += line.whole;
  }
  // A whole line must match: Test=11 lies within Test=11213.
  const bool is_there_already = may_be_there && std::ranges::all_of(io::lines_of(added), [&](const io::Line& line) {
                                  return copies_in(work, line.text) > 0;
                                });
  if (!is_there_already && !added.empty()) {
    replace(work_file_, fmt::format("{}{}{}{}", work, separator_after(work), added, separator_after(added)));
  }
  remove_file(taken);
}

fs::path WorkFolder::receipt_path(const MersenneTask& task) const {
  return options_.folder /
         fmt::format("{}{}-{}", receipt_prefix, task.exponent, task.squarings > 0 ? "cert" : name(task.test));
}

void WorkFolder::finish(Receipt receipt) const {
  if (!receipt.work_line.empty()) {
    const FileLock lock({work_file_}, waiting_);
    const std::string work = text_or_nothing(work_file_);
    receipt.work_line = present_form(work, receipt);
    receipt.line_copies = copies_in(work, receipt.work_line);
  }
  receipt.result_copies = copies_in(text_or_nothing(results_file_, largest_results_file), receipt.result);
  receipt.work_file = options_.work_file;
  receipt.results_file = options_.results_file;
  write_receipt(receipt_path(receipt.task), receipt);
  carry_out(receipt);
}

std::vector<MersenneTask> WorkFolder::unfinished() const {
  std::vector<MersenneTask> tasks;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder, unreadable)) {
    try {
      if (entry.path().filename().string().starts_with(receipt_prefix)) {
        tasks.push_back(read_receipt(entry.path()).task);
      }
    } catch (const Error&) {
      if (is_there(entry.path())) {
        throw;
      }
    }
  }
  return tasks;
}

std::optional<std::string> WorkFolder::resume_finishing(const MersenneTask& task) const {
  if (!is_there(receipt_path(task))) {
    return std::nullopt;
  }
  const Receipt receipt = read_receipt(receipt_path(task));
  carry_out(receipt);
  return receipt.result;
}

void WorkFolder::carry_out(const Receipt& receipt) const {
  append_result(receipt);
  if (receipt.line_copies > 0) {
    remove_line(receipt);
  }
  clear_away(receipt.task);
  remove_file(receipt_path(receipt.task));
}

void WorkFolder::append_result(const Receipt& receipt) const {
  const fs::path path = options_.folder / receipt.results_file;
  const FileLock lock({path}, waiting_);
  const std::string before = text_or_nothing(path, largest_results_file);
  platform::File file = platform::File::append(path);
  if (copies_in(before, receipt.result) <= receipt.result_copies) {
    // A power cut may have left the start of it.
    const std::string_view last = std::string_view(before).substr(before.find_last_of("\r\n") + 1);
    const bool is_begun = last.size() < receipt.result.size() && receipt.result.starts_with(last);
    try {
      file.write(fmt::format("{}{}{}", is_begun ? "" : separator_after(before),
                             receipt.result.substr(is_begun ? last.size() : 0), line_ending_of(before)));
    } catch (const Error&) {
      file.truncate(std::ssize(before));
      throw;
    }
  }
  file.sync();
  platform::File::open(path.parent_path()).sync();
}

void WorkFolder::remove_line(const Receipt& receipt) const {
  const fs::path path = options_.folder / receipt.work_file;
  const FileLock lock({path}, waiting_);
  std::string text = text_or_nothing(path);
  if (copies_in(text, receipt.work_line) >= receipt.line_copies) {
    const io::Lines lines = io::lines_of(text);
    const std::string_view whole = (*std::ranges::find(lines, receipt.work_line, &io::Line::text)).whole;
    replace(path, text.erase(whole.data() - text.data(), whole.size()));
  }
}

/// A later test of the same number must not start from these.
void WorkFolder::clear_away(const MersenneTask& task) const {
  if (task.squarings > 0) {
    remove_file(certificate_path(options_.folder, task.exponent));
    return;
  }
  CheckpointStore(options_.folder, task.exponent, task.test).discard();
  if (task.test == MersenneTest::prp) {
    remove_file(ResidueFile::path_in(options_.folder, task.exponent));
  }
  for (const fs::path& foreign : cudalucas_checkpoints(options_.folder, task.exponent)) {
    if (options_.each.resume_cudalucas && task.test == MersenneTest::ll && is_there(foreign)) {
      rename_file(foreign, foreign.string() + ".used");
    }
  }
}

}  // namespace certa::mersenne
