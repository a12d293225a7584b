// Takes one task after another from a GIMPS work folder (work_folder.hpp). It claims a line of the work file by a lock
// (locks.hpp), runs its test or certificate, and records the result through a write-ahead receipt (receipt.hpp).
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/files/whole_file.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/gimps/certificate.hpp"
#include "mersenne/gimps/result_line.hpp"
#include "mersenne/gimps/running_line.hpp"
#include "mersenne/gimps/task.hpp"
#include "mersenne/gimps/work_folder.hpp"
#include "mersenne/gimps/work_line.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/checked_call.hpp"
#include "mersenne/run/residue_log.hpp"
#include "mersenne/run_test.hpp"

namespace certa {
namespace mersenne {
namespace {

/// A wait for a lock gets a notice only once it has taken this long.
constexpr double seconds_before_notice = 3;

/// Gives a finished task's result line. It takes the task because the line may have gained an ID since it was read.
using ResultLine = std::function<std::string(const MersenneTask&)>;

class WorkLoop {
 public:
  WorkLoop(Context& context, const MersenneWorkOptions& options)
      : context_(context),
        options_(options),
        folder_(options, [this](const std::string& what, double seconds) { wait(what, seconds); }) {}

  MersenneWork run() {
    if (options_.task) {
      run_given(*options_.task);
      return work_;
    }
    do {
      finish_leftovers();
    } while (take_a_line());
    if (work_.results.empty() && !has_run_a_line_) {
      throw nothing_to_do();
    }
    return work_;
  }

 private:
  void notify_once(const std::string& text) {
    if (notified_.insert(text).second) {
      notify(options_.each, text);
    }
  }

  void wait(const std::string& what, double seconds) {
    context_.executor().throw_if_cancelled("waiting for " + what);
    if (seconds > seconds_before_notice) {
      notify_once("waiting for " + what);
    }
  }

  /// If an earlier process left the task's result in a receipt, this records it and returns true. The task must be
  /// claimed.
  bool finish_leftover(const MersenneTask& task) {
    const std::optional<std::string> result = folder_.resume_finishing(task);
    if (result) {
      notify(options_.each, fmt::format("the result of M{} from an earlier run is now recorded", task.exponent));
      announce(*result);
    }
    return result.has_value();
  }

  void finish_leftovers() {
    for (const MersenneTask& task : folder_.unfinished()) {
      if (const auto held = claim(options_, task)) {
        finish_leftover(task);
      }
    }
  }

  void run_given(const MersenneTask& task) {
    require_exponent(task.exponent);
    const auto held = claim(options_, task);
    if (!held) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("another process is testing M{} in {}", task.exponent, options_.folder.string()),
                  "Stop that one, or give this one other work.");
    }
    if (!finish_leftover(task)) {
      perform({.task = task}, "");
    }
  }

  /// Returns nothing for a comment, or for a line that this process will not do, which it reports once.
  std::optional<WorkLine> examine(const io::Line& line) {
    try {
      if (const auto stuck = refused_lines_.find(line.text); stuck != refused_lines_.end()) {
        throw Error(stuck->second);
      }
      std::optional<WorkLine> parsed = parse_work_line(line.text);
      if (parsed && options_.ll_only && parsed->task.test != MersenneTest::ll) {
        throw Error(ErrorCode::unsupported, "it is no LL test", "`certa mersenne --work` does it.");
      }
      // Another process deletes a certificate's file only after its line, so a missing file is no race.
      if (parsed && is_certificate(parsed->task)) {
        Certificate::require_usable_file(options_.folder, parsed->task);
      }
      return parsed;
    } catch (const Error& error) {
      const std::string reason = fmt::format("{}. {}", error.message(), error.remedy());
      work_.lines_left.push_back(
          fmt::format("{}, line {} stays: {}", folder_.work_file().string(), line.number, reason));
      if (notified_.insert(std::string(line.text)).second) {
        notify(options_.each, work_.lines_left.back());
      }
      return std::nullopt;
    }
  }

  /// Adds the lines of worktodo.add. Refusing that file is only a warning, so that the machine is not left idle.
  void take_additions() {
    try {
      folder_.take_additions();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_input) {
        throw;
      }
      notify_once(fmt::format("warning: no work is added: {}. {}", error.message(), error.remedy()));
    }
  }

  /// Does the first line that it can claim. Returns false if there is none.
  bool take_a_line() {
    take_additions();
    const std::string text = has_run_a_line_ ? folder_.read_work_or_nothing() : folder_.read_work();
    work_.lines_left.clear();
    claimed_by_others_ = 0;
    std::vector<std::pair<std::string_view, WorkLine>> lines;
    for (const io::Line& line : io::lines_of(text)) {
      if (std::optional<WorkLine> parsed = examine(line)) {
        lines.emplace_back(line.text, std::move(*parsed));
      }
    }
    // Lines that another folder has a checkpoint for come last. Otherwise workers that restart in another order would
    // swap lines, and begin both again.
    std::ranges::stable_partition(lines,
                                  [&](const auto& line) { return !folder_.is_begun_elsewhere(line.second.task); });
    for (const auto& [line, parsed] : lines) {
      const auto held = claim(options_, parsed.task);
      if (!held) {
        ++claimed_by_others_;
        continue;
      }
      // Another process may have done it since the file was read.
      if (!finish_leftover(parsed.task) && folder_.read_work() == text) {
        for (const std::string& remark : parsed.remarks) {
          notify(options_.each, fmt::format("M{}: {}", parsed.task.exponent, remark));
        }
        perform(parsed, line);
      }
      return true;
    }
    return false;
  }

  Error nothing_to_do() const {
    const std::string file = folder_.work_file().string();
    if (claimed_by_others_ > 0) {
      return {ErrorCode::invalid_input, fmt::format("other processes are doing all the work in {}", file),
              "Add a line for each process."};
    }
    if (!work_.lines_left.empty()) {
      return {ErrorCode::invalid_input, fmt::format("there is no work that certa can do: {}", work_.lines_left.front()),
              "Correct that line, or add others."};
    }
    return {ErrorCode::invalid_input, fmt::format("{} has no work line: it is empty, or holds only comments", file),
            "Add one, such as Test=136279841, or an assignment from mersenne.org."};
  }

  void announce(const std::string& result) {
    work_.results.push_back(result);
    if (options_.on_result) {
      options_.on_result(result);
    }
  }

  /// Looks the task up in the results file. Returns nothing if its line has been done already.
  std::optional<Assignment> assignment_for(const WorkLine& parsed, std::string_view text) {
    const MersenneTask& task = parsed.task;
    const std::string results = folder_.read_results_unlocked();
    // An editor that was open while the line ran puts it back when it saves.
    if (!text.empty() && has_checked_result(results, task)) {
      refused_lines_.emplace(
          text, Error(ErrorCode::invalid_input,
                      fmt::format("{} already has the result of this assignment", folder_.results_file().string()),
                      "Remove the line. To run it again, remove its ID."));
      return std::nullopt;
    }
    return Assignment{.is_recorded_later = true,
                      .is_double_check = parsed.is_double_check,
                      .recorded_shifts = parse_run_log(results, task.exponent, task.test).finished_shifts};
  }

  /// Runs a claimed task and records its result. `text` is its line, or is empty for a task that the caller gave.
  void perform(const WorkLine& parsed, std::string_view text) {
    context_.executor().throw_if_cancelled("mersenne");
    folder_.require_writable();
    std::optional<Assignment> assignment = assignment_for(parsed, text);
    if (!assignment) {
      return;
    }
    const MersenneTask& task = parsed.task;
    folder_.note_begun(task);
    if (options_.on_start) {
      options_.on_start(task);
    }
    RunningLine line(folder_, text);
    assignment->is_withdrawn = [&line] { return line.poll_removal(); };
    std::optional<Certificate> certificate;
    ResultLine result_line;
    try {
      result_line = is_certificate(task) ? certify(task, certificate.emplace(options_.folder, task), *assignment)
                                         : test(task, *assignment);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled && line.was_removed()) {
        notify(options_.each,
               fmt::format("warning: the line of M{} has left {}, so that work ends here{}", task.exponent,
                           folder_.work_file().string(),
                           is_certificate(task) ? "" : ". It is saved, and goes on if the line returns"));
        has_run_a_line_ = true;
      } else if (error.code() == ErrorCode::invalid_input && !text.empty()) {
        // One of the task's files, such as its checkpoint, was refused. The loop goes on to the other lines.
        refused_lines_.emplace(text, error);
      } else {
        throw;
      }
      return;
    }
    has_run_a_line_ = true;
    record(task, line.current_text(), result_line, certificate);
  }

  /// `line` is the task's line as the work file has it now, or is empty if there is none.
  void record(MersenneTask task, const std::string& line, const ResultLine& result_line,
              const std::optional<Certificate>& certificate) {
    const auto read_work = [this] { return folder_.read_work_unlocked(); };
    const CertificateFile file =
        certificate ? certificate->review_file(!line.empty(), read_work) : CertificateFile::unchanged;
    if (file == CertificateFile::replaced_for_this_line) {
      notify(options_.each,
             fmt::format("the certificate's file of M{} has changed, so its work starts again", task.exponent));
      return;
    }
    if (!line.empty()) {
      task.assignment = parse_work_line(line)->task.assignment;
    }
    const std::string result = result_line(task);
    announce(result);
    folder_.finish({.task = task,
                    .result = result,
                    .work_line = line,
                    .keeps_certificate_file = file == CertificateFile::replaced_for_another_line});
  }

  /// The whole call's report is that of its last task, with the warnings of all, and inconclusive if any task's was.
  void add_report(const MersenneTask& task, Report report) {
    for (std::string& warning : report.warnings) {
      warning = fmt::format("M{}: {}", task.exponent, warning);
    }
    if (report.outcome == Outcome::inconclusive) {
      notify(options_.each,
             fmt::format("warning: the result of M{} rests on iterations that certa did not check", task.exponent));
    }
    if (work_.report.outcome == Outcome::inconclusive) {
      report.outcome = Outcome::inconclusive;
    }
    report.warnings.insert(report.warnings.begin(), work_.report.warnings.begin(), work_.report.warnings.end());
    work_.report = std::move(report);
  }

  ResultLine test(const MersenneTask& task, const Assignment& assignment) {
    MersenneOptions own = options_.each;
    own.test = task.test;
    own.known_factors = task.known_factors;
    own.directory = options_.folder;
    own.log = default_log_path(options_.folder, task.exponent, task.test);
    own.proof_power = task.test == MersenneTest::prp ? own.proof_power : 0;
    if (!own.compare_with.empty() && read_run_log(own.compare_with, task.exponent, task.test).residues.empty()) {
      notify(own,
             fmt::format("warning: {} holds no residue of this test of M{}", own.compare_with.string(), task.exponent));
      own.compare_with.clear();
    }
    const MersenneResult result = run_test(context_, task.exponent, own, assignment);
    add_report(task, result.report);
    return [this, result](const MersenneTask& present) { return test_result(present, result, options_); };
  }

  ResultLine certify(const MersenneTask& task, const Certificate& certificate, const Assignment& assignment) {
    const CertificateResult result = certificate.compute(context_, options_.each, assignment);
    add_report(task, result.report);
    return [this, result](const MersenneTask& present) {
      return certificate_result(present, result.status, result.hash, options_);
    };
  }

  Context& context_;
  const MersenneWorkOptions& options_;
  WorkFolder folder_;
  MersenneWork work_;
  std::set<std::string> notified_;
  /// The lines that were taken and could not be done, with the reason. They stay in the file, and are not tried again.
  std::map<std::string, Error, std::less<>> refused_lines_;
  int claimed_by_others_ = 0;
  /// Whether any line has run, to its end or until it was removed.
  bool has_run_a_line_ = false;
};

}  // namespace
}  // namespace mersenne

MersenneWork do_mersenne_work(Context& context, const MersenneWorkOptions& options) {
  if (context.executor().options().check == Check::off || options.each.iterations) {
    throw Error(ErrorCode::invalid_argument, "mersenne: a result for GIMPS needs a whole test, with its checks",
                "Leave out --check off and --iterations.");
  }
  return mersenne::WorkLoop(context, options).run();
}

}  // namespace certa
