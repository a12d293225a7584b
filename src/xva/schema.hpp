// Every member of CVA's input and result structs, listed once.
//
// The readers of tables take their columns from here, the reports take theirs, and the Python package sends these
// members between the processes of a cluster. To add a member, declare it in its public header and give it a line
// below. Until it has one, certa does not compile. Columns are read and written in the order of their lines.
//
// An `input_column` is read from a table, an `output_column` is written to a report, and a `field` is any other member.
// fields.hpp defines the three and a column's rules. The public headers say what each member means.
#pragma once

#include "certa/cva.hpp"
#include "xva/fields.hpp"

namespace certa::xva {

/// The groups of trade types that share columns.
namespace trades_with {

/// Every type but those whose flows are listed in the table of flows.
inline constexpr TradeTypes own_terms = TradeTypes::all().without({TradeType::listed, TradeType::listed_swaption});
/// These must have a fixed rate. A cross-currency swap may have one, and otherwise its leg floats.
inline constexpr TradeTypes fixed_leg{TradeType::swap, TradeType::swaption};
inline constexpr TradeTypes second_leg_terms{TradeType::cross_currency_swap};
inline constexpr TradeTypes schedule = fixed_leg | second_leg_terms;
inline constexpr TradeTypes floating_rate = schedule | TradeTypes{TradeType::floating_flow};
inline constexpr TradeTypes fx_strike{TradeType::fx_forward, TradeType::fx_option};
inline constexpr TradeTypes two_currencies = fx_strike | second_leg_terms;
/// The right is call or put, or payer or receiver.
inline constexpr TradeTypes option_right{TradeType::fx_option, TradeType::swaption};
inline constexpr TradeTypes exercise_into_swap{TradeType::swaption, TradeType::listed_swaption};

}  // namespace trades_with

// The rows of the input tables.

template <>
inline constexpr auto schema<Trade> = std::tuple{
    input_column("id", &Trade::id, {.is_required = true}),
    input_column("counterparty", &Trade::counterparty, {.is_required = true}),
    input_column("type", &Trade::type, {.is_required = true}),
    input_column("direction", &Trade::direction, {.is_required = true}),
    input_column("netting_set", &Trade::netting_set),
    input_column("proposed", &Trade::proposed),
    input_column("currency", &Trade::currency,
                 {.allowed_for = trades_with::own_terms, .required_for = trades_with::own_terms}),
    input_column(
        "maturity", &Trade::maturity,
        {.content = CellContent::time, .allowed_for = trades_with::own_terms, .required_for = trades_with::own_terms}),
    input_column("notional", &Trade::notional, {.content = CellContent::amount, .allowed_for = trades_with::own_terms}),
    input_column("notionals", &Trade::notionals,
                 {.content = CellContent::amount, .allowed_for = trades_with::schedule}),
    input_column(
        "fixed_rate", &Trade::fixed_rate,
        {.content = CellContent::rate, .allowed_for = trades_with::schedule, .required_for = trades_with::fixed_leg}),
    input_column("payments_per_year", &Trade::payments_per_year,
                 {.content = CellContent::whole_number,
                  .allowed_for = trades_with::schedule,
                  .required_for = trades_with::schedule}),
    input_column("float_payments_per_year", &Trade::float_payments_per_year,
                 {.content = CellContent::whole_number, .allowed_for = trades_with::schedule}),
    input_column("day_count", &Trade::day_count, {.allowed_for = trades_with::schedule}),
    input_column("start", &Trade::start, {.content = CellContent::time, .allowed_for = trades_with::floating_rate}),
    input_column("float_day_count", &Trade::float_day_count, {.allowed_for = trades_with::floating_rate}),
    input_column("index", &Trade::index,
                 {.content = CellContent::index_name, .allowed_for = trades_with::floating_rate}),
    input_column("spread", &Trade::spread, {.content = CellContent::rate, .allowed_for = trades_with::floating_rate}),
    input_column("other_currency", &Trade::other_currency, {.allowed_for = trades_with::two_currencies}),
    input_column("other_notional", &Trade::other_notional,
                 {.content = CellContent::amount, .allowed_for = trades_with::second_leg_terms}),
    input_column("other_fixed_rate", &Trade::other_fixed_rate,
                 {.content = CellContent::rate, .allowed_for = trades_with::second_leg_terms}),
    input_column("other_index", &Trade::other_index,
                 {.content = CellContent::index_name, .allowed_for = trades_with::second_leg_terms}),
    input_column("other_spread", &Trade::other_spread,
                 {.content = CellContent::rate, .allowed_for = trades_with::second_leg_terms}),
    input_column("resets", &Trade::resets, {.allowed_for = trades_with::second_leg_terms}),
    input_column("strike", &Trade::strike,
                 {.content = CellContent::amount,
                  .allowed_for = trades_with::fx_strike,
                  .required_for = trades_with::fx_strike}),
    input_column("option", &Trade::option,
                 {.allowed_for = trades_with::option_right, .required_for = trades_with::option_right}),
    input_column("expiry", &Trade::expiry,
                 {.content = CellContent::time, .allowed_for = trades_with::exercise_into_swap}),
    input_column("settlement", &Trade::settlement, {.allowed_for = trades_with::exercise_into_swap}),
    field("flows", &Trade::flows),
    field("line", &Trade::line),
};

/// The table of flows starts with this column, which holds the id of the trade that a flow belongs to.
inline constexpr const char* flow_owner_column = "trade";

template <>
inline constexpr auto schema<ListedFlow> = std::tuple{
    input_column("currency", &ListedFlow::currency, {.is_required = true}),
    input_column("payment", &ListedFlow::payment, {.content = CellContent::time, .is_required = true}),
    input_column("amount", &ListedFlow::amount, {.content = CellContent::amount}),
    input_column("notional", &ListedFlow::notional, {.content = CellContent::amount}),
    input_column("index", &ListedFlow::index, {.content = CellContent::index_name}),
    input_column("start", &ListedFlow::start, {.content = CellContent::time}),
    input_column("end", &ListedFlow::end, {.content = CellContent::time}),
    field("line", &ListedFlow::line),
};

/// A row of the table of counterparties. The rows that share an id and have times make up one Counterparty.
struct CreditQuote {
  std::string id{};
  double recovery = 0;
  std::optional<double> hazard_rate{};
  std::optional<double> cds_spread{};
  std::optional<Time> time{};
};

template <>
inline constexpr auto schema<CreditQuote> = std::tuple{
    input_column("id", &CreditQuote::id, {.is_required = true}),
    input_column("recovery", &CreditQuote::recovery, {.content = CellContent::rate, .is_required = true}),
    input_column("hazard_rate", &CreditQuote::hazard_rate, {.content = CellContent::rate}),
    input_column("cds_spread", &CreditQuote::cds_spread, {.content = CellContent::rate}),
    input_column("time", &CreditQuote::time, {.content = CellContent::time}),
};

template <>
inline constexpr auto schema<Collateral> = std::tuple{
    input_column("netting_set", &Collateral::netting_set, {.is_required = true}),
    input_column("threshold_receive", &Collateral::threshold_receive,
                 {.content = CellContent::amount, .is_required = true}),
    input_column("threshold_pay", &Collateral::threshold_pay, {.content = CellContent::amount, .is_required = true}),
    input_column("minimum_transfer", &Collateral::minimum_transfer, {.content = CellContent::amount}),
    input_column("independent_amount", &Collateral::independent_amount, {.content = CellContent::amount}),
    input_column("opening_balance", &Collateral::opening_balance, {.content = CellContent::amount}),
    input_column("margin_period_days", &Collateral::margin_period_days, {.content = CellContent::whole_number}),
    field("line", &Collateral::line),
};

template <>
inline constexpr auto schema<Fixing> = std::tuple{
    input_column("index", &Fixing::index, {.is_required = true}),
    input_column("date", &Fixing::date, {.content = CellContent::time, .is_required = true}),
    input_column("value", &Fixing::value, {.content = CellContent::rate, .is_required = true}),
    field("line", &Fixing::line),
};

// The tables of the run file whose keys are the names of the members.

template <>
inline constexpr auto schema<Simulation> = std::tuple{
    field("paths", &Simulation::paths),
    field("seed", &Simulation::seed),
    field("times", &Simulation::times),
    field("integration", &Simulation::integration),
};

template <>
inline constexpr auto schema<Calibration> = std::tuple{
    field("expiries", &Calibration::expiries),
    field("normal_volatilities", &Calibration::normal_volatilities),
    field("maturity", &Calibration::maturity),
    field("payments_per_year", &Calibration::payments_per_year),
};

template <>
inline constexpr auto schema<Correlation> = std::tuple{
    field("factors", &Correlation::factors),
    field("matrix", &Correlation::matrix),
};

template <>
inline constexpr auto schema<CvaOutputs> = std::tuple{
    field("pfe_quantile", &CvaOutputs::pfe_quantile),
    field("allocation", &CvaOutputs::allocation),
    field("sensitivities", &CvaOutputs::sensitivities),
};

// The rest of a run. The run file has shorthands for these, such as one zero_rate for a curve, so files/run_file.cpp
// reads them by hand.

template <>
inline constexpr auto schema<Credit> = std::tuple{
    field("times", &Credit::times),
    field("hazard_rates", &Credit::hazard_rates),
    field("cds_spreads", &Credit::cds_spreads),
    field("recovery", &Credit::recovery),
};

template <>
inline constexpr auto schema<Counterparty> = std::tuple{
    field("id", &Counterparty::id),
    field("credit", &Counterparty::credit),
    field("lines", &Counterparty::lines),
};

template <>
inline constexpr auto schema<YieldCurve> = std::tuple{
    field("times", &YieldCurve::times),
    field("zero_rates", &YieldCurve::zero_rates),
    field("discount_factors", &YieldCurve::discount_factors),
};

template <>
inline constexpr auto schema<Volatility> = std::tuple{
    field("values", &Volatility::values),
    field("times", &Volatility::times),
};

template <>
inline constexpr auto schema<RateModel> = std::tuple{
    field("curve", &RateModel::curve),
    field("mean_reversion", &RateModel::mean_reversion),
    field("volatility", &RateModel::volatility),
    field("calibration", &RateModel::calibration),
};

template <>
inline constexpr auto schema<IndexCurve> = std::tuple{
    field("currency", &IndexCurve::currency),
    field("curve", &IndexCurve::curve),
};

template <>
inline constexpr auto schema<FxModel> = std::tuple{
    field("spot", &FxModel::spot),
    field("volatility", &FxModel::volatility),
};

template <>
inline constexpr auto schema<Bank> = std::tuple{
    field("credit", &Bank::credit),
    field("borrowing_spread", &Bank::borrowing_spread),
    field("lending_spread", &Bank::lending_spread),
};

template <>
inline constexpr auto schema<CvaSources> = std::tuple{
    field("run", &CvaSources::run),
    field("trades", &CvaSources::trades),
    field("counterparties", &CvaSources::counterparties),
    field("collateral", &CvaSources::collateral),
    field("fixings", &CvaSources::fixings),
    field("flows", &CvaSources::flows),
    field("key_lines", &CvaSources::key_lines),
    field("warnings", &CvaSources::warnings),
    field("trade_positions", &CvaSources::trade_positions),
};

template <>
inline constexpr auto schema<CvaRun> = std::tuple{
    field("currency", &CvaRun::currency),       field("valuation_date", &CvaRun::valuation_date),
    field("trades", &CvaRun::trades),           field("counterparties", &CvaRun::counterparties),
    field("collateral", &CvaRun::collateral),   field("fixings", &CvaRun::fixings),
    field("simulation", &CvaRun::simulation),   field("rates", &CvaRun::rates),
    field("indices", &CvaRun::indices),         field("fx", &CvaRun::fx),
    field("correlation", &CvaRun::correlation), field("bank", &CvaRun::bank),
    field("outputs", &CvaRun::outputs),         field("sources", &CvaRun::sources),
};

// Results. A Figure makes two columns: its value, and its error under the same name with _error.

template <>
inline constexpr auto schema<SetResults> = std::tuple{
    output_column("netting_set", &SetResults::netting_set),
    output_column("counterparty", &SetResults::counterparty),
    output_column("npv", &SetResults::npv),
    output_column("cva", &SetResults::cva),
    output_column("dva", &SetResults::dva),
    output_column("fva", &SetResults::fva),
    output_column("fca", &SetResults::fca),
    output_column("fba", &SetResults::fba),
    output_column("eepe", &SetResults::eepe),
    field("maturity", &SetResults::maturity),
    field("sensitivities", &SetResults::sensitivities),
    field("credit_sensitivities", &SetResults::credit_sensitivities),
    field("profile", &SetResults::profile),
    field("pfe", &SetResults::pfe),
    field("position", &SetResults::position),
};

/// The report has the column pfe only if the run asks for it.
template <>
inline constexpr auto schema<Exposure> = std::tuple{
    output_column("time", &Exposure::time),
    output_column("discounted_ee", &Exposure::discounted_ee),
    output_column("discounted_ene", &Exposure::discounted_ene),
    output_column("ee", &Exposure::ee),
    output_column("effective_ee", &Exposure::effective_ee),
    field("pfe", &Exposure::pfe),
};

template <>
inline constexpr auto schema<RiskFactor> = std::tuple{
    output_column("factor", &RiskFactor::kind),
    output_column("name", &RiskFactor::name),
    output_column("time", &RiskFactor::time),
};

template <>
inline constexpr auto schema<TradeResults> = std::tuple{
    output_column("trade", &TradeResults::trade),
    output_column("netting_set", &TradeResults::netting_set),
    output_column("cva", &TradeResults::cva),
    field("position", &TradeResults::position),
};

template <>
inline constexpr auto schema<CounterpartyResults> = std::tuple{
    field("counterparty", &CounterpartyResults::counterparty),
    field("pfe", &CounterpartyResults::pfe),
};

template <>
inline constexpr auto schema<Report> = std::tuple{
    field("operation", &Report::operation),
    field("device", &Report::device),
    field("device_name", &Report::device_name),
    field("device_reason", &Report::device_reason),
    field("method", &Report::method),
    field("check", &Report::check),
    field("outcome", &Report::outcome),
    field("residual", &Report::residual),
    field("bound", &Report::bound),
    field("retries", &Report::retries),
    field("seconds", &Report::seconds),
    field("warnings", &Report::warnings),
    field("coverage", &Report::coverage),
};

/// `times` must come before the netting sets, since it gives the length of their profiles.
template <>
inline constexpr auto schema<CvaResults> = std::tuple{
    field("times", &CvaResults::times),
    field("discount_factors", &CvaResults::discount_factors),
    field("paths", &CvaResults::paths),
    field("integration", &CvaResults::integration),
    field("outputs", &CvaResults::outputs),
    field("netting_sets", &CvaResults::netting_sets),
    field("total", &CvaResults::total),
    field("counterparties", &CvaResults::counterparties),
    field("allocation", &CvaResults::allocation),
    field("incremental", &CvaResults::incremental),
    field("risk_factors", &CvaResults::risk_factors),
    field("calibrated", &CvaResults::calibrated),
    field("report", &CvaResults::report),
    field("input_files", &CvaResults::input_files),
    field("fingerprint", &CvaResults::fingerprint),
    field("tally", &CvaResults::tally),
    field("path_exposures", &CvaResults::path_exposures),
    field("path_deflators", &CvaResults::path_deflators),
};

}  // namespace certa::xva
