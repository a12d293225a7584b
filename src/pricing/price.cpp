// The front of `price` and `implied_volatility`. It checks a book's columns, allocates the results, hands both to a
// back end, and reports what became of the rows. The back end validates each row's values as it prices that row.
#include <fmt/format.h>

#include <array>

#include "certa/error.hpp"
#include "pricing/backend.hpp"
#include "pricing/names.hpp"

namespace certa::pricing {
namespace {

/// A finer tolerance would be lost in the rounding of the spot.
constexpr double min_tolerance = 1e-15;

/// The results of `price` or of `implied_volatility`, by column. The arrays that were not asked for are empty.
struct BookResults {
  Array value, error_bound, limit;
  Greeks<Array> greeks;
  Array status;
  Report report;
};

/// Calls `visit(field, array)` for every column but the optional ones that the book leaves out.
template <class Book, class Visit>
void for_each_given_column(Book& book, const Visit& visit) {
  const std::function<void(Field, decltype((book.spot)))> visit_if_given = [&](Field field, auto& array) {
    if (!is_optional(field) || array.size() > 0) {
      visit(field, array);
    }
  };
  for_each_field(book, visit_if_given);
}

Request request_of(const PriceOptions& options, bool implied) {
  if (options.tolerance && !within(*options.tolerance, min_tolerance, 1)) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{}: the tolerance is {}, which is out of range", operation_name(implied), *options.tolerance),
        "Give it as a fraction of spot, from 1e-15 to 1. The default is 1e-8, and 1e-6 for Americans.");
  }
  return {.tolerance = options.tolerance.value_or(0),
          .greeks = implied ? GreekSet::none : options.greeks,
          .implied = implied};
}

/// Throws unless every column has the right type, and either one element or the same length as the others.
std::int64_t count_rows(const OptionBook& book, bool implied) {
  const std::string_view operation = operation_name(implied);
  std::int64_t rows = 1;
  const char* column_that_set_rows = nullptr;
  for_each_given_column(book, [&](Field field, const Array& array) {
    const FieldSpec spec = spec_of(field, implied);
    const DType wanted = spec.quantity == Quantity::keyword ? DType::uint8 : DType::float64;
    if (array.size() > 0 && array.dtype() != wanted) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{}: the column {} holds {}", operation, spec.name, name(array.dtype())),
                  fmt::format("Pass it as {}.", name(wanted)));
    }
    if (array.shape().size() > 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("{}: the column {} has shape {}", operation, spec.name, to_string(array.shape())),
                  "Pass it with one dimension.");
    }
    if (array.size() == 1) {
      return;
    }
    if (column_that_set_rows != nullptr && array.size() != rows) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("{}: the column {} has {} rows, but {} has {}", operation, column_that_set_rows, rows,
                              spec.name, array.size()),
                  "Give every column the same length, or a single element.");
    }
    column_that_set_rows = spec.name;
    rows = array.size();
  });
  return rows;
}

/// A resident column is one in a GPU's memory. One is enough to move the whole book there, and to keep the results
/// there.
bool has_resident_column(const Context& context, const OptionBook& book) {
  bool found = false;
  for_each_given_column(book,
                        [&](Field, const Array& array) { found = found || runtime::is_resident(context, array); });
  return found;
}

OptionBook book_placed_on(Context& context, Device device, OptionBook book) {
  for_each_given_column(book, [&](Field, Array& array) { array = runtime::placed_on(context, device, array); });
  return book;
}

BookResults allocate_results(Context& context, std::int64_t rows, const Request& request, bool resident) {
  const runtime::Queue queue(context.executor(), resident ? context.device() : Device::cpu(),
                             operation_name(request.implied));
  const auto new_column = [&](DType dtype) { return queue.array(dtype, {rows}); };
  BookResults results;
  results.status = new_column(DType::uint8);
  results.value = new_column(DType::float64);
  results.error_bound = new_column(DType::float64);
  if (request.implied) {
    results.limit = new_column(DType::float64);
  }
  for_each_greek(results.greeks, [&](int index, Array& greek) {
    if (index < greek_count(request.greeks)) {
      greek = new_column(DType::float64);
    }
  });
  return results;
}

void seal_results(const runtime::Queue& queue, BookResults& results) {
  runtime::ChecksumPass pass(queue);
  const auto seal = [&](int /*output*/, Array& column) {
    if (column.size() > 0) {
      column.set_seal(std::make_shared<runtime::Seal>(queue, column.address(), column.bytes()));
      pass.renew(*column.seal());
    }
  };
  seal(0, results.status);
  for_each_output(results, seal);
  pass.run();
}

template <class T>
Column<T> column_of(const Array& array) {
  return {.data = array.size() == 0 ? nullptr : runtime::elements<const T>(array), .stride = array.size() == 1 ? 0 : 1};
}

Batch batch_of(const OptionBook& book, const BookResults& results, const Request& request) {
  Batch batch{.contract = column_of<std::uint8_t>(book.contract),
              .type = column_of<std::uint8_t>(book.type),
              .numbers = {},
              .outputs = {},
              .status = runtime::elements<PriceStatus>(results.status),
              .rows = results.status.size(),
              .request = request,
              .has_exotic_columns = false};
  for_each_number(book, [&](Field field, const Array& array) {
    batch.column(field) = column_of<double>(array);
    batch.has_exotic_columns |= is_exotic(field) && batch.has(field);
  });
  for_each_output(results, [&](int output, const Array& array) {
    batch.outputs[output] = array.size() == 0 ? nullptr : runtime::elements<double>(array);
  });
  return batch;
}

/// A back end only counts the invalid rows, so the first of them is found again here. The inputs must be on the host.
[[noreturn]] void throw_first_fault(const runtime::Queue& queue, const Batch& batch) {
  constexpr std::int64_t rows_between_polls = 4096;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    if (row % rows_between_polls == 0) {
      queue.throw_if_cancelled();
    }
    const Option option = batch.option(row);
    const std::optional<double> quote = batch.request.implied ? std::optional(option.volatility) : std::nullopt;
    if (const std::optional<OptionFault> fault = find_fault(option, quote)) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{}: row {} (from 0), column {}: {} {}", queue.operation(), row, fault->column,
                              fault->value, fault->problem),
                  fault->remedy);
    }
  }
  throw base::failed_check(queue.operation(), queue.device(), "a valid row was marked as invalid");
}

std::string methods_used(const BatchSummary& summary) {
  constexpr std::array<std::pair<Family, std::string_view>, 4> numerical_methods{{
      {Family::continuous_asian, "Laplace inversion beyond the table"},
      {Family::discrete_asian, "recursion over fixings"},
      {Family::american, "exercise boundaries"},
      {Family::heston, "Fourier inversion"},
  }};
  std::string text = "closed forms, and a table for Asians";
  for (const auto& [family, method] : numerical_methods) {
    if (summary.deferred_rows[index_of(family)] > 0) {
      text += fmt::format("; {}", method);
    }
  }
  return text;
}

std::vector<std::string> warnings_of(std::string_view operation, const BatchSummary& summary, std::int64_t rows) {
  std::vector<std::string> warnings;
  const auto warn_of = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) {
      warnings.push_back(fmt::format("{}: {} of {} {}", operation, count, rows, what));
    }
  };
  warn_of(
      summary.rows_with(PriceStatus::tolerance_not_met),
      "rows have an error bound above the tolerance. Their status is tolerance_not_met, and their bounds still hold");
  warn_of(summary.rows_with(PriceStatus::below_floor) + summary.rows_with(PriceStatus::above_ceiling),
          "quotes have no implied volatility, because they are outside the prices that any volatility gives. Their "
          "status is below_floor or above_ceiling");
  warn_of(
      summary.rows_with(PriceStatus::undetermined),
      "quotes do not determine a volatility, because a wide range gives the same price. Their status is undetermined");
  return warnings;
}

runtime::AttemptReport report_of(const runtime::Queue& queue, const Backend& backend, const Batch& batch,
                                 const BatchSummary& summary) {
  runtime::AttemptReport report{.method = methods_used(summary),
                                .check = std::string(backend.check_name),
                                .bound = 1,
                                .warnings = warnings_of(queue.operation(), summary, batch.rows)};
  report.add(summary.check);
  // A row that was missed, or a result that is not finite, costs nothing to find. So it fails even with checks off.
  if (!summary.covers(batch)) {
    report.check = fmt::format("every row is priced: {} of {} were", summary.finished_rows, batch.rows);
    report.residual = HUGE_VAL;
  } else if (!queue.checks() && std::isfinite(report.residual)) {
    report.check.clear();
    report.outcome = Outcome::off;
    report.residual = 0;
    report.bound = 0;
  }
  return report;
}

/// If `implied`, the book's `volatility` holds the quotes.
BookResults solve_book(Context& context, const OptionBook& book, const PriceOptions& options, bool implied) {
  const Request request = request_of(options, implied);
  const std::int64_t rows = count_rows(book, implied);
  const bool resident = has_resident_column(context, book);
  const runtime::Inputs location = resident ? runtime::Inputs::on_device : runtime::Inputs::on_host;
  const OptionBook placed = book_placed_on(context, resident ? context.device() : Device::cpu(), book);
  BookResults results = allocate_results(context, rows, request, resident);
  Batch batch = batch_of(placed, results, request);

  const std::string_view operation = operation_name(implied);
  results.report = runtime::run_checked(context.executor(), operation, location, [&](Device device) {
    const runtime::Queue queue(context.executor(), device, operation);
    const Backend& backend = *queue.select(&cpu_backend, &cuda_backend);
    batch.request.checks = queue.checks();
    batch.balance = queue.checks() ? queue.read_balance() : math::SharedSum{};
    const BatchSummary summary = backend.solve(queue, batch, location);
    const runtime::Queue at_book(context.executor(), resident ? device : Device::cpu(), operation);
    runtime::ChecksumPass pass(at_book);
    for_each_given_column(placed, [&](Field, const Array& column) { pass.verify(column); });
    pass.run();
    if (resident) {
      seal_results(at_book, results);
    }
    runtime::require_intact_reads(context.executor(), operation);
    if (summary.rows_with(PriceStatus::invalid) > 0 && summary.covers(batch) && !options.keep_going) {
      const OptionBook on_host = book_placed_on(context, Device::cpu(), placed);
      throw_first_fault(queue, batch_of(on_host, results, request));
    }
    return report_of(queue, backend, batch, summary);
  });
  return results;
}

/// The solution of a book of one row on the host.
Solution only_row(const BookResults& results) {
  std::array<double, output_count> numbers{};
  for_each_output(results, [&](int output, const Array& array) {
    numbers[output] = array.size() == 0 ? 0 : array.values<double>()[0];
  });
  Solution solution{.status = results.status.values<PriceStatus>()[0]};
  for_each_output(solution, [&](int output, double& value) { value = numbers[output]; });
  return solution;
}

}  // namespace
}  // namespace certa::pricing

namespace certa {

Prices price(Context& context, const OptionBook& book, const PriceOptions& options) {
  pricing::BookResults results = pricing::solve_book(context, book, options, /*implied=*/false);
  return {.value = results.value,
          .error_bound = results.error_bound,
          .status = results.status,
          .report = std::move(results.report),
          .greeks = std::move(results.greeks)};
}

Price price(Context& context, const Option& option, const PriceOptions& options) {
  pricing::BookResults results = pricing::solve_book(context, book_of({&option, 1}), options, /*implied=*/false);
  const pricing::Solution row = pricing::only_row(results);
  return {.value = row.value,
          .error_bound = row.error_bound,
          .status = row.status,
          .report = std::move(results.report),
          .greeks = row.greeks};
}

ImpliedVolatilities implied_volatility(Context& context, const OptionBook& book, const Array& quotes,
                                       const PriceOptions& options) {
  OptionBook quoted = book;
  quoted.volatility = quotes;
  pricing::BookResults results = pricing::solve_book(context, quoted, options, /*implied=*/true);
  return {.volatility = results.value,
          .error_bound = results.error_bound,
          .limit = results.limit,
          .status = results.status,
          .report = std::move(results.report)};
}

ImpliedVolatility implied_volatility(Context& context, const Option& option, double quote,
                                     const PriceOptions& options) {
  Option quoted = option;
  quoted.volatility = quote;
  pricing::BookResults results = pricing::solve_book(context, book_of({&quoted, 1}), options, /*implied=*/true);
  const pricing::Solution row = pricing::only_row(results);
  return {.volatility = row.value,
          .error_bound = row.error_bound,
          .limit = row.limit,
          .status = row.status,
          .report = std::move(results.report)};
}

}  // namespace certa
