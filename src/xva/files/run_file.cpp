#include <fmt/format.h>
#include <toml++/toml.h>

#include "io/similar_names.hpp"
#include "io/whole_file.hpp"
#include "xva/files/names.hpp"
#include "xva/files/table.hpp"
#include "xva/market.hpp"

namespace certa {
namespace xva {
namespace {

constexpr std::size_t largest_run_file = 4 << 20;

using Keys = std::initializer_list<std::string_view>;

/// A value in the run file. One that is absent is refused when it is read.
class Value {
 public:
  Value(CvaRun& run, const toml::node* node, std::string key) : run_(run), node_(node), key_(std::move(key)) {
    if (node != nullptr && !key_.empty()) {
      run.sources.key_lines.emplace(key_, node->source().begin.line);
    }
  }

  explicit operator bool() const { return node_ != nullptr; }
  Value operator[](std::string_view key) const {
    return {run_, table().get(key), fmt::format("{}{}{}", key_, key_.empty() ? "" : ".", key)};
  }

  /// The keys of a table.
  std::vector<std::string> keys() const {
    std::vector<std::string> all;
    if (node_ != nullptr) {
      for (const auto& entry : table()) {
        all.push_back(without_control_characters(entry.first.str()));
      }
    }
    return all;
  }

  /// This table, unless it has a key outside `known`.
  Value with_only(Keys known) const {
    for (const std::string& key : keys()) {
      if (std::ranges::find(known, key) == known.end()) {
        const Value unknown = (*this)[key];
        const std::optional<io::Resemblance> meant = io::find_resemblance(key, {known.begin(), known.size()});
        unknown.source().refuse(
            fmt::format("the key {} is unknown", io::quoted(unknown.key_)),
            fmt::format("{}The keys here are {}.", meant ? fmt::format("Did you mean {}? ", meant->name) : "",
                        fmt::join(known, ", ")));
      }
    }
    return *this;
  }

  double number() const { return require(node_ != nullptr && node_->is_number(), "a number").value_or(HUGE_VAL); }
  std::int64_t count() const {
    return *require(node_ != nullptr && node_->is_number() && node_->value<std::int64_t>(), "a whole number")
                .value<std::int64_t>();
  }
  bool flag() const { return node_ != nullptr && require(node_->is_boolean(), "true or false").value_or(false); }
  std::string text() const { return without_control_characters(any_text()); }
  /// It may hold control characters, so a message must quote it.
  std::string any_text() const {
    return require(node_ != nullptr && node_->is_string(), "text in quotes").as_string()->get();
  }

  std::chrono::year_month_day date() const {
    const toml::date date =
        require(node_ != nullptr && node_->is_date(), "a date as YYYY-MM-DD, without quotes").as_date()->get();
    return std::chrono::year(date.year) / date.month / date.day;
  }

  Time time() const {
    require(node_ != nullptr && (node_->is_number() || node_->is_date()),
            "years, or a date as YYYY-MM-DD without quotes");
    return node_->is_date() ? Time(date()) : Time(number());
  }

  /// Of an array, a single value, or nothing.
  template <class T>
  std::vector<T> list(T (Value::*read)() const) const {
    std::vector<T> values;
    if (node_ != nullptr && node_->is_array()) {
      for (const toml::node& item : *node_->as_array()) {
        values.push_back((Value(run_, &item, key_).*read)());
      }
    } else if (node_ != nullptr) {
      values.push_back((this->*read)());
    }
    return values;
  }
  std::vector<double> numbers() const { return list(&Value::number); }
  std::vector<Time> times() const { return list(&Value::time); }

  Source source() const {
    return node_ != nullptr ? Source{run_, run_.sources.run, static_cast<int>(node_->source().begin.line)}
                            : Source::of_key(run_, key_);
  }

 private:
  /// Names and paths appear in messages as they are. The usual cause is a Windows path, in which TOML reads \t as a
  /// tab.
  std::string without_control_characters(std::string_view text) const {
    if (io::printable(text) != text) {
      source().refuse(fmt::format("{} holds a control character", io::quoted(text)), "Remove it. Write paths with /.");
    }
    return std::string(text);
  }

  const toml::table& table() const { return *require(node_ != nullptr && node_->is_table(), "a table").as_table(); }

  const toml::node& require(bool holds, std::string_view wanted) const {
    if (node_ == nullptr) {
      source().refuse(fmt::format("{} is missing", key_), fmt::format("Add it, as {}.", wanted));
    }
    if (!holds) {
      std::ostringstream written;
      written << toml::node_view(node_);
      source().refuse(fmt::format("{} is {}", key_,
                                  node_->is_string() ? "the text " + io::quoted(node_->as_string()->get())
                                                     : io::quoted(written.str())),
                      fmt::format("Write {}.", wanted));
    }
    return *node_;
  }

  CvaRun& run_;
  const toml::node* node_;
  std::string key_;
};

YieldCurve read_curve(const Value& table) {
  if (table["zero_rate"] && (table["zero_rates"] || table["times"])) {
    table["zero_rate"].source().refuse("zero_rate is for a flat curve, and this one has pillars",
                                       "Give times with zero_rates, or zero_rate alone.");
  }
  return {table["times"].times(),
          table["zero_rate"] ? std::vector{table["zero_rate"].number()} : table["zero_rates"].numbers(),
          table["discount_factors"].numbers()};
}

Volatility read_volatility(const Value& table) {
  return {table["volatility"] ? table["volatility"].numbers() : std::vector{table["volatility"].number()},
          table["volatility_times"].times()};
}

RateModel read_rates(const Value& table) {
  RateModel rates{read_curve(table), table["mean_reversion"].number()};
  if (const Value quotes =
          table["calibration"].with_only({"expiries", "normal_volatilities", "maturity", "payments_per_year"})) {
    const Value frequency = quotes["payments_per_year"];
    rates.calibration = {quotes["expiries"].times(), quotes["normal_volatilities"].numbers(), quotes["maturity"].time(),
                         frequency ? static_cast<int>(frequency.source().within(
                                         "payments_per_year", static_cast<double>(frequency.count()), 1, 12))
                                   : 1};
  }
  if (!rates.calibration || table["volatility"] || table["volatility_times"]) {
    rates.volatility = read_volatility(table);
  }
  return rates;
}

/// Evenly spaced times, or whole months if the horizon is a date.
std::vector<Time> regular_grid(const CvaRun& run, const Value& table) {
  const Value frequency = table["dates_per_year"];
  const Time horizon = table["horizon"].time();
  const Source source = table["horizon"].source();
  const double end = source.rising_years("horizon", {horizon})[0];
  const int per_year =
      static_cast<int>(frequency.source().within("dates_per_year", static_cast<double>(frequency.count()), 1, 365));
  source.within("horizon times dates_per_year", end * per_year, 0, max_dates);
  std::vector<Time> times;
  for (int i = 1;; ++i) {
    Time time = i / static_cast<double>(per_year);
    if (horizon.date && 12 % per_year == 0) {
      const std::chrono::year_month_day date = *run.valuation_date + std::chrono::months(i * 12 / per_year);
      time = date.ok() ? date : std::chrono::year_month_day(date.year() / date.month() / std::chrono::last);
    }
    if (source.years("horizon", time) > end - 1e-4) {
      times.push_back(horizon);
      return times;
    }
    times.push_back(time);
  }
}

Integration read_integration(const Value& value) {
  for (const Integration integration : {Integration::continuous, Integration::grid}) {
    if (io::keyword(value.text()) == name(integration)) {
      return integration;
    }
  }
  value.source().refuse(fmt::format("simulation.integration is {}", io::quoted(value.text())),
                        R"(Write "continuous", which is the default, or "grid" for sums over the reporting dates.)");
}

void read_simulation(CvaRun& run, const Value& table) {
  Simulation& simulation = run.simulation;
  simulation.integration = table["integration"] ? read_integration(table["integration"]) : simulation.integration;
  simulation.paths = table["paths"] ? table["paths"].count() : simulation.paths;
  simulation.seed = table["seed"] ? table["seed"].count() : simulation.seed;
  if (static_cast<bool>(table["times"]) == (table["horizon"] || table["dates_per_year"])) {
    table["times"].source().refuse(
        table["times"] ? "simulation has both times and a regular grid" : "simulation has no times",
        "Give either times, or horizon and dates_per_year.");
  }
  simulation.times = table["times"] ? table["times"].times() : regular_grid(run, table);
}

void read_bank(Bank& bank, const Value& table) {
  if (table["hazard_rate"] || table["cds_spread"] || table["recovery"] || table["times"]) {
    bank.credit = {table["times"].times(), table["hazard_rate"].numbers(), table["cds_spread"].numbers(),
                   table["recovery"].number()};
  }
  bank.borrowing_spread = table["borrowing_spread"] ? table["borrowing_spread"].number() : 0;
  bank.lending_spread = table["lending_spread"] ? table["lending_spread"].number() : 0;
}

void read_market(CvaRun& run, const Value& root) {
  for (const std::string& currency : root["rates"].keys()) {
    run.rates[currency] = read_rates(
        root["rates"][currency].with_only({"zero_rate", "times", "zero_rates", "discount_factors", "mean_reversion",
                                           "volatility", "volatility_times", "calibration"}));
  }
  for (const std::string& name : root["indices"].keys()) {
    const Value table =
        root["indices"][name].with_only({"currency", "zero_rate", "times", "zero_rates", "discount_factors"});
    run.indices[name] = {table["currency"].text(), read_curve(table)};
  }
  for (const std::string& pair : root["fx"].keys()) {
    const Value table = root["fx"][pair].with_only({"spot", "volatility", "volatility_times"});
    run.fx[pair] = {table["spot"].number(), read_volatility(table)};
  }
  if (const Value table = root["correlation"].with_only({"factors", "matrix"})) {
    run.correlation = {table["factors"].list(&Value::text), table["matrix"].list(&Value::numbers)};
  }
}

std::optional<io::DateOrder> read_date_order(const Value& value) {
  if (!value) {
    return std::nullopt;
  }
  const std::string order = io::keyword(value.text());
  if (order != "day_first" && order != "month_first") {
    value.source().refuse(fmt::format("date_order is {}", io::quoted(value.text())),
                          R"(Write "day_first" or "month_first".)");
  }
  return order == "day_first" ? io::DateOrder::day_first : io::DateOrder::month_first;
}

/// toml++ recurses once for each part of a dotted key, with no limit, and takes 100 bytes or more for each value.
void require_modest_structure(const CvaRun& run, std::string_view text) {
  constexpr int max_dots = 200;
  constexpr int max_values = 250'000;
  if (std::ranges::count_if(text, [](char c) { return c == ',' || c == '=' || c == '['; }) > max_values) {
    Source{run, run.sources.run, 0}.refuse(fmt::format("it is past the limit of {} values", max_values),
                                           "Give curves fewer pillars. Trades and fixings belong in CSV tables.");
  }
  Source source{run, run.sources.run, 1};
  int dots = 0;
  for (const char c : text) {
    source.line += c == '\n' ? 1 : 0;
    dots = c == '\n' || c == ',' ? 0 : dots + (c == '.' ? 1 : 0);
    if (dots > max_dots) {
      source.refuse(fmt::format("it has over {} dots with no comma between them", max_dots),
                    "No key has more than four parts.");
    }
  }
}

toml::table parse(const CvaRun& run, std::string_view text) {
  Source{run, run.sources.run, 0}.within("the size in bytes that was read", static_cast<double>(text.size()), 0,
                                         largest_run_file);
  require_modest_structure(run, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    Source{run, run.sources.run, static_cast<int>(error.source().begin.line)}.refuse(
        io::printable(error.description()),
        "A run file is TOML, saved as UTF-8: text takes straight quotes, paths take /, and decimals a point.");
  }
}

CvaRun read_run(const std::filesystem::path& path, std::string_view text,
                const std::map<std::string, std::string>& tables, char decimal_mark) {
  CvaRun run;
  run.sources.run = path.string();
  const toml::table document = parse(run, text);
  const Value root = Value(run, &document, "")
                         .with_only({"currency", "valuation_date", "trades", "counterparties", "collateral", "fixings",
                                     "flows", "date_order", "ignore_columns", "simulation", "rates", "indices", "fx",
                                     "correlation", "bank", "outputs"});
  run.currency = root["currency"].text();
  run.valuation_date = root["valuation_date"] ? std::optional(root["valuation_date"].date()) : std::nullopt;
  read_simulation(run,
                  root["simulation"].with_only({"paths", "seed", "times", "horizon", "dates_per_year", "integration"}));
  read_market(run, root);
  if (const Value bank = root["bank"].with_only(
          {"hazard_rate", "cds_spread", "times", "recovery", "borrowing_spread", "lending_spread"})) {
    read_bank(run.bank, bank);
  }
  if (const Value table = root["outputs"].with_only({"pfe_quantile", "allocation", "sensitivities"})) {
    run.outputs = {table["pfe_quantile"] ? std::optional(table["pfe_quantile"].number()) : std::nullopt,
                   table["allocation"].flag(), table["sensitivities"].flag()};
  }

  const std::optional<io::DateOrder> date_order = read_date_order(root["date_order"]);
  const std::vector<std::string> ignored_columns = root["ignore_columns"].list(&Value::any_text);
  const auto read_table = [&](std::string_view key, std::string& source, void (*read)(CvaRun&, const TableFile&)) {
    source = (path.parent_path() / root[key].text()).string();
    const bool is_in_memory = tables.contains(source);
    read(run, {.path = source,
               .contents = is_in_memory ? std::optional<std::string_view>(tables.at(source)) : std::nullopt,
               .decimal_mark = is_in_memory ? '.' : decimal_mark,
               .date_order = date_order,
               .ignored_columns = ignored_columns});
  };
  read_table("counterparties", run.sources.counterparties, read_counterparties);
  if (root["collateral"]) {
    read_table("collateral", run.sources.collateral, read_collateral);
  }
  read_table("trades", run.sources.trades, read_trades);
  if (root["fixings"]) {
    read_table("fixings", run.sources.fixings, read_fixings);
  }
  if (root["flows"]) {
    read_table("flows", run.sources.flows, read_flows);
  }
  check_names(run);
  return run;
}

}  // namespace
}  // namespace xva

CvaRun read_cva_run(const std::filesystem::path& path, char decimal_mark) {
  return xva::read_run(path, io::read_text(path, xva::largest_run_file), {}, decimal_mark);
}

CvaRun parse_cva_run(std::string_view text, const std::map<std::string, std::string>& tables, char decimal_mark) {
  return xva::read_run({}, text, tables, decimal_mark);
}

}  // namespace certa
