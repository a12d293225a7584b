#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "gil.hpp"
#include "session.hpp"
#include "text.hpp"
#include "transport.hpp"

namespace certa::python {
namespace {

template <class T>
nb::bytes bytes_of(const T& object) {
  const std::string bytes = pack(object);
  return nb::bytes(bytes.data(), bytes.size());
}

nb::dict table_of(const CvaResults& results, std::string_view name) {
  nb::dict table;
  for (const ReportColumn& column : cva_report(results, name)) {
    nb::list texts;
    for (const std::string& text : column.texts) {
      texts.append(text_of(text));
    }
    table[column.name.c_str()] = column.texts.empty() ? export_array(Array::from(column.numbers)) : texts;
  }
  return table;
}

}  // namespace

void bind_cva(nb::module_& module) {
  const nb::call_guard<ReleasedGil> unlocked;
  nb::class_<CvaRun>(module, "CvaRun")
      .def_static(
          "read",
          [](const std::filesystem::path& path, const std::string& mark) { return read_cva_run(path, *mark.c_str()); },
          unlocked)
      .def_static(
          "parse",
          [](const std::string& text, const std::map<std::string, std::string>& tables, const std::string& mark) {
            return parse_cva_run(text, tables, *mark.c_str());
          },
          unlocked)
      .def_static("unpack", [](const nb::bytes& bytes) { return unpack_run({bytes.c_str(), bytes.size()}); })
      .def_ro("currency", &CvaRun::currency)
      .def("pack", bytes_of<CvaRun>)
      .def("split", split, unlocked);

  nb::class_<CvaResults>(module, "CvaResults")
      .def_static("unpack", [](const nb::bytes& bytes) { return unpack_results({bytes.c_str(), bytes.size()}); })
      .def_static("merge",
                  [](const std::vector<CvaResults>& parts) {
                    CvaResults whole = merge(parts);
                    Session::record(whole.report);
                    return whole;
                  })
      .def_ro("paths", &CvaResults::paths)
      .def_prop_ro(
          "cva", [](const CvaResults& results) { return std::pair(results.total.cva.value, results.total.cva.error); })
      .def_prop_ro("report", [](const CvaResults& results) { return fields_of(results.report); })
      .def("pack", bytes_of<CvaResults>)
      .def("table", table_of)
      .def(
          "write",
          [](const CvaResults& results, const std::filesystem::path& folder) {
            return write_cva_reports(results, folder).written;
          },
          unlocked);

  module.def("cva", [](Session& session, const CvaRun& run) {
    return session.checked([&](Context& context) { return cva(context, run); });
  });
}

}  // namespace certa::python
