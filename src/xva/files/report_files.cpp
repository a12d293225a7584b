// Writes a run's reports into a folder as CSV files: all of them, or none.
#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "certa/error.hpp"
#include "io/files/atomic_file.hpp"
#include "io/files/whole_file.hpp"
#include "io/tables/csv_writer.hpp"
#include "xva/files/cancellation.hpp"
#include "xva/files/reports.hpp"

namespace certa {
namespace xva {
namespace {

/// The line that names the first `count` columns of a report, or all of them if it has no more. It ends with a line
/// feed only in the second case.
std::string header_text(const ReportDefinition& report, std::size_t count) {
  std::string text;
  for (const std::string& name : std::span(report.header).first(std::min(count, report.header.size()))) {
    io::append_cell(text, name);
  }
  io::end_row(text);
  if (count < report.header.size()) {
    text.pop_back();
  }
  return text;
}

/// A report in a partial file, which is deleted unless it is committed.
class ReportFile final : public ReportSink {
 public:
  ReportFile(const std::filesystem::path& path, CancellationPoll& cancellation)
      : file_(path), cancellation_(cancellation) {}

  void write(const ReportDefinition& report) {
    buffer_ = header_text(report, report.header.size());
    report.write_rows(*this);
    flush();
  }
  io::AtomicFile& file() { return file_; }

  void add_text(std::string_view text) override { io::append_cell(buffer_, text); }
  void add_number(double number) override { io::append_cell(buffer_, number); }
  void add_blank() override { add_text(""); }
  void end_row() override {
    io::end_row(buffer_);
    if (buffer_.size() > buffer_bytes) {
      flush();
    }
    cancellation_.count_row();
  }

 private:
  static constexpr std::size_t buffer_bytes = 1 << 20;

  void flush() {
    file_.write(buffer_);
    buffer_.clear();
  }

  io::AtomicFile file_;
  CancellationPoll& cancellation_;
  std::string buffer_;
};

bool holds_data(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable) && std::filesystem::file_size(path, unreadable) > 0;
}

bool begins_with(const std::filesystem::path& path, std::string_view text) {
  std::string start(text.size(), '\0');
  platform::File::open(path).read(start);
  return start == text;
}

/// The user named only the folder, and a file of their own may have a report's name. Only a report's first columns are
/// compared, since later ones depend on the run and the release.
void require_no_file_of_the_user(const std::filesystem::path& path, const ReportDefinition& report) {
  constexpr std::size_t fixed_columns = 5;
  if (holds_data(path) && !begins_with(path, header_text(report, fixed_columns))) {
    throw Error(ErrorCode::io_error,
                fmt::format("the report {} would replace a file that certa did not write", path.string()),
                "Move that file, or write the reports to another folder.");
  }
}

bool is_earlier_report(const std::filesystem::path& path, const ReportDefinition& report) {
  return holds_data(path) && begins_with(path, header_text(report, report.header.size()));
}

WrittenReports write_report_files(const CvaResults& results, const std::filesystem::path& folder,
                                  CancellationPoll cancellation) {
  io::make_folder(folder);
  // Runs that share a folder take turns, so that it always holds the reports of one of them.
  const std::optional<platform::File> folder_lock = platform::File::lock_folder(folder);
  const std::vector<std::filesystem::path> inputs(results.input_files.begin(), results.input_files.end());
  WrittenReports names;
  std::list<ReportFile> files;
  std::vector<io::AtomicFile*> finished;
  std::vector<std::filesystem::path> obsolete;
  for (const ReportDefinition& report : reports_of(results)) {
    const std::filesystem::path path = folder / report.file_name;
    if (report.is_wanted) {
      io::require_safe_output(path, inputs);
      ReportFile& file = files.emplace_back(path, cancellation);
      require_no_file_of_the_user(path, report);
      file.write(report);
      finished.push_back(&file.file());
      names.written.push_back(report.file_name);
    } else {
      io::remove_stale_partial_files(path);
      if (is_earlier_report(path, report)) {
        io::require_safe_output(path, inputs);
        obsolete.push_back(path);
        names.removed.push_back(report.file_name);
      }
    }
  }
  cancellation.throw_if_cancelled();
  io::AtomicFile::commit_together(finished, obsolete);
  return names;
}

}  // namespace
}  // namespace xva

WrittenReports write_cva_reports(const CvaResults& results, const std::filesystem::path& folder) {
  return xva::write_report_files(results, folder, {});
}

WrittenReports write_cva_reports(Context& context, const CvaResults& results, const std::filesystem::path& folder) {
  return xva::write_report_files(results, folder, xva::CancellationPoll(context));
}

}  // namespace certa
