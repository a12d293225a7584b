// Validates a book, hands it to a back end, and judges what comes back.
#include <fmt/format.h>

#include <array>

#include "certa/error.hpp"
#include "pricing/backends.hpp"
#include "runtime/checked_run.hpp"

namespace certa {
namespace {

using pricing::Batch;
using pricing::Request;
using pricing::Tally;
namespace field = pricing::field;

struct Outputs {
  Array value, error_bound, limit;
  Greeks<Array> greeks;
  Array status;
  Report report;
};

/// Calls `visit(field, array)` on every column but the optional ones that are empty.
template <class Book>
void for_each_column(Book& book, const std::function<void(int, decltype((book.spot)))>& visit) {
  visit(field::contract, book.contract);
  visit(field::type, book.type);
  pricing::for_each_field(book, [&](int input, auto& array) {
    if (input < field::first_optional || array.size() > 0) {
      visit(input, array);
    }
  });
}

std::int64_t count_rows(const OptionBook& book, bool implied) {
  std::string_view longest;
  std::int64_t rows = 1;
  for_each_column(book, [&](int input, const Array& array) {
    const std::string_view column = pricing::field_name(input, implied);
    if (const DType wanted = input < 0 ? DType::uint8 : DType::float64; array.size() > 0 && array.dtype() != wanted) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("price: the column {} holds {}", column, name(array.dtype())),
                  fmt::format("Pass it as {}.", name(wanted)));
    }
    if (array.shape().size() > 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("price: the column {} has shape {}", column, to_string(array.shape())),
                  "Pass it with one dimension.");
    }
    if (array.size() != 1 && !longest.empty() && array.size() != rows) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("price: the column {} has {} rows, but {} has {}", longest, rows, column, array.size()),
                  "Give every column the same length, or a single element.");
    }
    if (array.size() != 1) {
      longest = column;
      rows = array.size();
    }
  });
  return rows;
}

OptionBook moved(Context& context, OptionBook book, bool to_device) {
  for_each_column(book,
                  [&](int, Array& array) { array = to_device ? array.to_device(context) : array.to_host(context); });
  return book;
}

template <class T>
pricing::Column<T> column_of(const Array& array) {
  return {array.size() == 0 ? nullptr : static_cast<const T*>(array.data()), array.size() == 1 ? 0 : 1};
}

Batch batch_of(const OptionBook& book, const Outputs& outputs, const Request& request) {
  Batch batch{column_of<std::uint8_t>(book.contract),
              column_of<std::uint8_t>(book.type),
              {},
              {},
              static_cast<PriceStatus*>(outputs.status.data()),
              outputs.status.size(),
              request,
              false};
  pricing::for_each_field(book, [&](int input, const Array& array) {
    batch.inputs[input] = column_of<double>(array);
    batch.has_optional_columns = batch.has_optional_columns || (input >= field::first_optional && array.size() > 0);
  });
  pricing::for_each_output(outputs, [&](int index, const Array& array) {
    batch.outputs[index] = array.size() == 0 ? nullptr : static_cast<double*>(array.data());
  });
  return batch;
}

void throw_first_fault(const Batch& batch) {
  for (std::int64_t i = 0; i < batch.rows; ++i) {
    const Option option = batch.option(i);
    if (const auto fault =
            find_fault(option, batch.request.implied ? std::optional(option.volatility) : std::nullopt)) {
      throw Error(
          ErrorCode::invalid_input,
          fmt::format("price: row {} (from 0), column {}: {} {}", i, fault->column, fault->value, fault->problem),
          fault->remedy);
    }
  }
  throw Error(ErrorCode::check_failed, "price: the device refused a row that is valid", "Run `certa doctor`.");
}

runtime::AttemptReport judge(const Tally& tally, std::int64_t rows, Device device, Check check) {
  constexpr std::array<std::string_view, pricing::families> methods{"",
                                                                    "",
                                                                    "",
                                                                    "Laplace inversion beyond the table",
                                                                    "recursion over fixings",
                                                                    "exercise boundaries",
                                                                    "Fourier inversion"};
  runtime::AttemptReport verdict{
      "closed forms, and a table for Asians",
      device.is_cuda() ? "no-arbitrage limits, and a sample recomputed on the CPU" : "no-arbitrage limits"};
  for (std::size_t family = pricing::continuous_family; family < methods.size(); ++family) {
    verdict.method += tally.left[family] > 0 ? fmt::format("; {}", methods[family]) : "";
  }
  if (const std::uint64_t count = tally.with(PriceStatus::tolerance_not_met); count > 0) {
    verdict.warnings.push_back(fmt::format("{} of {} rows have an error bound above the tolerance", count, rows));
  }
  if (const std::uint64_t count = tally.with(PriceStatus::below_floor) + tally.with(PriceStatus::above_ceiling);
      count > 0) {
    verdict.warnings.push_back(fmt::format("{} of {} quotes have no implied volatility", count, rows));
  }
  if (const std::uint64_t count = tally.with(PriceStatus::undetermined); count > 0) {
    verdict.warnings.push_back(fmt::format("{} of {} quotes do not determine a volatility", count, rows));
  }
  verdict.residual = tally.worst;
  verdict.bound = 1;
  // Counting the rows costs nothing, so it is never off.
  if (static_cast<std::int64_t>(tally.finished) != rows) {
    verdict.check = fmt::format("every row is priced: {} of {} were", tally.finished, rows);
    verdict.residual = HUGE_VAL;
  } else if (check == Check::off && std::isfinite(tally.worst)) {
    verdict = {verdict.method, "", Outcome::off, 0, 0, verdict.warnings};
  }
  return verdict;
}

Outputs run_book(Context& context, const OptionBook& book, const PriceOptions& options, bool implied) {
  if (options.tolerance && !pricing::within(*options.tolerance, 1e-15, 1)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("price: the tolerance is {}", *options.tolerance),
                "Give it as a fraction of spot, from 1e-15 to 1. The default is 1e-8, and 1e-6 for Americans.");
  }
  const Request request{options.tolerance.value_or(0), implied ? GreekSet::none : options.greeks, implied};
  const std::int64_t rows = count_rows(book, implied);
  bool resident = false;
  for_each_column(book, [&](int, const Array& array) { resident = resident || array.device().is_cuda(); });
  const OptionBook placed = moved(context, book, resident);
  const auto result = [&](DType dtype) {
    return resident ? Array::empty(context, dtype, {rows}) : Array::empty(dtype, {rows});
  };
  Outputs outputs;
  outputs.status = result(DType::uint8);
  pricing::for_each_output(outputs, [&](int index, Array& array) {
    if (&array == &outputs.limit ? implied : index < 3 + 5 * static_cast<int>(request.greeks)) {
      array = result(DType::float64);
    }
  });
  const Batch batch = batch_of(placed, outputs, request);

  runtime::Executor& executor = context.executor();
  outputs.report =
      runtime::run_checked(executor, implied ? "implied_volatility" : "price",
                           resident ? runtime::Inputs::on_device : runtime::Inputs::on_host, [&](Device device) {
                             const Tally tally = device.is_cuda() ? pricing::price_on_gpu(executor, batch, resident)
                                                                  : pricing::price_on_cpu(executor, batch);
                             if (tally.with(PriceStatus::invalid) > 0 && !options.keep_going) {
                               const OptionBook on_host = moved(context, placed, false);
                               throw_first_fault(batch_of(on_host, outputs, request));
                             }
                             return judge(tally, rows, device, executor.options().check);
                           });
  return outputs;
}

pricing::Solution only_row(const Outputs& outputs) {
  std::array<double, pricing::output_count> values{};
  pricing::for_each_output(outputs, [&](int index, const Array& array) {
    values[index] = array.size() == 0 ? 0 : array.values<double>()[0];
  });
  pricing::Solution solution{};
  pricing::for_each_output(solution, [&](int index, double& value) { value = values[index]; });
  solution.status = outputs.status.values<PriceStatus>()[0];
  return solution;
}

}  // namespace

Prices price(Context& context, const OptionBook& book, const PriceOptions& options) {
  Outputs outputs = run_book(context, book, options, false);
  return {outputs.value, outputs.error_bound, outputs.status, std::move(outputs.report), std::move(outputs.greeks)};
}

Price price(Context& context, const Option& option, const PriceOptions& options) {
  Outputs outputs = run_book(context, book_of({&option, 1}), options, false);
  const pricing::Solution row = only_row(outputs);
  return {row.value, row.error_bound, row.status, std::move(outputs.report), row.greeks};
}

ImpliedVolatilities implied_volatility(Context& context, const OptionBook& book, const Array& quotes,
                                       const PriceOptions& options) {
  OptionBook quoted = book;
  quoted.volatility = quotes;
  Outputs outputs = run_book(context, quoted, options, true);
  return {outputs.value, outputs.error_bound, outputs.limit, outputs.status, std::move(outputs.report)};
}

ImpliedVolatility implied_volatility(Context& context, const Option& option, double quote,
                                     const PriceOptions& options) {
  Option quoted = option;
  quoted.volatility = quote;
  Outputs outputs = run_book(context, book_of({&quoted, 1}), options, true);
  const pricing::Solution row = only_row(outputs);
  return {row.value, row.error_bound, row.limit, row.status, std::move(outputs.report)};
}

}  // namespace certa
