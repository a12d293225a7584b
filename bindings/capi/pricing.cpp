#include "certa/pricing.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <sstream>

#include "capi/session.hpp"
#include "certa/certa.h"
#include "io/text.hpp"

using namespace certa;
using namespace certa::capi;

namespace {

/// Anything but a constant of the enumeration becomes a code that `price` refuses.
Array codes_of(const Enumeration& enumeration, const double* first, std::int64_t rows, std::int64_t step) {
  Array codes = Array::empty(DType::uint8, {rows});
  std::ranges::generate(codes.values<std::uint8_t>(), [&, row = std::int64_t{0}]() mutable {
    const double cell = first[row++ * step];
    const bool is_known = cell >= enumeration.first && cell <= enumeration.last && cell == std::floor(cell);
    return static_cast<std::uint8_t>(is_known ? cell - enumeration.first : 255);
  });
  return codes;
}

OptionBook book_in(const std::string& columns, std::int64_t rows, const Buffer& buffer, bool implied) {
  std::vector<std::string> names;
  std::istringstream list(columns);
  for (std::string name; std::getline(list, name, ',');) {
    names.push_back(io::keyword(name));
  }
  auto* const table = static_cast<double*>(buffer.whole(DType::float64, {rows, std::ssize(names)}).data());
  OptionBook book;
  for (std::int64_t i = 0; i < std::ssize(names); ++i) {
    double* const first = rows > 0 ? table + i : nullptr;
    Array& own = column(book, names[i], implied);
    own = &own == &book.contract || &own == &book.type
              ? codes_of(&own == &book.type ? option_types : contracts, first, rows, std::ssize(names))
              : Array::borrow(first, DType::float64, {rows}, {std::ssize(names)});
  }
  for (const std::string_view name : option_columns(implied)) {
    const std::int64_t count = std::ranges::count(names, name);
    if (count > 1 || (count == 0 && is_required_column(name))) {
      throw Error(ErrorCode::invalid_argument, fmt::format("price: the column {} is named {} times", name, count),
                  "Name it once.");
    }
  }
  return book;
}

PriceOptions options_of(double tolerance, GreekSet greeks, std::int32_t keep_going) {
  return {tolerance == 0 ? std::nullopt : std::optional(tolerance), flag(keep_going, "keep_going"), greeks};
}

/// As many of the columns as `table` has.
void interleave(const Array& table, std::initializer_list<Array> columns) {
  const std::int64_t width = table.shape()[1];
  const std::span<double> cells = table.values<double>();
  for (std::int64_t place = 0; place < width; ++place) {
    const Array& own = std::data(columns)[place];
    for (std::int64_t row = 0; row < table.shape()[0]; ++row) {
      cells[row * width + place] = own.dtype() == DType::uint8 ? static_cast<const std::uint8_t*>(own.data())[row]
                                                               : static_cast<const double*>(own.data())[row];
    }
  }
}

}  // namespace

int32_t certa_price(uint64_t context, const char* columns, int64_t rows, const double* book, int64_t book_length,
                    double tolerance, int32_t greeks, int32_t keep_going, double* results, int64_t results_length) {
  return guarded(context, [&](Session& session) {
    const PriceOptions options = options_of(tolerance, choice<GreekSet>(greek_sets, greeks, "greeks"), keep_going);
    const Array table =
        Buffer(results, results_length, "results").room(DType::float64, {rows, 3 + 5 * (greeks - CERTA_GREEKS_NONE)});
    Prices prices =
        price(session.context(), book_in(text(columns, "columns"), rows, {book, book_length, "book"}, false), options);
    const auto& [delta, gamma, vega, theta, rho, charm, color, speed, vanna, zomma] = prices.greeks;
    interleave(table, {prices.value, prices.error_bound, prices.status, delta, gamma, vega, theta, rho, charm, color,
                       speed, vanna, zomma});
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
