#include <list>

#include "certa/cva.hpp"
#include "cva/curve.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"

namespace certa {
namespace {

/// Basel's multiplier of EEPE.
constexpr double alpha = 1.4;

class ReportFile {
 public:
  explicit ReportFile(const std::filesystem::path& path) : file_(path) {}

  ReportFile& operator<<(std::string_view text) { return append(text); }
  ReportFile& operator<<(double value) { return append(value); }
  ReportFile& operator<<(Figure figure) { return *this << figure.value << figure.error; }
  ReportFile& operator<<(const std::optional<double>& value) {
    return value ? append(*value) : append(std::string_view());
  }

  /// Adds a column, and then that of its error, for each.
  void name_figures(std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      *this << name << name + "_error";
    }
  }

  void end_row() {
    io::end_row(text_);
    if (text_.size() > 1 << 20) {
      flush();
    }
  }
  void flush() {
    file_.write(text_);
    text_.clear();
  }
  void commit() { file_.commit(); }

 private:
  template <class T>
  ReportFile& append(T cell) {
    io::append_cell(text_, cell);
    return *this;
  }

  io::AtomicFile file_;
  std::string text_;
};

using Sets = std::span<const SetResults>;

void write_xva(ReportFile& file, const CvaResults& /*results*/, Sets sets) {
  file << "netting_set" << "counterparty" << "npv";
  file.name_figures({"cva", "dva", "fva", "fca", "fba", "eepe", "ead"});
  file.end_row();
  for (const SetResults& set : sets) {
    file << set.netting_set << set.counterparty << set.npv << set.cva << set.dva << set.fva << set.fca << set.fba
         << set.eepe << Figure{alpha * set.eepe.value, alpha * set.eepe.error};
    file.end_row();
  }
}

void write_exposure(ReportFile& file, const CvaResults& results, Sets sets) {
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

void write_sensitivities(ReportFile& file, const CvaResults& results, Sets sets) {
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

void write_trades(ReportFile& file, const std::vector<TradeResults>& trades, const std::string& figure) {
  file << "trade" << "netting_set";
  file.name_figures({figure});
  file.end_row();
  for (const TradeResults& trade : trades) {
    (file << trade.trade << trade.netting_set << trade.cva).end_row();
  }
}

void write_calibration(ReportFile& file, const CvaResults& results) {
  (file << "currency" << "from" << "volatility").end_row();
  for (const auto& [currency, volatility] : results.calibrated) {
    for (std::size_t i = 0; i < volatility.values.size(); ++i) {
      (file << currency << (i == 0 ? 0.0 : volatility.times[i - 1].years) << volatility.values[i]).end_row();
    }
  }
}

}  // namespace

WrittenReports write_cva_reports(const CvaResults& results, const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) {
    platform::fail_to_write(folder, failure);
  }
  WrittenReports reports;
  std::list<ReportFile> files;
  const auto add = [&](const std::string& name, bool is_wanted, const std::function<void(ReportFile&)>& write) {
    if (is_wanted) {
      write(files.emplace_back(folder / name));
      files.back().flush();
      reports.written.push_back(name);
    } else if (std::filesystem::exists(folder / name, failure)) {
      reports.outdated.push_back(name);
    }
  };
  SetResults total = results.total;
  total.netting_set = "total";
  const auto add_with_total = [&](const std::string& name, bool is_wanted,
                                  void (*write)(ReportFile&, const CvaResults&, Sets)) {
    add(name, is_wanted, [&](ReportFile& file) { write(file, results, results.netting_sets); });
    add("total_" + name, is_wanted, [&](ReportFile& file) { write(file, results, {&total, 1}); });
  };
  add_with_total("xva.csv", true, write_xva);
  add_with_total("exposure.csv", true, write_exposure);
  add_with_total("sensitivities.csv", results.outputs.sensitivities, write_sensitivities);
  add("allocation.csv", results.outputs.allocation,
      [&](ReportFile& file) { write_trades(file, results.allocation, "cva"); });
  add("incremental.csv", !results.incremental.empty(),
      [&](ReportFile& file) { write_trades(file, results.incremental, "incremental_cva"); });
  add("calibration.csv", !results.calibrated.empty(), [&](ReportFile& file) { write_calibration(file, results); });
  for (ReportFile& file : files) {
    file.commit();
  }
  return reports;
}

}  // namespace certa
