#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "certa/cva.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "io/whole_file.hpp"
#include "xva/curve.hpp"

namespace certa {
namespace {

/// Basel's multiplier of EEPE.
constexpr double alpha = 1.4;

/// Takes a report's cells row by row, beginning with the names of its columns.
class ReportSink {
 public:
  virtual ~ReportSink() = default;

  virtual ReportSink& operator<<(std::string_view text) = 0;
  virtual ReportSink& operator<<(const std::optional<double>& value) = 0;
  virtual void end_row() = 0;

  ReportSink& operator<<(Figure figure) { return *this << std::optional(figure.value) << std::optional(figure.error); }
  ReportSink& operator<<(double value) { return *this << std::optional(value); }

  /// Adds a column, and then that of its error, for each.
  void name_figures(std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      *this << name << name + "_error";
    }
  }
};

class ReportFile : public ReportSink {
 public:
  explicit ReportFile(const std::filesystem::path& path) : file_(path) {}

  ReportSink& operator<<(std::string_view text) override {
    io::append_cell(text_, text);
    return *this;
  }
  ReportSink& operator<<(const std::optional<double>& value) override {
    value ? io::append_cell(text_, *value) : io::append_cell(text_, std::string_view());
    return *this;
  }
  void end_row() override {
    io::end_row(text_);
    if (header_.empty()) {
      header_ = text_;
    }
    if (text_.size() > 1 << 20) {
      flush();
    }
  }
  io::AtomicFile& flush() {
    file_.write(text_);
    text_.clear();
    return file_;
  }
  const std::string& header() const { return header_; }

 private:
  io::AtomicFile file_;
  std::string header_;
  std::string text_;
};

class ReportTable : public ReportSink {
 public:
  ReportSink& operator<<(std::string_view text) override {
    if (has_header_) {
      columns[next_++].texts.emplace_back(text);
    } else {
      columns.push_back({std::string(text)});
    }
    return *this;
  }
  ReportSink& operator<<(const std::optional<double>& value) override {
    columns[next_++].numbers.push_back(value.value_or(std::nan("")));
    return *this;
  }
  void end_row() override {
    has_header_ = true;
    next_ = 0;
  }

  std::vector<ReportColumn> columns;

 private:
  bool has_header_ = false;
  std::size_t next_ = 0;
};

using Sets = std::span<const SetResults>;

void write_xva(ReportSink& file, const CvaResults& results, Sets sets) {
  file << "netting_set" << "counterparty" << "npv";
  file.name_figures({"cva", "dva", "fva", "fca", "fba", "eepe", "ead"});
  (file << "integration").end_row();
  for (const SetResults& set : sets) {
    file << set.netting_set << set.counterparty << set.npv << set.cva << set.dva << set.fva << set.fca << set.fba
         << set.eepe << Figure{alpha * set.eepe.value, alpha * set.eepe.error} << name(results.integration);
    file.end_row();
  }
}

void write_exposure(ReportSink& file, const CvaResults& results, Sets sets) {
  const bool has_pfe = results.outputs.pfe_quantile.has_value();
  file << "netting_set" << "time";
  file.name_figures({"discounted_ee", "discounted_ene", "ee", "effective_ee"});
  if (has_pfe) {
    file.name_figures({"pfe"});
  }
  (file << "status").end_row();
  for (const SetResults& set : sets) {
    for (const Exposure& at : results.exposure(set)) {
      file << set.netting_set << at.time << at.discounted_ee << at.discounted_ene << at.ee << at.effective_ee;
      if (has_pfe) {
        file << at.pfe;
      }
      (file << (at.discounted_ee.value > 0 || at.time == 0 ? "ok"
                : at.time < set.maturity - xva::tie        ? "no path has exposure"
                                                           : "matured"))
          .end_row();
    }
  }
}

void write_counterparty_pfe(ReportSink& file, const CvaResults& results) {
  file << "counterparty" << "time";
  file.name_figures({"pfe"});
  file.end_row();
  for (const CounterpartyResults& own : results.counterparties) {
    for (std::size_t date = 0; date < own.pfe.size(); ++date) {
      (file << own.counterparty << results.times[date] << own.pfe[date]).end_row();
    }
  }
}

void write_sensitivities(ReportSink& file, const CvaResults& results, Sets sets) {
  constexpr std::array<std::string_view, 4> kinds{"discount", "index", "fx", "credit"};
  file << "netting_set" << "factor" << "name" << "time";
  file.name_figures({"cva_change"});
  file.end_row();
  for (const SetResults& set : sets) {
    for (std::size_t i = 0; i < set.sensitivities.size(); ++i) {
      const RiskFactor& factor = results.risk_factors[i];
      (file << set.netting_set << kinds[static_cast<int>(factor.kind)] << factor.name << factor.time
            << set.sensitivities[i])
          .end_row();
    }
    for (const CreditSensitivity& credit : set.credit_sensitivities) {
      (file << set.netting_set << kinds.back() << set.counterparty << credit.time << credit.change).end_row();
    }
  }
}

void write_trades(ReportSink& file, const std::vector<TradeResults>& trades, const std::string& figure) {
  file << "trade" << "netting_set";
  file.name_figures({figure});
  file.end_row();
  for (const TradeResults& trade : trades) {
    (file << trade.trade << trade.netting_set << trade.cva).end_row();
  }
}

void write_calibration(ReportSink& file, const CvaResults& results) {
  (file << "currency" << "from" << "volatility").end_row();
  for (const auto& [currency, volatility] : results.calibrated) {
    for (std::size_t i = 0; i < volatility.values.size(); ++i) {
      (file << currency << (i == 0 ? 0.0 : volatility.times[i - 1].years) << volatility.values[i]).end_row();
    }
  }
}

using Writer = std::function<void(ReportSink&)>;

/// Calls `visit(name, is_wanted, write)` for each report that a run can have.
void for_each_report(const CvaResults& results,
                     const std::function<void(const std::string&, bool, const Writer&)>& visit) {
  SetResults total = results.total;
  total.netting_set = "total";
  const auto with_total = [&](const std::string& name, bool is_wanted,
                              void (*write)(ReportSink&, const CvaResults&, Sets)) {
    visit(name, is_wanted, [&](ReportSink& file) { write(file, results, results.netting_sets); });
    visit("total_" + name, is_wanted, [&](ReportSink& file) { write(file, results, {&total, 1}); });
  };
  with_total("xva.csv", true, write_xva);
  with_total("exposure.csv", true, write_exposure);
  visit("counterparty_pfe.csv", results.outputs.pfe_quantile.has_value(),
        [&](ReportSink& file) { write_counterparty_pfe(file, results); });
  with_total("sensitivities.csv", results.outputs.sensitivities, write_sensitivities);
  visit("allocation.csv", results.outputs.allocation,
        [&](ReportSink& file) { write_trades(file, results.allocation, "cva"); });
  visit("incremental.csv", !results.incremental.empty(),
        [&](ReportSink& file) { write_trades(file, results.incremental, "incremental_cva"); });
  visit("calibration.csv", !results.calibrated.empty(), [&](ReportSink& file) { write_calibration(file, results); });
}

bool holds_data(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable) && std::filesystem::file_size(path, unreadable) > 0;
}

bool begins_with(const std::filesystem::path& path, std::string_view text) {
  std::string start(text.size(), '\0');
  platform::File::open(path).read(start);
  return start == text;
}

/// The user named only the folder, and a file of their own may have a report's name. Only a report's first five columns
/// are compared, since later ones depend on the run and the release.
void require_no_file_of_the_user(const std::filesystem::path& path, std::string_view header) {
  constexpr int fixed_columns = 5;
  int commas = 0;
  const auto end = std::ranges::find_if(header, [&](char c) { return c == ',' && ++commas == fixed_columns; });
  if (holds_data(path) && !begins_with(path, {header.begin(), end})) {
    throw Error(ErrorCode::io_error,
                fmt::format("the report {} would replace a file that certa did not write", path.string()),
                "Move that file, or write the reports to another folder.");
  }
}

/// Whether the file begins with the header that `write` gives it.
bool is_earlier_report(const std::filesystem::path& path, const Writer& write) {
  if (!holds_data(path)) {
    return false;
  }
  ReportTable table;
  write(table);
  std::string header;
  for (const ReportColumn& column : table.columns) {
    io::append_cell(header, column.name);
  }
  io::end_row(header);
  return begins_with(path, header);
}

}  // namespace

std::vector<ReportColumn> cva_report(const CvaResults& results, std::string_view file_name) {
  ReportTable table;
  for_each_report(results, [&](const std::string& name, bool is_wanted, const Writer& write) {
    if (is_wanted && name == file_name) {
      write(table);
    }
  });
  return std::move(table.columns);
}

WrittenReports write_cva_reports(const CvaResults& results, const std::filesystem::path& folder) {
  io::make_folder(folder);
  // Runs that share a folder take turns, so that it always holds the reports of one of them.
  const std::optional<platform::File> folder_lock = platform::File::try_open(folder);
  if (folder_lock) {
    folder_lock->lock();
  }
  const std::vector<std::filesystem::path> inputs(results.input_files.begin(), results.input_files.end());
  WrittenReports reports;
  std::list<ReportFile> files;
  std::vector<io::AtomicFile*> finished;
  std::vector<std::filesystem::path> obsolete;
  for_each_report(results, [&](const std::string& name, bool is_wanted, const Writer& write) {
    const std::filesystem::path path = folder / name;
    if (is_wanted) {
      io::require_safe_output(path, inputs);
      write(files.emplace_back(path));
      require_no_file_of_the_user(path, files.back().header());
      finished.push_back(&files.back().flush());
      reports.written.push_back(name);
      return;
    }
    io::remove_stale_partial_files(path);
    if (is_earlier_report(path, write)) {
      io::require_safe_output(path, inputs);
      obsolete.push_back(path);
      reports.removed.push_back(name);
    }
  });
  io::AtomicFile::commit_together(finished, obsolete);
  return reports;
}

}  // namespace certa
