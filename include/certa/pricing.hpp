#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "certa/array.hpp"
#include "certa/context.hpp"
#include "certa/report.hpp"

namespace certa {

enum class Contract : std::uint8_t {
  european = 0,
  /// Fixed strike, on the continuous arithmetic average from today to expiry.
  asian_arithmetic = 1,
};

enum class OptionType : std::uint8_t { call = 0, put = 1 };

enum class PriceStatus : std::uint8_t {
  ok = 0,
  /// The value is within its `error_bound`, but that bound is above the tolerance.
  tolerance_not_met = 1,
  /// With `keep_going`: the row was refused, and its value and bound are zero. `find_fault` says why.
  invalid = 2,
};

std::string_view name(Contract contract) noexcept;
std::string_view name(OptionType type) noexcept;
std::string_view name(PriceStatus status) noexcept;

/// One option under Black-Scholes. Expiry is in years; rate and dividend are continuously
/// compounded; they and the volatility are fractions a year, so 0.05 is 5%.
struct Option {
  Contract contract = Contract::european;
  OptionType type = OptionType::call;
  double spot = 0;
  double strike = 0;
  double expiry = 0;
  double rate = 0;
  double dividend = 0;
  double volatility = 0;
};

/// Options by column, each on the host or on the context's device. A column has one element a row,
/// or a single element for all rows. `contract` and `type` are uint8, the rest float64.
struct OptionBook {
  Array contract{};
  Array type{};
  Array spot{};
  Array strike{};
  Array expiry{};
  Array rate{};
  Array dividend = Array::scalar(0.0);
  Array volatility{};
};

struct PriceOptions {
  /// The largest acceptable `error_bound`, as a fraction of spot.
  double tolerance = 1e-8;
  /// Mark a bad row as PriceStatus::invalid, and price the others.
  bool keep_going = false;
};

/// On the device if any column of the book was, otherwise on the host.
struct Prices {
  Array value;
  Array error_bound;
  /// PriceStatus, as uint8.
  Array status;
  Report report;
};

struct Price {
  double value = 0;
  double error_bound = 0;
  PriceStatus status = PriceStatus::ok;
  Report report;
};

/// Every value is finite and within its `error_bound` of the exact price. The bounds are validated
/// estimates, not proofs. Throws Error (invalid_input) with the first bad row, unless `keep_going`.
Prices price(Context& context, const OptionBook& book, const PriceOptions& options = {});
Price price(Context& context, const Option& option, const PriceOptions& options = {});

/// What is wrong with an option. `problem` follows the value in a sentence: "is negative".
struct OptionFault {
  std::string_view column;
  double value = 0;
  std::string problem;
  std::string remedy;
};

/// Why `price` refuses this option, or nothing if it does not.
std::optional<OptionFault> find_fault(const Option& option);

/// A seeded host book of Asian calls: spot U(25,35), strike U(20,40), expiry U(0.1,10),
/// rate U(.04,.1), dividend U(.02,.06), volatility U(.1,.5).
OptionBook benchmark_book(std::int64_t rows = 100'000, std::uint64_t seed = 1);

}  // namespace certa
