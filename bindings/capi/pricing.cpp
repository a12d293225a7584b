// certa_price and certa_implied_volatility. Their books and results are row-major tables of doubles.
#include "certa/pricing.hpp"

#include <fmt/core.h>

#include <cmath>
#include <sstream>

#include "capi/session.hpp"
#include "certa/certa.h"
#include "io/text/text.hpp"
#include "pricing/names.hpp"
#include "pricing/schema.hpp"

using namespace certa;
using namespace certa::capi;

namespace {

/// Converts a column of the constants of certa.h to the library's one-byte codes. Any other number becomes a code that
/// the library refuses, with its row.
Array codes_of(const Enumeration& enumeration, const double* first, std::int64_t rows, std::int64_t stride) {
  constexpr std::uint8_t unknown_code = 255;
  Array codes = Array::empty(DType::uint8, {rows});
  const std::span<std::uint8_t> cells = codes.values<std::uint8_t>();
  for (std::int64_t row = 0; row < rows; ++row) {
    const double constant = first[row * stride];
    const bool is_known =
        constant >= enumeration.first && constant <= enumeration.last && constant == std::floor(constant);
    cells[row] = is_known ? static_cast<std::uint8_t>(constant - enumeration.first) : unknown_code;
  }
  return codes;
}

std::vector<std::string> split_column_names(const std::string& columns) {
  std::vector<std::string> names;
  std::istringstream list(columns);
  for (std::string name; std::getline(list, name, ',');) {
    names.push_back(io::keyword(name));
  }
  return names;
}

void require_each_column_once(const std::vector<std::string>& names, bool implied) {
  for (const std::string_view name : option_columns(implied)) {
    const std::int64_t count = std::ranges::count(names, name);
    if (count > 1 || (count == 0 && is_required_column(name))) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{}: the column {} is named {} times", pricing::operation_name(implied), name, count),
                  "Name it once in the argument `columns`.");
    }
  }
}

/// The book's numbers are views of the caller's table, whose `columns` are names separated by commas.
OptionBook book_in(const std::string& columns, std::int64_t rows, const Buffer& buffer, bool implied) {
  const std::vector<std::string> names = split_column_names(columns);
  const std::int64_t width = std::ssize(names);
  auto* const table = static_cast<double*>(buffer.whole(DType::float64, {rows, width}).data());
  OptionBook book;
  for (std::int64_t i = 0; i < width; ++i) {
    double* const first = rows > 0 ? table + i : nullptr;
    Array& member = column(book, names[i], implied);
    if (&member == &book.contract) {
      member = codes_of(contracts, first, rows, width);
    } else if (&member == &book.type) {
      member = codes_of(option_types, first, rows, width);
    } else {
      member = Array::borrow(first, DType::float64, {rows}, {width});
    }
  }
  require_each_column_once(names, implied);
  return book;
}

/// A tolerance of 0 stands for the default.
PriceOptions options_of(double tolerance, GreekSet greeks, std::int32_t keep_going) {
  return {.tolerance = tolerance == 0 ? std::nullopt : std::optional(tolerance),
          .keep_going = flag(keep_going, "keep_going"),
          .greeks = greeks};
}

/// Copies columns of doubles or of status codes into the caller's table, which has as many.
void interleave(const Array& table, const std::vector<Array>& columns) {
  const std::int64_t rows = table.shape()[0];
  const std::int64_t width = std::ssize(columns);
  const std::span<double> cells = table.values<double>();
  for (std::int64_t i = 0; i < width; ++i) {
    const bool holds_codes = columns[i].dtype() == DType::uint8;
    const void* const data = columns[i].data();
    for (std::int64_t row = 0; row < rows; ++row) {
      cells[row * width + i] =
          holds_codes ? static_cast<const std::uint8_t*>(data)[row] : static_cast<const double*>(data)[row];
    }
  }
}

}  // namespace

int32_t certa_price(uint64_t context, const char* columns, int64_t rows, const double* book, int64_t book_length,
                    double tolerance, int32_t greeks, int32_t keep_going, double* results, int64_t results_length) {
  return guarded(context, [&](Session& session) {
    const PriceOptions options = options_of(tolerance, choice<GreekSet>(greek_sets, greeks, "greeks"), keep_going);
    // Each row has its value, its error bound and its status, and then its Greeks.
    const std::int64_t width = 3 + pricing::greek_count(options.greeks);
    const Array table = Buffer(results, results_length, "results").room(DType::float64, {rows, width});
    Prices prices =
        price(session.context(), book_in(text(columns, "columns"), rows, {book, book_length, "book"}, false), options);
    std::vector<Array> outputs = pricing::greek_columns(prices.greeks, options.greeks);
    outputs.insert(outputs.begin(), {prices.value, prices.error_bound, prices.status});
    interleave(table, outputs);
    session.report = std::move(prices.report);
  });
}

int32_t certa_implied_volatility(uint64_t context, const char* columns, int64_t rows, const double* book,
                                 int64_t book_length, double tolerance, int32_t keep_going, double* results,
                                 int64_t results_length) {
  return guarded(context, [&](Session& session) {
    const Array table = Buffer(results, results_length, "results").room(DType::float64, {rows, 4});
    const OptionBook quoted = book_in(text(columns, "columns"), rows, {book, book_length, "book"}, true);
    ImpliedVolatilities implied = implied_volatility(session.context(), quoted, quoted.volatility,
                                                     options_of(tolerance, GreekSet::none, keep_going));
    interleave(table, {implied.volatility, implied.error_bound, implied.status, implied.limit});
    session.report = std::move(implied.report);
  });
}
