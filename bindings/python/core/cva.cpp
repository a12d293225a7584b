// The CVA bindings of `certa._core`: a run, the tables that Python fills for it, and its results. Runs and results can
// be packed as bytes (transport.hpp), so that a cluster's workers each value a part.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <limits>

#include "gil.hpp"
#include "session.hpp"
#include "text.hpp"
#include "transport.hpp"
#include "xva/schema.hpp"

namespace certa::python {
namespace {

template <class T>
using HostVector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Runs `body(context)` without the GIL, and lets Ctrl-C stop it. Reading and writing need no device, and the client of
/// a cluster must not claim a GPU, so the context is a CPU context of its own.
template <class Body>
auto interruptible_on_host(const Body& body) {
  Session session({.device = Device::cpu(), .threads = 1}, nb::none());
  std::invoke_result_t<Body, Context&> result;
  session.run([&](Context& context) { result = body(context); });
  return result;
}

/// `mark` is ".", ",", or empty to tell from the files.
char decimal_mark_of(std::string_view mark) { return mark.empty() ? '\0' : mark.front(); }

/// The tables of a run, which Python fills one column at a time.
class TableBuilder {
 public:
  const CvaTables& tables() const { return tables_; }

  /// The columns that follow belong to the table with this key.
  void begin_table(const std::string& key) { key_ = tables_.try_emplace(key).first->first; }

  void add_numbers(const std::string& name, const HostVector<double>& numbers) {
    tables_[key_].push_back(
        {.name = name, .cells = CvaColumn::Numbers(numbers.data(), numbers.data() + numbers.size())});
  }

  /// As NumPy's datetime64[D] holds them: days since 1970, with the least integer for NaT.
  void add_dates(const std::string& name, const HostVector<std::int64_t>& days) {
    CvaColumn::Dates dates(days.size());
    for (std::size_t row = 0; row < dates.size(); ++row) {
      if (const std::int64_t day = days.data()[row]; day != std::numeric_limits<std::int64_t>::min()) {
        dates[row] = std::chrono::sys_days(std::chrono::days(day));
      }
    }
    tables_[key_].push_back({.name = name, .cells = std::move(dates)});
  }

  /// A cell of another type is taken as str() spells it.
  void add_texts(const std::string& name, const nb::list& cells) {
    CvaColumn::Texts texts;
    texts.reserve(cells.size());
    for (const nb::handle cell : cells) {
      const nb::str text(cell);
      Py_ssize_t size = 0;
      const char* const utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
      if (utf8 == nullptr) {
        throw nb::python_error();
      }
      texts.emplace_back(utf8, size);
    }
    tables_[key_].push_back({.name = name, .cells = std::move(texts)});
  }

 private:
  CvaTables tables_;
  std::string key_;
};

/// The input columns, of any table, whose cells are names or words.
std::vector<std::string_view> text_columns() {
  std::vector<std::string_view> names{xva::flow_owner_column};
  const auto add_if_text = [&](const auto& input) {
    if (input.rules.content == xva::CellContent::text || input.rules.content == xva::CellContent::index_name) {
      names.emplace_back(input.name);
    }
  };
  xva::for_each_column<xva::InputColumn, Trade>(add_if_text);
  xva::for_each_column<xva::InputColumn, ListedFlow>(add_if_text);
  xva::for_each_column<xva::InputColumn, xva::CreditQuote>(add_if_text);
  xva::for_each_column<xva::InputColumn, Collateral>(add_if_text);
  xva::for_each_column<xva::InputColumn, Fixing>(add_if_text);
  return names;
}

template <class T>
nb::bytes packed(const T& object) {
  const std::string bytes = pack(object);
  return nb::bytes(bytes.data(), bytes.size());
}

/// The report's columns by name, each as a list of texts or as an array of numbers.
nb::dict report_as_dict(const CvaResults& results, std::string_view file_name) {
  nb::dict table;
  for (const ReportColumn& column :
       interruptible_on_host([&](Context& context) { return cva_report(context, results, file_name); })) {
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    nb::list texts;
    for (const std::string& text : column.texts) {
      texts.append(text_of(text));
    }
    table[column.name.c_str()] = column.texts.empty() ? export_array(Array::from(column.numbers)) : texts;
  }
  return table;
}

void bind_cva_run(nb::module_& module) {
  module.def("cva_text_columns", text_columns);
  nb::class_<TableBuilder>(module, "CvaTables")
      .def(nb::init<>())
      .def("begin_table", &TableBuilder::begin_table)
      .def("add_numbers", &TableBuilder::add_numbers)
      .def("add_dates", &TableBuilder::add_dates)
      .def("add_texts", &TableBuilder::add_texts);

  const auto read = [](const std::filesystem::path& path, std::string_view mark) {
    return interruptible_on_host([&](Context& context) { return read_cva_run(context, path, decimal_mark_of(mark)); });
  };
  const auto parse = [](const std::string& text, const TableBuilder& given, std::string_view mark) {
    return interruptible_on_host(
        [&](Context& context) { return parse_cva_run(context, text, given.tables(), decimal_mark_of(mark)); });
  };
  nb::class_<CvaRun>(module, "CvaRun")
      .def_static("read", read)
      .def_static("parse", parse)
      .def_static("unpack", [](const nb::bytes& bytes) { return unpack_run({bytes.c_str(), bytes.size()}); })
      .def_ro("currency", &CvaRun::currency)
      .def("pack", packed<CvaRun>)
      .def("split", split, nb::call_guard<ReleasedGil>());
}

void bind_cva_results(nb::module_& module) {
  const auto merge_and_record = [](const std::vector<CvaResults>& parts) {
    CvaResults whole = merge(parts);
    Session::record(whole.report);
    return whole;
  };
  const auto write = [](const CvaResults& results, const std::filesystem::path& folder) {
    return interruptible_on_host([&](Context& context) { return write_cva_reports(context, results, folder).written; });
  };
  nb::class_<CvaResults>(module, "CvaResults")
      .def_static("unpack", [](const nb::bytes& bytes) { return unpack_results({bytes.c_str(), bytes.size()}); })
      .def_static("merge", merge_and_record)
      .def_ro("paths", &CvaResults::paths)
      .def_prop_ro(
          "cva", [](const CvaResults& results) { return std::pair(results.total.cva.value, results.total.cva.error); })
      .def_prop_ro("report", [](const CvaResults& results) { return fields_of(results.report); })
      .def("pack", packed<CvaResults>)
      .def("table", report_as_dict)
      .def("write", write);
}

}  // namespace

void bind_cva(nb::module_& module) {
  bind_cva_run(module);
  bind_cva_results(module);
  module.def("cva", [](Session& session, const CvaRun& run) {
    return session.checked([&](Context& context) { return cva(context, run); });
  });
}

}  // namespace certa::python
