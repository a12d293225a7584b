// The reports of a run, apart from where they go: into files (report_files.cpp) or memory (report_columns.cpp).
#pragma once

#include <functional>

#include "certa/cva.hpp"

namespace certa::xva {

/// Takes the cells below a report's header, row by row.
class ReportSink {
 public:
  virtual ~ReportSink() = default;

  virtual void add_text(std::string_view text) = 0;
  virtual void add_number(double number) = 0;
  /// A blank cell in a column of numbers.
  virtual void add_blank() = 0;
  virtual void end_row() = 0;
};

struct ReportDefinition {
  std::string file_name;
  /// Whether this run has the report.
  bool is_wanted;
  std::vector<std::string> header;
  std::function<void(ReportSink&)> write_rows;
};

/// Every report that a run can have. They refer to `results`, which must outlive them.
std::vector<ReportDefinition> reports_of(const CvaResults& results);

}  // namespace certa::xva
