#include "transport.hpp"

#include <cstring>
#include <ranges>
#include <utility>

#include "certa/error.hpp"

namespace certa::python {
namespace {

// A structured binding stops compiling when its type gains a member, so none can be left behind.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses.
#define CERTA_MEMBERS(Type, ...)                          \
  template <class Archive>                                \
  void exchange_members(Archive& archive, Type& object) { \
    auto& [__VA_ARGS__] = object;                         \
    archive(__VA_ARGS__);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

CERTA_MEMBERS(ListedFlow, currency, payment, amount, notional, index, start, end, line)
CERTA_MEMBERS(Trade, id, counterparty, netting_set, type, direction, currency, notional, notionals, fixed_rate, start,
              maturity, payments_per_year, float_payments_per_year, day_count, float_day_count, index, spread,
              other_currency, other_notional, other_fixed_rate, other_index, other_spread, resets, strike, option,
              expiry, settlement, flows, proposed, line)
CERTA_MEMBERS(Credit, times, hazard_rates, cds_spreads, recovery)
CERTA_MEMBERS(Counterparty, id, credit, lines)
CERTA_MEMBERS(Collateral, netting_set, threshold_receive, threshold_pay, minimum_transfer, independent_amount,
              opening_balance, margin_period_days, line)
CERTA_MEMBERS(Fixing, index, date, value, line)
CERTA_MEMBERS(YieldCurve, times, zero_rates, discount_factors)
CERTA_MEMBERS(Volatility, values, times)
CERTA_MEMBERS(Calibration, expiries, normal_volatilities, maturity, payments_per_year)
CERTA_MEMBERS(RateModel, curve, mean_reversion, volatility, calibration)
CERTA_MEMBERS(IndexCurve, currency, curve)
CERTA_MEMBERS(FxModel, spot, volatility)
CERTA_MEMBERS(Correlation, factors, matrix)
CERTA_MEMBERS(Simulation, paths, seed, times, integration)
CERTA_MEMBERS(Bank, credit, borrowing_spread, lending_spread)
CERTA_MEMBERS(CvaSources, run, trades, counterparties, collateral, fixings, flows, key_lines, warnings, trade_positions)
CERTA_MEMBERS(CvaRun, currency, valuation_date, trades, counterparties, collateral, fixings, simulation, rates, indices,
              fx, correlation, bank, outputs, sources)
CERTA_MEMBERS(Report, operation, device, device_name, device_reason, method, check, outcome, residual, bound, retries,
              seconds, warnings)
CERTA_MEMBERS(RiskFactor, kind, name, time)
CERTA_MEMBERS(CounterpartyResults, counterparty, pfe)
CERTA_MEMBERS(TradeResults, trade, netting_set, cva, position)
CERTA_MEMBERS(CvaResults, times, discount_factors, paths, integration, outputs, netting_sets, total, counterparties,
              allocation, incremental, risk_factors, calibrated, report, input_files, fingerprint, tally,
              path_exposures, path_deflators)

/// Writes, or reads, the objects that it is called with.
template <bool Reads>
class Archive {
 public:
  std::string written;
  std::string_view unread;
  /// The length of sets' profiles: the `times` of the results in hand, which come before them.
  const std::vector<double>* times = nullptr;

  template <class... Objects>
  void operator()(Objects&... objects) {
    (exchange(objects), ...);
  }

 private:
  void exchange_bytes(void* data, std::size_t size) {
    if constexpr (Reads) {
      unread.copy(static_cast<char*>(data), require(size));
      unread.remove_prefix(size);
    } else {
      written.append(static_cast<const char*>(data), size);
    }
  }

  std::size_t require(std::size_t size) const {
    if (Reads && size > unread.size()) {
      throw Error(ErrorCode::io_error, "a message between the cluster's processes was cut short", "Run it again.");
    }
    return size;
  }

  std::size_t exchange_count(std::size_t count) {
    exchange(count);
    return require(count);
  }

  template <class T>
  void exchange(T& object) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      exchange_bytes(&object, sizeof(T));
    } else if constexpr (std::ranges::contiguous_range<T>) {
      object.resize(exchange_count(object.size()));
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        object.empty() ? void() : exchange_bytes(object.data(), object.size() * sizeof(object[0]));
      } else {
        for (auto& item : object) {
          exchange(item);
        }
      }
    } else {
      exchange_members(*this, object);
    }
  }

  template <class T>
  void exchange(std::optional<T>& object) {
    bool has_value = object.has_value();
    exchange(has_value);
    if (has_value) {
      exchange(object ? *object : object.emplace());
    }
  }

  template <class T>
  void exchange(std::map<std::string, T>& object) {
    std::vector<std::string> keys(std::views::keys(object).begin(), std::views::keys(object).end());
    exchange(keys);
    for (const std::string& key : keys) {
      exchange(object[key]);
    }
  }

  void exchange_figures(std::shared_ptr<const Figure>& first, std::size_t count) {
    const auto figures = std::make_shared<std::vector<Figure>>(first.get(), first.get() + (first ? count : 0));
    exchange(*figures);
    if (Reads && !figures->empty()) {
      first = {figures, figures->data()};
    }
  }

  void exchange(SetResults& set) {
    auto& [name, counterparty, npv, maturity, cva, dva, fca, fba, fva, eepe, sensitivities, credit, profile, pfe,
           position] = set;
    (*this)(name, counterparty, npv, maturity, cva, dva, fca, fba, fva, eepe, sensitivities, credit, position);
    exchange_figures(profile, 2 * times->size());
    exchange_figures(pfe, times->size());
  }
};

template <bool Reads, class T>
void exchange_whole(Archive<Reads>& archive, T& object) {
  std::string release = CERTA_VERSION;
  archive(release);
  if (release != CERTA_VERSION) {
    throw Error(ErrorCode::library_wrong_version,
                "one process of the cluster has certa " + release + ", and another " CERTA_VERSION,
                "Install the same release on the client and on every queue.");
  }
  if constexpr (std::is_same_v<T, CvaResults>) {
    archive.times = &object.times;
  }
  archive(object);
}

template <class T>
std::string write(const T& object) {
  Archive<false> archive;
  exchange_whole(archive, const_cast<T&>(object));
  return std::move(archive.written);
}

template <class T>
T read(std::string_view bytes) {
  Archive<true> archive{{}, bytes};
  T object;
  exchange_whole(archive, object);
  return object;
}

}  // namespace

std::string pack(const CvaRun& run) { return write(run); }
std::string pack(const CvaResults& results) { return write(results); }
CvaRun unpack_run(std::string_view bytes) { return read<CvaRun>(bytes); }
CvaResults unpack_results(std::string_view bytes) { return read<CvaResults>(bytes); }

}  // namespace certa::python
