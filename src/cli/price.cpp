#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "cli/book_reader.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "core/parallel.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "io/text.hpp"
#include "platform/system.hpp"

namespace certa::cli {
namespace {

constexpr std::array<std::string_view, 3> added_columns{"value", "error_bound", "status"};

/// A column of the book that has an added column's name is kept under another.
std::string header_row(const std::vector<std::string>& header, std::vector<std::string>& warnings) {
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
    io::append_cell(row, title);
  }
  for (const std::string_view title : added_columns) {
    io::append_cell(row, title);
  }
  io::end_row(row);
  return row;
}

void append_rows(std::string& text, const BookPart& part, const Prices& prices, std::size_t width, std::int64_t begin,
                 std::int64_t end) {
  const auto values = prices.value.values<double>();
  const auto bounds = prices.error_bound.values<double>();
  const auto statuses = prices.status.values<PriceStatus>();
  for (std::int64_t row = begin; row < end; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      io::append_cell(text, part.rows->cell(row, column));
    }
    if (const auto& problem = part.problems[row]) {
      text += ",,";
      io::append_cell(
          text, fmt::format("invalid: line {}, {}. {}", part.rows->line(row), problem->message(), problem->remedy()));
    } else {
      io::append_cell(text, values[row]);
      io::append_cell(text, bounds[row]);
      io::append_cell(text, name(statuses[row]));
    }
    io::end_row(text);
  }
}

/// The counts and the report of a whole file, gathered part by part.
struct Totals {
  std::array<std::int64_t, 3> by_status{};
  Report report;

  void add(const Prices& prices) {
    for (const PriceStatus status : prices.status.values<PriceStatus>()) {
      ++by_status[static_cast<int>(status)];
    }
    const Report& part = prices.report;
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
  std::int64_t rows() const { return by_status[0] + by_status[1] + by_status[2]; }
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
  result = to_json(report);
  result.update({{"rows", totals.rows()},
                 {"invalid_rows", invalid},
                 {"inaccurate_rows", inaccurate},
                 {"ignored_columns", reader.ignored_columns()},
                 {"defaults", Json::object()}});

  fmt::print(stderr, "{}: priced {} of {} rows in {:.3f} s\n", path, totals.rows() - invalid, totals.rows(),
             report.seconds);
  if (const std::int64_t line = reader.csv().header_line(); line > 1) {
    fmt::print(stderr, "header: line {}; the lines above it were skipped\n", line);
  }
  if (std::vector<std::string> ignored = reader.ignored_columns(); !ignored.empty()) {
    std::transform(ignored.begin(), ignored.end(), ignored.begin(), io::quoted);
    fmt::print(stderr, "ignored columns (passed through): {}\n", fmt::join(ignored, ", "));
  }
  if (!reader.has_dividend()) {
    fmt::print(stderr, "defaults: dividend = 0, as there is no such column\n");
    result["defaults"]["dividend"] = 0;
  }
  print_summary(report);
}

void run_price(const Arguments& arguments, Json& result) {
  const core::Stopwatch watch;
  const std::string path = arguments.text("BOOK");
  const PriceOptions options{.tolerance = arguments.real("--tolerance", PriceOptions().tolerance), .keep_going = true};
  Context context(arguments.context_options());
  BookReader reader(path, arguments.decimal_mark(), context.threads());
  platform::catch_interrupts();
  io::AtomicFile output(arguments.text("--output", "-"));

  std::error_code not_a_file;
  const auto file_size = static_cast<double>(std::filesystem::file_size(path, not_a_file));
  std::vector<std::string> renamings;
  std::string header = header_row(reader.csv().header(), renamings);
  std::vector<std::string> pieces(context.threads());
  Totals totals;
  ProgressBar bar;
  for (bool first = true;; first = false) {
    const BookPart part = reader.next();
    const std::int64_t count = part.rows->size();
    if (count == 0 && !first) {
      break;
    }
    for (std::int64_t row = 0; row < count && !arguments.has("--keep-going"); ++row) {
      if (const auto& problem = part.problems[row]) {
        throw Error(problem->code(), fmt::format("{}, line {}, {}", path, part.rows->line(row), problem->message()),
                    problem->remedy() + " With --keep-going the other rows are priced.");
      }
    }
    const Prices prices = price(context, part.book, options);
    totals.add(prices);
    core::parallel_for(context.threads(), context.threads(), [&](std::int64_t piece) {
      std::string text = std::move(pieces[piece]);  // Neighbouring strings share a cache line.
      text.clear();
      append_rows(text, part, prices, reader.csv().header().size(), count * piece / context.threads(),
                  count * (piece + 1) / context.threads());
      pieces[piece] = std::move(text);
    });
    output.write(std::exchange(header, {}));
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
}

}  // namespace

Command price_command() {
  return {"price",
          "Price a CSV book of European and Asian options, each with an error bound",
          "certa price examples/asians.csv -o prices.csv",
          {{"BOOK", "FILE",
            "Columns: contract, type, spot, strike, expiry, rate, dividend, volatility. - is standard input"},
           {"-o,--output", "FILE", "The book with value, error_bound and status added (default: standard output)"},
           {"--tolerance", "FRACTION", "Largest acceptable error bound, as a fraction of spot (default: 1e-8)"},
           {"--keep-going", "", "Price the good rows, and say in each bad row's status what is wrong"},
           decimal_parameter()},
          run_price};
}

}  // namespace certa::cli
