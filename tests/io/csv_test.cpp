#include <random>

#include "io/tables/csv_reader.hpp"
#include "io/tables/csv_writer.hpp"
#include "io/text/number.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using Fault = io::Number::Fault;
constexpr std::array<std::string_view, 2> names{"a", "b"};

TEST(Number, ReadsWhatSpreadsheetsWrite) {
  for (const auto& [text, value] : std::vector<std::pair<std::string, double>>{{"0.05", 0.05},
                                                                               {"0,05", 0.05},
                                                                               {"5%", 0.05},
                                                                               {"5,7 %", 0.057},
                                                                               {"-1.1%", -0.011},
                                                                               {"+3", 3},
                                                                               {".5", 0.5},
                                                                               {"5.", 5},
                                                                               {"1,5E-03", 0.0015},
                                                                               {"1,234.5", 1234.5},
                                                                               {"1.234,5", 1234.5},
                                                                               {"1,234,567", 1234567},
                                                                               {"1 234,5", 1234.5},
                                                                               {"1'234.5", 1234.5},
                                                                               {"1\u00a0234", 1234},
                                                                               {"$30.50", 30.5},
                                                                               {"30,5 \u20ac", 30.5},
                                                                               {"(0.01)", -0.01},
                                                                               {"\u22120.01", -0.01},
                                                                               {"\u00a07\u00a0", 7},
                                                                               {"0,123", 0.123},
                                                                               {"1234,567", 1234.567},
                                                                               {"1.234", 1.234},
                                                                               {"1e1%", 0.1},
                                                                               {",5", 0.5}}) {
    const io::Number number = io::parse_number(text, {});
    EXPECT_EQ(number.fault, Fault::none) << text;
    EXPECT_EQ(number.value, value) << text;
  }
}

TEST(Number, RefusesWhatIsNotOne) {
  for (const char* text : {"abc", "1.2.3", "1,23,4", "0x10", "1 2", "--1", "+-1", "1-", "%", "2027-03-01", "01.02.2027",
                           "1/2", "1e", "0,123.5", "#N/A", ".", "-"}) {
    EXPECT_EQ(io::parse_number(text, {}).fault, Fault::not_a_number) << text;
  }
  EXPECT_EQ(io::parse_number("1e999", {}).fault, Fault::out_of_range);
  EXPECT_EQ(io::parse_number(" ", {}).fault, Fault::empty);
}

TEST(Number, SettlesAThousandsMarkOnlyOnEvidence) {
  EXPECT_EQ(io::parse_number("1,234", {}).fault, Fault::ambiguous);
  EXPECT_EQ(io::parse_number("1,234", {.saw_point = true}).value, 1234);
  EXPECT_EQ(io::parse_number("1,234", {.delimiter = ';', .saw_comma = true}).value, 1.234);
  EXPECT_EQ(io::parse_number("1.234", {.delimiter = ';', .saw_comma = true}).fault, Fault::ambiguous);
  EXPECT_EQ(io::parse_number("1.234", {.delimiter = ';', .stated = ','}).value, 1234);
}

TEST(Csv, ReadsBackRandomCellsWithTheirLinesAcrossBatches) {
  std::mt19937 random(1);
  std::string text = "a,b\r\n";
  std::vector<std::pair<std::string, std::int64_t>> expected;
  for (std::int64_t line = 2; text.size() < 3'500'000; ++line) {
    std::string cell = "x";
    for (auto length = random() % 400; length > 0; --length) {
      cell += "abc ,;\"\n\xe9"[random() % 9];
    }
    expected.emplace_back(cell += "x", line);
    line += std::count(cell.begin(), cell.end(), '\n');
    io::append_cell(text, cell);
    text += "1\r\n";
  }
  const Sandbox box;
  box.write("f.csv", text);
  io::CsvReader reader(box / "f.csv", names);
  std::size_t seen = 0;
  io::CsvRows rows;
  for (reader.read(rows); rows.size() > 0; reader.read(rows)) {
    for (std::int64_t row = 0; row < rows.size(); ++row, ++seen) {
      ASSERT_EQ(rows.cell(row, 0), expected.at(seen).first);
      ASSERT_EQ(rows.line(row), expected.at(seen).second);
    }
  }
  EXPECT_EQ(seen, expected.size());
}

TEST(Csv, NamesWhatIsWrongWithAFile) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"1,2\n3,4\n", "no header"},
           {std::string("a\0,\0b\0", 6), "UTF-16 with no mark"},
           {"a,b\n1,2\n\"3,4\n5,6\n", "line 3: a quotation mark is never closed"},
           {"a,b\n1,2\"\n", "line 2: a quotation mark is out of place"},
           {"a,b\n" + std::string(3'000'000, 'x'), "line 2: the row is past the limit"},
           {"a,b\n1" + std::string(20'000, ',') + "\n", "line 2: the row is past the limit"}}) {
    const Sandbox box;
    box.write("f.csv", text);
    io::CsvRows rows;
    EXPECT_THAT(error_of([&] { io::CsvReader(box / "f.csv", names).read(rows); }).message(), HasSubstr(words));
  }
}

TEST(Csv, WritesFormulasAsTextAndNumbersAsTheyAre) {
  std::string row;
  for (const char* cell : {"=1+1", "@x", "+A1", "-1+1", "-0.01", "-1%", "a=b", "\t=1"}) {
    io::append_cell(row, cell);
  }
  EXPECT_EQ(row, "'=1+1,'@x,'+A1,'-1+1,-0.01,-1%,a=b,\"'\t=1\",");
}

}  // namespace
}  // namespace certa::testing
