// Validates a book, hands it to a back end, and judges what comes back.
#include <fmt/core.h>

#include <array>

#include "certa/error.hpp"
#include "certa/pricing.hpp"
#include "core/checked_run.hpp"
#include "pricing/backends.hpp"

namespace certa {
namespace {

using pricing::Batch;
using pricing::Tally;

struct BookColumn {
  std::string_view name;
  Array OptionBook::* array;
  DType dtype;
};

constexpr std::array<BookColumn, 8> book_columns{{
    {"contract", &OptionBook::contract, DType::uint8},
    {"type", &OptionBook::type, DType::uint8},
    {"spot", &OptionBook::spot, DType::float64},
    {"strike", &OptionBook::strike, DType::float64},
    {"expiry", &OptionBook::expiry, DType::float64},
    {"rate", &OptionBook::rate, DType::float64},
    {"dividend", &OptionBook::dividend, DType::float64},
    {"volatility", &OptionBook::volatility, DType::float64},
}};

std::int64_t count_rows(const OptionBook& book) {
  const BookColumn* longest = nullptr;
  for (const BookColumn& column : book_columns) {
    const Array& array = book.*column.array;
    if (array.size() > 0 && array.dtype() != column.dtype) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("price: the column {} holds {}", column.name, name(array.dtype())),
                  fmt::format("Pass it as {}.", name(column.dtype)));
    }
    if (array.shape().size() > 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("price: the column {} has shape {}", column.name, to_string(array.shape())),
                  "Pass it with one dimension.");
    }
    if (array.size() == 1) {
      continue;
    }
    if (longest != nullptr && array.size() != (book.*longest->array).size()) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("price: the column {} has {} rows, but {} has {}", longest->name,
                              (book.*longest->array).size(), column.name, array.size()),
                  "Give every column the same length, or a single element.");
    }
    longest = &column;
  }
  return longest == nullptr ? 1 : (book.*longest->array).size();
}

OptionBook moved(Context& context, OptionBook book, bool to_device) {
  for (const BookColumn& column : book_columns) {
    Array& array = book.*column.array;
    array = to_device ? array.to_device(context) : array.to_host(context);
  }
  return book;
}

template <class T>
pricing::Column<T> column_of(const Array& array) {
  return {static_cast<const T*>(array.data()), array.size() == 1 ? 0 : 1};
}

Batch batch_of(const OptionBook& book, const Prices& prices, double tolerance) {
  return {column_of<std::uint8_t>(book.contract),
          column_of<std::uint8_t>(book.type),
          column_of<double>(book.spot),
          column_of<double>(book.strike),
          column_of<double>(book.expiry),
          column_of<double>(book.rate),
          column_of<double>(book.dividend),
          column_of<double>(book.volatility),
          static_cast<double*>(prices.value.data()),
          static_cast<double*>(prices.error_bound.data()),
          static_cast<pricing::Fate*>(prices.status.data()),
          prices.value.size(),
          tolerance};
}

void throw_first_fault(const Batch& batch) {
  for (std::int64_t i = 0; i < batch.rows; ++i) {
    const pricing::Row<double> row = batch.row(i);
    if (const auto fault = find_fault({static_cast<Contract>(row.asian), static_cast<OptionType>(row.put), row.spot,
                                       row.strike, row.expiry, row.rate, row.dividend, row.volatility})) {
      throw Error(
          ErrorCode::invalid_input,
          fmt::format("price: row {} (from 0), column {}: {} {}", i, fault->column, fault->value, fault->problem),
          fault->remedy);
    }
  }
  throw Error(ErrorCode::check_failed, "price: the device refused a row that is valid", "Run `certa doctor`.");
}

core::Verdict judge(const Tally& tally, std::int64_t rows, Device device, Check check) {
  core::Verdict verdict{
      "closed form, and a table for Asians",
      device.is_cuda() ? "no-arbitrage limits, and a sample recomputed on the CPU" : "no-arbitrage limits"};
  if (tally.generalised > 0) {
    verdict.method += ", with Laplace inversion beyond it";
  }
  if (tally.inaccurate > 0) {
    verdict.warnings.push_back(
        fmt::format("{} of {} rows have an error bound above the tolerance", tally.inaccurate, rows));
  }
  verdict.residual = tally.worst;
  verdict.bound = 1;
  // Counting the rows costs nothing, so it is never off.
  if (static_cast<std::int64_t>(tally.visited) != rows || tally.finished != tally.generalised) {
    verdict.check =
        fmt::format("every row is priced: {} of {} were", tally.visited - tally.generalised + tally.finished, rows);
    verdict.residual = HUGE_VAL;
  } else if (check == Check::off && std::isfinite(tally.worst)) {
    verdict = {verdict.method, "", Outcome::off, 0, 0, verdict.warnings};
  }
  return verdict;
}

}  // namespace

Prices price(Context& context, const OptionBook& book, const PriceOptions& options) {
  if (!pricing::within(options.tolerance, 1e-15, 1)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("price: the tolerance is {}", options.tolerance),
                "Give it as a fraction of spot, from 1e-15 to 1. The default is 1e-8.");
  }
  const std::int64_t rows = count_rows(book);
  const bool resident = std::any_of(book_columns.begin(), book_columns.end(),
                                    [&](const BookColumn& column) { return (book.*column.array).device().is_cuda(); });
  const OptionBook placed = moved(context, book, resident);
  const auto result = [&](DType dtype) {
    return resident ? Array::empty(context, dtype, {rows}) : Array::empty(dtype, {rows});
  };
  Prices prices{result(DType::float64), result(DType::float64), result(DType::uint8), {}};
  const Batch batch = batch_of(placed, prices, options.tolerance);

  core::Executor& executor = context.executor();
  prices.report = core::run_checked(
      executor, "price", resident ? core::Inputs::on_device : core::Inputs::on_host, [&](Device device) {
        const Tally tally = device.is_cuda() ? pricing::price_on_gpu(executor, batch, resident)
                                             : pricing::price_on_cpu(executor, batch);
        if (tally.invalid > 0 && !options.keep_going) {
          const OptionBook on_host = moved(context, placed, false);
          throw_first_fault(batch_of(on_host, prices, options.tolerance));
        }
        return judge(tally, rows, device, executor.options().check);
      });
  return prices;
}

Price price(Context& context, const Option& option, const PriceOptions& options) {
  Prices prices =
      price(context,
            OptionBook{Array::scalar(option.contract), Array::scalar(option.type), Array::scalar(option.spot),
                       Array::scalar(option.strike), Array::scalar(option.expiry), Array::scalar(option.rate),
                       Array::scalar(option.dividend), Array::scalar(option.volatility)},
            options);
  return {prices.value.values<double>()[0], prices.error_bound.values<double>()[0],
          prices.status.values<PriceStatus>()[0], std::move(prices.report)};
}

}  // namespace certa
