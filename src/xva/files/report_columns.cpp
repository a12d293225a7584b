// A report as columns in memory, from which Python makes a DataFrame.
#include <cmath>

#include "xva/files/cancellation.hpp"
#include "xva/files/reports.hpp"

namespace certa {
namespace xva {
namespace {

class ColumnSink final : public ReportSink {
 public:
  ColumnSink(std::span<ReportColumn> columns, CancellationPoll& cancellation)
      : columns_(columns), cancellation_(cancellation) {}

  void add_text(std::string_view text) override { columns_[next_++].texts.emplace_back(text); }
  void add_number(double number) override { columns_[next_++].numbers.push_back(number); }
  void add_blank() override { add_number(std::nan("")); }
  void end_row() override {
    next_ = 0;
    cancellation_.count_row();
  }

 private:
  std::span<ReportColumn> columns_;
  CancellationPoll& cancellation_;
  std::size_t next_ = 0;
};

std::vector<ReportColumn> report_columns(const CvaResults& results, std::string_view file_name,
                                         CancellationPoll cancellation) {
  std::vector<ReportColumn> columns;
  for (const ReportDefinition& report : reports_of(results)) {
    if (report.is_wanted && report.file_name == file_name) {
      for (const std::string& name : report.header) {
        columns.push_back({.name = name});
      }
      ColumnSink sink(columns, cancellation);
      report.write_rows(sink);
    }
  }
  return columns;
}

}  // namespace
}  // namespace xva

std::vector<ReportColumn> cva_report(const CvaResults& results, std::string_view file_name) {
  return xva::report_columns(results, file_name, {});
}

std::vector<ReportColumn> cva_report(Context& context, const CvaResults& results, std::string_view file_name) {
  return xva::report_columns(results, file_name, xva::CancellationPoll(context));
}

}  // namespace certa
