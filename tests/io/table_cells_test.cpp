// Dates, column titles and text for messages, one cell at a time.
#include <fmt/format.h>

#include "io/tables/csv_writer.hpp"
#include "io/text/date.hpp"
#include "io/text/similar_names.hpp"
#include "io/text/text.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace std::chrono;
using io::DateOrder;

TEST(TableDates, ReadsWhatSpreadsheetsWrite) {
  for (const char* text : {"2031-03-16",
                           "2031/3/16",
                           "2031.03.16",
                           "20310316",
                           "20310316.0",
                           "16.03.2031",
                           "16.3.31",
                           "16. 3. 2031",
                           "16/03/2031",
                           "16-03-2031",
                           "3/16/2031",
                           "3/16/31",
                           "16-Mar-31",
                           "16 March 2031",
                           "16MAR2031",
                           "Mar 16, 2031",
                           "March 16 2031",
                           "Sunday, March 16, 2031",
                           "Sun 16th Mar 2031",
                           "2031-Mar-16",
                           "2031-03-16 00:00:00",
                           "2031-03-16T00:00:00.000Z",
                           "2031-03-16 00:00:00+01:00",
                           "3/16/2031 0:00",
                           "3/16/2031 12:00:00 AM",
                           "3/16/31, 12:00 AM",
                           "16-Mar-2031 00:00:00",
                           "16MAR2031:00:00:00"}) {
    const std::optional<io::WrittenDate> date = io::parse_date(text);
    ASSERT_TRUE(date) << text;
    EXPECT_EQ(date->resolve(date->evident_order().value_or(DateOrder::day_first), 2026y), 2031y / March / 16) << text;
    EXPECT_TRUE(date->is_midnight) << text;
    EXPECT_FALSE(date->is_ambiguous()) << text;
  }
}

TEST(TableDates, LeavesNumbersAndUnclearFormsAlone) {
  for (const char* text : {"", "2.5", "10.125", "1.000.000", "1,000,000", "1 000 000", "47923", "Mar-31", "16.03",
                           "16/03.2031", "16-Ma-31", "16/03/203", "2031-03-16x", "20310316.5", "1.25e-10"}) {
    EXPECT_FALSE(io::parse_date(text)) << text;
  }
  for (const char* text : {"2031-03-16 23:00:00", "3/16/2031 12:00 PM", "3/16/2031 12:00", "16.03.2031 00:00:01"}) {
    EXPECT_FALSE(io::parse_date(text).value().is_midnight) << text;
  }
}

TEST(TableDates, ATwoDigitYearLiesFrom30YearsAgoTo69Ahead) {
  for (const auto& [text, expected] : {std::pair("1-Jan-96", 1996y), {"1-Jan-95", 2095y}, {"1-Jan-00", 2000y}}) {
    EXPECT_EQ(io::parse_date(text).value().resolve(DateOrder::day_first, 2026y).year(), expected);
  }
}

TEST(TableDates, EveryDayOfALeapYearReadsBackInBothOrders) {
  for (sys_days today = 2032y / January / 1; today <= sys_days(2032y / December / 31); today += days(1)) {
    const year_month_day date(today);
    const auto d = static_cast<unsigned>(date.day());
    const auto m = static_cast<unsigned>(date.month());
    for (const auto& [order, text] : {std::pair(DateOrder::day_first, fmt::format("{:02}.{:02}.2032", d, m)),
                                      std::pair(DateOrder::month_first, fmt::format("{}/{}/32", m, d))}) {
      const io::WrittenDate written = io::parse_date(text).value();
      ASSERT_EQ(written.resolve(order, 2026y), date) << text;
      ASSERT_EQ(written.is_ambiguous(), d <= 12 && d != m) << text;
      ASSERT_EQ(written.evident_order(), d > 12 ? std::optional(order) : std::nullopt) << text;
    }
  }
}

std::string_view input_resembled_by(std::string_view title) {
  std::vector<std::string_view> absent;
  std::vector<std::string_view> present;
  for (const std::string_view name : option_columns()) {
    (is_required_column(name) ? present : absent).push_back(name);
  }
  const std::optional<io::Resemblance> found = io::find_resemblance(title, absent, present);
  return found && !is_required_column(found->name) ? found->name : "";
}

TEST(SimilarNames, FindTheInputThatWasMeant) {
  for (const auto& [name, titles] : std::map<std::string, std::vector<std::string>>{
           {"dividend",
            {"dividend_yield", "q", "Q", "div", "Div Yield (%)", "DividendYield", "dividendyield", "divident",
             "dividends", "dividend.rate", "yield", "cont_dividend", "divident_yield", "divdiend", "Div Yield (cont)",
             "implied_div", "EQY_DVD_YLD_IND", "q [1/y]"}},
           {"fixings",
            {"n_fixings", "nFixings", "observations", "num_obs", "nobs", "fixing", "No. of fixings", "obs_per_year",
             "avg_freq", "n_steps"}},
           {"past_fixings", {"n_past_fixings", "PastFixings", "past_obs"}},
           {"rebate", {"rebates", "cash_rebate"}},
           {"extreme", {"running_max", "S_min", "running_high", "Max Spot So Far"}},
           {"elapsed", {"time_elapsed", "elapsed_years"}},
           {"exchange_rate", {"fx_rate", "FXRate"}},
           {"exchange_volatility", {"exch_vol", "fx_vol"}}}) {
    for (const std::string& title : titles) {
      EXPECT_EQ(input_resembled_by(title), name) << title;
    }
  }
}

TEST(SimilarNames, LeaveUsualColumnsAndCertasOwnOutputAlone) {
  for (const char* title : {"id",          "",
                            "%",           "Unnamed: 0",
                            "X",           "desk",
                            "trader",      "book",
                            "notes",       "ticker",
                            "exchange",    "currency",
                            "quantity",    "trade_date",
                            "price",       "bid",
                            "underlying",  "division",
                            "rating",      "portfolio",
                            "value",       "error_bound",
                            "status",      "delta",
                            "gamma",       "vega",
                            "theta",       "rho",
                            "charm",       "color",
                            "speed",       "vanna",
                            "zomma",       "quote",
                            "volume",      "tolerance",
                            "input_value", "implied_volatility"}) {
    EXPECT_EQ(input_resembled_by(title), "") << title;
  }
}

TEST(SimilarNames, CountEdits) {
  EXPECT_TRUE(io::is_within_edits("kitten", "sitting", 3));
  EXPECT_FALSE(io::is_within_edits("kitten", "sitting", 2));
  EXPECT_TRUE(io::is_within_edits("start", "strat", 1));
  EXPECT_FALSE(io::is_within_edits("start", "strat", 0));
}

TEST(PrintableText, EscapesControlsAndBrokenUtf8AndKeepsTheRest) {
  EXPECT_EQ(io::printable("\x1b[31m\x7f\t\u009b"), R"(\x1b[31m\x7f\x09\xc2\x9b)");
  // Latin-1, a character cut short, an overlong form and a surrogate.
  EXPECT_EQ(io::printable("\xe9 \xe2\x82 \xc0\xaf \xed\xa0\x80"), R"(\xe9 \xe2\x82 \xc0\xaf \xed\xa0\x80)");
  EXPECT_EQ(io::printable("Z\u00fcrich \u20ac \U0001f600"), "Z\u00fcrich \u20ac \U0001f600");
}

TEST(PrintableText, IsCutBetweenCharacters) {
  std::string sixty = "x";
  for (int i = 1; i < 60; ++i) {
    sixty += "\u20ac";
  }
  EXPECT_EQ(io::quoted(sixty), "'" + sixty + "'");
  EXPECT_EQ(io::quoted(sixty + "\u20ac"), "'" + sixty + "...'");
}

TEST(CsvCells, AFormulaBehindBlanksOrInFullWidthStaysText) {
  for (const std::string cell : {"\v=1", "\u00a0@x", "\uff1d1+1", "\uff0bA1"}) {
    std::string row;
    io::append_cell(row, cell);
    EXPECT_EQ(row, "'" + cell + ",");
  }
}

}  // namespace
}  // namespace certa::testing
