// CVA's tables as a C host passes them: one column at a time.
#include <cmath>

#include "capi/fixture.hpp"

namespace certa::testing {
namespace {

class CCvaTables : public WithHandle {
 protected:
  static constexpr const char* settings =
      "currency='USD'\nvaluation_date=2026-12-01\nsimulation={paths=32,times=[1]}\n"
      "rates.USD={zero_rate=0.03,mean_reversion=0.05,volatility=0.01}\n";

  void add_texts(std::uint64_t tables, const char* table, const char* column, std::int64_t rows, const char* lines) {
    EXPECT_EQ(certa_cva_add_texts(handle, tables, table, column, rows, lines), CERTA_OK) << error();
  }
  void add_numbers(std::uint64_t tables, const char* table, const char* column, const Doubles& numbers) {
    EXPECT_EQ(certa_cva_add_numbers(handle, tables, table, column, numbers.data(), std::ssize(numbers)), CERTA_OK);
  }

  /// Two swaps with one counterparty. The second matures on `maturity`.
  std::uint64_t two_swaps(std::int32_t maturity) {
    const std::uint64_t tables = make(certa_cva_tables_create);
    add_texts(tables, "counterparties", "id", 1, "ACME");
    add_numbers(tables, "counterparties", "hazard_rate", {0.02});
    add_numbers(tables, "counterparties", "recovery", {0.4});
    add_numbers(tables, "trades", "id", {1, 2});
    add_texts(tables, "trades", "counterparty", 2, "ACME\r\nACME\r\n");
    add_texts(tables, "trades", "netting_set", 2, "OWN\n");
    add_texts(tables, "trades", "type", 2, "swap\nswap");
    add_texts(tables, "trades", "direction", 2, "payer\nreceiver");
    add_texts(tables, "trades", "currency", 2, "USD\nUSD");
    add_numbers(tables, "trades", "notional", {1e6, 2e6});
    add_texts(tables, "trades", "fixed_rate", 2, "3%\n0.04");
    add_numbers(tables, "trades", "payments_per_year", {1, 2});
    add_numbers(tables, "trades", "spread", {std::nan(""), 0.001});
    const std::array<std::int32_t, 2> maturities{20281201, maturity};
    const std::array<std::int32_t, 2> starts{0, 20270601};
    EXPECT_EQ(certa_cva_add_dates(handle, tables, "trades", "maturity", maturities.data(), 2), CERTA_OK);
    EXPECT_EQ(certa_cva_add_dates(handle, tables, "trades", "start", starts.data(), 2), CERTA_OK);
    return tables;
  }

  Doubles adjustments(std::uint64_t results, std::int64_t set) {
    Doubles values(13);
    EXPECT_EQ(certa_cva_adjustments(handle, results, set, values.data(), 13), CERTA_OK) << error();
    return values;
  }
};
CERTA_ON_EACH_DEVICE(CCvaTables);

TEST_P(CCvaTables, GiveTheBitsOfTheSameFiles) {
  const Sandbox box;
  box.write("run.toml", std::string(settings) + "trades='trades.csv'\ncounterparties='counterparties.csv'");
  box.write("counterparties.csv", "id,hazard_rate,recovery\nACME,0.02,0.4\n");
  box.write("trades.csv",
            "id,counterparty,netting_set,type,direction,currency,notional,fixed_rate,payments_per_year,spread,"
            "maturity,start\n"
            "1,ACME,OWN,swap,payer,USD,1e6,0.03,1,,2028-12-01,\n"
            "2,ACME,,swap,receiver,USD,2e6,0.04,2,0.001,2029-06-01,2027-06-01\n");
  const std::uint64_t from_files = make(certa_cva, (box / "run.toml").string().c_str());
  const std::uint64_t from_columns = make(certa_cva_from_tables, settings, two_swaps(20290601));
  for (const std::int64_t set : {-1, 0, 1}) {
    EXPECT_EQ(adjustments(from_columns, set), adjustments(from_files, set));
  }
}

TEST_P(CCvaTables, MistakesAreNamed) {
  std::uint64_t results = 0;
  EXPECT_EQ(certa_cva_from_tables(handle, settings, two_swaps(20290631), &results), CERTA_INVALID_INPUT);
  EXPECT_THAT(error(), HasSubstr("<trades>, line 3: trade '2': maturity '2029-06-31' is not a day of the calendar"));

  const std::uint64_t tables = two_swaps(20290601);
  const std::int32_t serial_date = 47270;
  EXPECT_EQ(certa_cva_add_dates(handle, tables, "trades", "expiry", &serial_date, 1), CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(error(), HasSubstr("dates[0] is 47270"));
  EXPECT_EQ(certa_cva_add_texts(handle, tables, "trades", "index", 2, "A\nB\nC"), CERTA_SHAPE_MISMATCH);
  EXPECT_THAT(error(), HasSubstr("rows is 2, but the text has 3 lines"));
  EXPECT_EQ(certa_cva_from_tables(handle, nullptr, tables, &results), CERTA_INVALID_ARGUMENT);
  // A refused column is not kept.
  EXPECT_EQ(certa_cva_from_tables(handle, settings, tables, &results), CERTA_OK) << error();
  EXPECT_EQ(certa_cva_from_tables(handle, settings, results, &results), CERTA_INVALID_HANDLE);

  add_numbers(tables, "trades", "strike", {0});
  EXPECT_EQ(certa_cva_from_tables(handle, settings, tables, &results), CERTA_SHAPE_MISMATCH);
  EXPECT_THAT(error(), HasSubstr("the column 'strike' has 1 cells, but 'id' has 2"));
  add_numbers(tables, "trade", "strike", {0});
  EXPECT_EQ(certa_cva_from_tables(handle, settings, tables, &results), CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(error(), HasSubstr("a run has no table called 'trade'"));
  EXPECT_EQ(certa_free(handle, tables), CERTA_OK);
}

}  // namespace
}  // namespace certa::testing
