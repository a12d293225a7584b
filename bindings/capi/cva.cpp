#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

const CvaResults& results_of(const Session& session, std::uint64_t handle) {
  return session.get<CvaResults>(handle, "a CVA result");
}

const SetResults& set_of(const CvaResults& results, std::int64_t set) {
  require_range(set, -1, std::ssize(results.netting_sets) - 1, "set");
  return set < 0 ? results.total : results.netting_sets[set];
}

/// Returns the end of what it wrote.
double* write_row(double* row, double first, std::initializer_list<Figure> figures) {
  *row++ = first;
  for (const Figure figure : figures) {
    *row++ = figure.value;
    *row++ = figure.error;
  }
  return row;
}

}  // namespace

int32_t certa_cva(uint64_t context, const char* run_file, uint64_t* results) {
  return making(context, results, [&](Session& session) -> Session::Object {
    CvaResults made = cva(session.context(), read_cva_run(text(run_file, "run_file")));
    session.report = made.report;
    return made;
  });
}

int32_t certa_cva_describe(uint64_t context, uint64_t results, int64_t* netting_sets, int64_t* times) {
  return guarded(context, [&](Session& session) {
    const CvaResults& own = results_of(session, results);
    output(netting_sets, "netting_sets") = std::ssize(own.netting_sets);
    output(times, "times") = std::ssize(own.times);
  });
}

int32_t certa_cva_set_name(uint64_t context, uint64_t results, int64_t set, char* text, int64_t text_length,
                           int64_t* needed) {
  return guarded(context, [&](Session& session) {
    const SetResults& own = set_of(results_of(session, results), set);
    deliver(set < 0 ? "total" : own.netting_set, text, text_length, needed);
  });
}

int32_t certa_cva_adjustments(uint64_t context, uint64_t results, int64_t set, double* values, int64_t values_length) {
  return guarded(context, [&](Session& session) {
    const SetResults& own = set_of(results_of(session, results), set);
    Buffer(values, values_length, "values").room(DType::float64, {13});
    write_row(values, own.npv, {own.cva, own.dva, own.fva, own.fca, own.fba, own.eepe});
  });
}

int32_t certa_cva_exposure(uint64_t context, uint64_t results, int64_t set, double* values, int64_t values_length) {
  return guarded(context, [&](Session& session) {
    const CvaResults& own = results_of(session, results);
    Buffer(values, values_length, "values").room(DType::float64, {std::ssize(own.times), 11});
    for (const Exposure& at : own.exposure(set_of(own, set))) {
      values = write_row(values, at.time, {at.discounted_ee, at.discounted_ene, at.ee, at.effective_ee, at.pfe});
    }
  });
}

int32_t certa_cva_write(uint64_t context, uint64_t results, const char* folder) {
  return guarded(context,
                 [&](Session& session) { write_cva_reports(results_of(session, results), text(folder, "folder")); });
}
