// The functions of certa.h for CVA. A run comes from a run file, or from tables that the caller fills a column at a
// time. Its results stay behind a handle, and are read by netting set. session.hpp has the wrappers `guarded` and
// `making`.
#include <fmt/core.h>

#include <limits>

#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

CvaTables& tables_of(const Session& session, std::uint64_t handle) {
  return *session.get<std::shared_ptr<CvaTables>>(handle, "a set of CVA tables");
}

void add_column(const Session& session, std::uint64_t tables, const char* table, CvaColumn column) {
  tables_of(session, tables)[text(table, "table")].push_back(std::move(column));
}

template <class T>
std::span<const T> input_cells(const T* first, std::int64_t length, std::string_view name) {
  constexpr std::int64_t max_length = std::numeric_limits<std::int32_t>::max();
  require_range(length, 0, max_length, fmt::format("{}_length", name));
  if (length > 0) {
    require_pointer(first, name);
  }
  return {first, static_cast<std::size_t>(length)};
}

/// 0 is a blank cell. Whether the date exists in the calendar is checked later, with the rest of its row.
std::optional<std::chrono::year_month_day> date_from_yyyymmdd(std::int32_t number, std::size_t position) {
  constexpr std::int32_t least = 1000'00'00;
  constexpr std::int32_t most = 9999'99'99;
  if (number == 0) {
    return std::nullopt;
  }
  if (number < least || number > most) {
    throw Error(ErrorCode::invalid_argument, fmt::format("certa_cva_add_dates: dates[{}] is {}", position, number),
                "Write each date as YYYYMMDD, such as 20310316, or as 0 for a blank cell.");
  }
  return std::chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
}

CvaColumn::Texts split_into_lines(std::string_view lines, std::int64_t rows) {
  CvaColumn::Texts cells(1);
  for (const char c : lines) {
    if (c == '\n') {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  // A final line feed may end the last cell, or may start a last cell that is blank. `rows` says which.
  if (std::ssize(cells) > rows && cells.back().empty()) {
    cells.pop_back();
  }
  if (std::ssize(cells) != rows) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("certa_cva_add_texts: rows is {}, but the text has {} lines", rows, cells.size()),
                "Give one line for each row, and an empty line for a blank cell.");
  }
  return cells;
}

Session::Object value_run(Session& session, const CvaRun& run) {
  CvaResults results = cva(session.context(), run);
  session.report = results.report;
  return results;
}

const CvaResults& results_of(const Session& session, std::uint64_t handle) {
  return session.get<CvaResults>(handle, "a CVA result");
}

/// -1 stands for the total.
const SetResults& set_of(const CvaResults& results, std::int64_t set) {
  require_range(set, -1, std::ssize(results.netting_sets) - 1, "set");
  return set < 0 ? results.total : results.netting_sets[set];
}

/// Writes `first`, and then the value and the error of each figure. Returns the end of what it wrote.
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
  return making(context, results, [&](Session& session) {
    return value_run(session, read_cva_run(session.context(), text(run_file, "run_file")));
  });
}

int32_t certa_cva_tables_create(uint64_t context, uint64_t* tables) {
  return making(context, tables, [](Session& /*session*/) { return Session::Object(std::make_shared<CvaTables>()); });
}

int32_t certa_cva_add_numbers(uint64_t context, uint64_t tables, const char* table, const char* column,
                              const double* numbers, int64_t numbers_length) {
  return guarded(context, [&](Session& session) {
    const std::span<const double> given = input_cells(numbers, numbers_length, "numbers");
    add_column(session, tables, table,
               {.name = text(column, "column"), .cells = CvaColumn::Numbers(given.begin(), given.end())});
  });
}

int32_t certa_cva_add_dates(uint64_t context, uint64_t tables, const char* table, const char* column,
                            const int32_t* dates, int64_t dates_length) {
  return guarded(context, [&](Session& session) {
    CvaColumn::Dates cells;
    for (const std::int32_t number : input_cells(dates, dates_length, "dates")) {
      cells.push_back(date_from_yyyymmdd(number, cells.size()));
    }
    add_column(session, tables, table, {.name = text(column, "column"), .cells = std::move(cells)});
  });
}

int32_t certa_cva_add_texts(uint64_t context, uint64_t tables, const char* table, const char* column, int64_t rows,
                            const char* lines) {
  return guarded(context, [&](Session& session) {
    add_column(session, tables, table,
               {.name = text(column, "column"), .cells = split_into_lines(text(lines, "lines"), rows)});
  });
}

int32_t certa_cva_from_tables(uint64_t context, const char* settings, uint64_t tables, uint64_t* results) {
  return making(context, results, [&](Session& session) {
    return value_run(session, parse_cva_run(session.context(), text(settings, "settings"), tables_of(session, tables)));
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
    // The row holds the NPV, and then the value and the standard error of six figures.
    constexpr std::int64_t row_length = 13;
    Buffer(values, values_length, "values").room(DType::float64, {row_length});
    write_row(values, own.npv, {own.cva, own.dva, own.fva, own.fca, own.fba, own.eepe});
  });
}

int32_t certa_cva_exposure(uint64_t context, uint64_t results, int64_t set, double* values, int64_t values_length) {
  return guarded(context, [&](Session& session) {
    const CvaResults& own = results_of(session, results);
    // Each row holds a time, and then the value and the standard error of five figures.
    constexpr std::int64_t row_length = 11;
    Buffer(values, values_length, "values").room(DType::float64, {std::ssize(own.times), row_length});
    for (const Exposure& at : own.exposure(set_of(own, set))) {
      values = write_row(values, at.time, {at.discounted_ee, at.discounted_ene, at.ee, at.effective_ee, at.pfe});
    }
  });
}

int32_t certa_cva_write(uint64_t context, uint64_t results, const char* folder) {
  return guarded(context, [&](Session& session) {
    write_cva_reports(session.context(), results_of(session, results), text(folder, "folder"));
  });
}
