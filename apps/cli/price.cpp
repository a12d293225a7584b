#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "cli/book_reader.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "cpu/thread_pool.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "io/text.hpp"
#include "platform/system.hpp"
#include "platform/terminal.hpp"

namespace certa::cli {
namespace {

/// What is added to a part of the book, before its status.
struct Added {
  std::vector<std::pair<std::string_view, Array>> columns;
  Array status;
  /// For implied volatility.
  Array limit;
  Report report;
};

Added add_prices(Context& context, const OptionBook& book, const PriceOptions& options) {
  Prices prices = price(context, book, options);
  const Greeks<Array>& greeks = prices.greeks;
  Added added{{{"value", prices.value},
               {"error_bound", prices.error_bound},
               {"delta", greeks.delta},
               {"gamma", greeks.gamma},
               {"vega", greeks.vega},
               {"theta", greeks.theta},
               {"rho", greeks.rho},
               {"charm", greeks.charm},
               {"color", greeks.color},
               {"speed", greeks.speed},
               {"vanna", greeks.vanna},
               {"zomma", greeks.zomma}},
              prices.status,
              {},
              std::move(prices.report)};
  added.columns.resize(options.greeks == GreekSet::none ? 2 : added.columns.size());
  return added;
}

Added add_volatilities(Context& context, const OptionBook& book, const PriceOptions& options) {
  ImpliedVolatilities implied = implied_volatility(context, book, book.volatility, options);
  return {{{"implied_volatility", implied.volatility}, {"error_bound", implied.error_bound}},
          implied.status,
          implied.limit,
          std::move(implied.report)};
}

/// A column of the book that has an added column's name is kept under another.
std::string header_row(const std::vector<std::string>& header, const Added& added, bool to_terminal,
                       std::vector<std::string>& warnings) {
  std::vector<std::string_view> added_columns(added.columns.size() + 1, "status");
  std::ranges::transform(added.columns, added_columns.begin(), [](const auto& column) { return column.first; });
  std::set<std::string> taken;
  for (const std::string& title : header) {
    taken.insert(io::keyword(title));
  }
  std::string row;
  for (std::string title : header) {
    if (const std::string original = title;
        std::count(added_columns.begin(), added_columns.end(), io::keyword(title)) > 0) {
      title = io::keyword(title);
      while (taken.contains(title)) {
        title.insert(0, "input_");
      }
      warnings.push_back(fmt::format("the book's own column {} is passed through as {}", io::quoted(original), title));
    }
    io::append_cell(row, to_terminal ? io::printable(title) : title);
  }
  for (const std::string_view title : added_columns) {
    io::append_cell(row, title);
  }
  io::end_row(row);
  return row;
}

std::string status_text(PriceStatus status, double limit) {
  if (status == PriceStatus::undetermined) {
    return "undetermined: a wide range of volatilities gives this quote";
  }
  return status == PriceStatus::below_floor
             ? fmt::format("below_floor: no solution, as the lowest price at any allowed volatility is {:.12g}", limit)
             : fmt::format("above_ceiling: no solution, as the highest price at any volatility is {:.12g}", limit);
}

/// A terminal would obey the control characters in the book's cells, so there they are escaped.
void append_rows(std::string& text, const BookPart& part, const Added& added, std::size_t width, bool to_terminal,
                 std::int64_t begin, std::int64_t end) {
  std::vector<const double*> columns(added.columns.size());
  std::ranges::transform(added.columns, columns.begin(),
                         [](const auto& column) { return static_cast<const double*>(column.second.data()); });
  const auto statuses = added.status.values<PriceStatus>();
  for (std::int64_t row = begin; row < end; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view cell = part.rows->cell(row, column);
      to_terminal ? io::append_cell(text, io::printable(cell)) : io::append_cell(text, cell);
    }
    const PriceStatus status = statuses[row];
    const bool has_values = status == PriceStatus::ok || status == PriceStatus::tolerance_not_met;
    for (const double* column : columns) {
      has_values && !std::isnan(column[row]) ? io::append_cell(text, column[row]) : text.push_back(',');
    }
    if (const auto& problem = part.problems[row]) {
      io::append_cell(
          text, fmt::format("invalid: line {}, {}. {}", part.rows->line(row), problem->message(), problem->remedy()));
    } else if (has_values) {
      io::append_cell(text, name(status));
    } else {
      io::append_cell(text, status_text(status, added.limit.values<double>()[row]));
    }
    io::end_row(text);
  }
}

/// The counts and the report of a whole file, gathered part by part.
struct Totals {
  std::array<std::int64_t, price_status_count> by_status{};
  Report report;

  void add(const Added& added) {
    for (const PriceStatus status : added.status.values<PriceStatus>()) {
      ++by_status[static_cast<int>(status)];
    }
    const Report& part = added.report;
    // A part that was retried or moved has the most to say, and so stands for the file.
    if (report.operation.empty() || part.retries > 0) {
      const Report before = std::exchange(report, part);
      report.retries += before.retries;
      report.residual = before.residual;
      report.warnings = before.warnings;
      report.warnings.insert(report.warnings.end(), part.warnings.begin(), part.warnings.begin() + part.retries);
    }
    if (part.method.size() > report.method.size()) {
      report.method = part.method;
    }
    report.residual = std::max(report.residual, part.residual);
  }

  std::int64_t with(PriceStatus status) const { return by_status[static_cast<int>(status)]; }
  std::int64_t rows() const { return std::reduce(by_status.begin(), by_status.end()); }
};

void summarise(const std::string& path, const BookReader& reader, Totals& totals, Json& result) {
  Report& report = totals.report;
  const std::int64_t invalid = totals.with(PriceStatus::invalid);
  const std::int64_t inaccurate = totals.with(PriceStatus::tolerance_not_met);
  if (invalid > 0) {
    report.warnings.push_back(fmt::format("{} rows were not priced; their status says why", invalid));
  }
  if (inaccurate > 0) {
    report.warnings.push_back(fmt::format("{} rows have an error bound above the tolerance", inaccurate));
  }
  const std::int64_t unsolved = totals.with(PriceStatus::below_floor) + totals.with(PriceStatus::above_ceiling);
  if (unsolved > 0) {
    report.warnings.push_back(
        fmt::format("{} quotes have no implied volatility; their status gives the limit that they break", unsolved));
  }
  const std::int64_t undetermined = totals.with(PriceStatus::undetermined);
  if (undetermined > 0) {
    report.warnings.push_back(fmt::format("{} quotes do not determine a volatility", undetermined));
  }
  if (const std::optional<std::string> skipped = reader.skipped_titles()) {
    report.warnings.push_back(*skipped);
  }
  Json skipped_lines = Json::array();
  for (const io::SkippedLine& line : reader.csv().skipped_lines()) {
    skipped_lines.push_back({{"line", line.number}, {"text", io::printable(line.text)}});
  }
  std::vector<std::string> ignored_columns = reader.ignored_columns();
  std::ranges::transform(ignored_columns, ignored_columns.begin(), io::printable);
  result = to_json(report);
  result.update({{"rows", totals.rows()},
                 {"invalid_rows", invalid},
                 {"inaccurate_rows", inaccurate},
                 {"unsolved_rows", unsolved},
                 {"undetermined_rows", undetermined},
                 {"ignored_columns", ignored_columns},
                 {"skipped_lines", skipped_lines},
                 {"defaults", Json::object()}});

  print_message("{}: priced {} of {} rows in {:.3f} s\n", path, totals.rows() - invalid, totals.rows(), report.seconds);
  if (std::vector<std::string> ignored = reader.ignored_columns(); !ignored.empty()) {
    std::transform(ignored.begin(), ignored.end(), ignored.begin(), io::quoted);
    print_message("ignored columns (passed through): {}\n", fmt::join(ignored, ", "));
  }
  if (!reader.has_dividend()) {
    print_message("defaults: dividend = 0, as there is no such column\n");
    result["defaults"]["dividend"] = 0;
  }
  print_summary(report);
}

void run_price(const Arguments& arguments, Json& result) {
  const base::Stopwatch watch;
  const std::string path = arguments.text("BOOK");
  const bool implied = arguments.has("--implied-volatility");
  if (implied && arguments.has("--greeks")) {
    throw Error(ErrorCode::invalid_argument, "--greeks cannot go with --implied-volatility",
                "Find the volatilities first, and then price the book with them.");
  }
  const PriceOptions options{
      arguments.has("--tolerance") ? std::optional(arguments.real("--tolerance", 0)) : std::nullopt, true,
      arguments.has("--greeks") ? GreekSet::all : GreekSet::none};
  Context context(arguments.context_options());
  const bool keep_going = arguments.has("--keep-going");
  BookReader reader(path, arguments.decimal_mark(), context.threads(), implied,
                    io::split_line(arguments.text("--pass-through"), ','));
  platform::catch_interrupts();
  io::AtomicFile output(arguments.text("--output", "-"));
  const bool to_terminal = platform::is_terminal(arguments.text("--output", "-"));

  std::error_code not_a_file;
  const auto file_size = static_cast<double>(std::filesystem::file_size(path, not_a_file));
  std::vector<std::string> renamings;
  std::vector<std::string> pieces(context.threads());
  Totals totals;
  std::optional<Error> first_problem;
  ProgressBar bar;
  for (bool first = true;; first = false) {
    const BookPart part = reader.next();
    const std::int64_t count = part.rows->size();
    if (count == 0 && !first) {
      break;
    }
    for (std::int64_t row = 0; row < count && !first_problem; ++row) {
      if (const auto& problem = part.problems[row]) {
        first_problem.emplace(problem->code(),
                              fmt::format("{}, line {}, {}", path, part.rows->line(row), problem->message()),
                              problem->remedy());
      }
    }
    if (first_problem && !keep_going) {
      throw Error(first_problem->code(), first_problem->message(),
                  first_problem->remedy() + " With --keep-going the other rows are priced.");
    }
    const Added added = (implied ? add_volatilities : add_prices)(context, part.book, options);
    totals.add(added);
    cpu::parallel_for(context.threads(), context.threads(), [&](std::int64_t piece) {
      std::string text = std::move(pieces[piece]);  // Neighbouring strings share a cache line.
      text.clear();
      append_rows(text, part, added, reader.csv().header().size(), to_terminal, count * piece / context.threads(),
                  count * (piece + 1) / context.threads());
      pieces[piece] = std::move(text);
    });
    output.write(first ? header_row(reader.csv().header(), added, to_terminal, renamings) : "");
    for (const std::string& piece : pieces) {
      output.write(piece);
    }
    bar.show(not_a_file ? 0 : static_cast<double>(reader.csv().bytes_read()) / file_size);
  }
  output.commit();
  bar.clear();
  totals.report.seconds = watch.seconds();
  totals.report.warnings.insert(totals.report.warnings.end(), renamings.begin(), renamings.end());
  summarise(path, reader, totals, result);
  if (keep_going && totals.with(PriceStatus::invalid) == totals.rows()) {
    throw first_problem ? Error(ErrorCode::invalid_input, "no row was priced; the first is " + first_problem->message(),
                                first_problem->remedy() + " Each row's status says what is wrong with it.")
                        : Error(ErrorCode::invalid_input, fmt::format("no row was priced, as {} has none", path),
                                "Add rows below the header.");
  }
}

}  // namespace

Command price_command() {
  return {
      "price",
      "Price a CSV book of options, each with an error bound",
      "certa price examples/asians.csv -o prices.csv",
      {{"BOOK", "FILE",
        "Columns: contract, type, spot, strike, expiry, rate, dividend, volatility, and those of docs/pricing.md. - is "
        "standard input"},
       {"-o,--output", "FILE", "The book with value, error_bound and status added (default: standard output)"},
       {"--tolerance", "FRACTION",
        "Largest acceptable error bound, as a fraction of spot (default: 1e-8, and 1e-6 for Americans)"},
       {"--greeks", "",
        "Add delta, gamma, vega, theta and rho, and for closed forms charm, color, speed, vanna and zomma"},
       {"--implied-volatility", "", "Read prices from the column quote, and add implied_volatility in place of value"},
       {"--keep-going", "",
        "Price the good rows, and say in each bad row's status what is wrong. It fails if none is good"},
       {"--pass-through", "NAMES",
        "Columns, separated by commas, that are not inputs although their names resemble one"},
       decimal_parameter()},
      run_price};
}

}  // namespace certa::cli
