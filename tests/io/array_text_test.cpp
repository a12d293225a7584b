// Text as other programs write it. Every expected value is the array that the file was made from.
#include <fmt/core.h>

#include <random>

#include "io/array_files/array_file.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using Answer = io::TextOptions::Answer;
using EmptyRows = io::TextOptions::EmptyRows;

struct Case {
  std::string text;
  /// The array as CSV, or words of the error.
  std::string expected;
  io::TextOptions options{};
};

io::ArrayFile read(const Sandbox& box, const std::string& text, const io::TextOptions& options = {}) {
  box.write("a.txt", text);
  io::InputStream input(box / "a.txt");
  return io::read_array(input, io::Integers::kept, options);
}

/// Rows end with a slash, to keep the tables below short.
std::string spelled(const Array& array) {
  static Context context(Device::cpu());
  const Array packed = array.to_host(context);
  std::string text;
  for (std::int64_t i = 0; i < packed.size(); ++i) {
    if (packed.dtype() == DType::complex128) {
      const std::complex<double> z = packed.values<std::complex<double>>()[i];
      text += fmt::format("{}{:+}j", z.real(), z.imag());
    } else {
      text += packed.dtype() == DType::int64 ? fmt::format("{}", packed.values<std::int64_t>()[i])
                                             : fmt::format("{}", packed.values<double>()[i]);
    }
    text += i + 1 == packed.size() ? "" : (i + 1) % packed.shape().back() == 0 ? "/" : " ";
  }
  return text;
}

void expect_arrays(const std::vector<Case>& cases) {
  const Sandbox box;
  for (const auto& [text, expected, options] : cases) {
    try {
      EXPECT_EQ(spelled(read(box, text, options).array), expected) << text;
    } catch (const Error& error) {
      ADD_FAILURE() << text << error.what();
    }
  }
}

void expect_errors(const std::vector<Case>& cases) {
  const Sandbox box;
  for (const Case& one : cases) {
    SCOPED_TRACE(one.text.substr(0, 200));
    EXPECT_THAT(error_of([&] { read(box, one.text, one.options); }).what(), HasSubstr(one.expected));
  }
}

const std::string matrix = "1.5 2.5 3.5/4.5 5.5 6.5";
const std::string column = "1.5/2.5/3.5";

TEST(ArrayText, FromNumpy) {
  expect_arrays({{"1.500000000000000000e+00 2.5e+00 3.5e+00\n4.5e+00 5.5e+00 6.5e+00\n", matrix},
                 {"# a,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n# the \"end\n", matrix},
                 {"####\n#note! x\n1.5,2.5,3.5\n#7,8,9\n4.5,5.5,6.5\n####\n", matrix},
                 {"# 1 2 3\n1.5\t2.5\t3.5\n4.5\t5.5\t6.5\n", matrix},
                 {"120 200 255\n64 128 192\n", "120 200 255/64 128 192"},
                 {"1 101.5\n2 199.25\n3 150.0\n", "1 101.5/2 199.25/3 150"},
                 {"1 234\n", "1 234"},
                 {"1.500 2.250\n", "1.5 2.25"},
                 {"0,1,2\n3,4,5\n", "0 1 2/3 4 5"},
                 {"1,2,3\n4.5,5.5,6.5\n", "1 2 3/4.5 5.5 6.5"},
                 {"nan inf\n-inf 1\n", "nan inf/-inf 1"},
                 {"9007199254740993 -9223372036854775808\n", "9007199254740993 -9223372036854775808"},
                 {" (1.0e+00+2.0e+00j)  (3.0e+00-4.0e-01j)\n", "1+2j 3-0.4j"}});
  EXPECT_EQ(read(Sandbox(), "0.0e+00 0.0\n").array.dtype(), DType::float64);
}

TEST(ArrayText, FromPandas) {
  expect_arrays(
      {{",0,1,2\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n", matrix},
       {",a,b,c\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n", matrix},
       {"\ta\tb\tc\n0.5\t1.5\t2.5\t3.5\n0.7\t4.5\t5.5\t6.5\n", matrix},
       {";0;1;2\n7;1,5;2,5;3,5\n3;4,5;5,5;6,5\n", matrix},
       {",2019,2020,2021\nx,1.5,2.5,3.5\ny,4.5,5.5,6.5\n", matrix},
       {"date,a,b,c\n2026-01-01 09:30:00,1.5,2.5,3.5\n2026-01-02 09:30:00,4.5,5.5,6.5\n", matrix},
       {",,a,b,c\nx,1,1.5,2.5,3.5\nx,2,4.5,5.5,6.5\n", matrix},
       {",A,A,B\n,0,1,2\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n", matrix},
       {",v,v,v\n,min,mean,max\nkey,,,\n7,1.5,2.5,3.5\n3,4.5,5.5,6.5\n", matrix},
       {",,v,v,v\n,,min,mean,max\nkey,day,,,\nx,1,1.5,2.5,3.5\nx,2,4.5,5.5,6.5\n", matrix},
       {",v,v,v\nstat,min,mean,max\n7,1.5,2.5,3.5\n3,4.5,5.5,6.5\n", matrix},
       {",v,v,v\nyear,2019,2020,2021\nkey,,,\nx,1.5,2.5,3.5\ny,4.5,5.5,6.5\n", matrix, {.header = Answer::yes}},
       {",v,v,v\nsize,10,20,30\n7,1.5,2.5,3.5\n3,4.5,5.5,6.5\n", matrix, {.header = Answer::yes}},
       {",v,v,v\nx,1.5,2.5,3.5\ny,4.5,5.5,6.5\n", matrix, {.header = Answer::no}},
       {",Unnamed: 0,a,b,c\n0,0,1.5,2.5,3.5\n1,1,4.5,5.5,6.5\n", matrix},
       {"a,b,c\r\r\n1.5,2.5,3.5\r\r\n4.5,5.5,6.5\r\r\n", matrix},
       {"0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", matrix, {.header = Answer::yes}},
       {"a,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n", matrix, {.header = Answer::yes}},
       {"0,1\n2.5,3.5\n", "0 1/2.5 3.5", {.header = Answer::no}},
       {"id,a\n1,5\n2,7\n", "5/7", {.row_labels = Answer::yes}},
       {"id,a\n1,5\n2,7\n", "1 5/2 7", {.row_labels = Answer::no}},
       {",0\n0,1.5\n1,2.5\n2,3.5\n", column},
       {",0\n0,5\n1,7\n", "5/7"},
       {"x\n1,5\n2,5\n3,5\n", column},
       {",a,b\n0,True,False\n", "1 0"},
       {"t,x\n0,5\n1,7\n", "0 5/1 7"}});
}

TEST(ArrayText, FromR) {
  expect_arrays({{"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2.5,3.5\n\"2\",4.5,5.5,6.5\n", matrix},
                 {"\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;2,5;3,5\n\"2\";4,5;5,5;6,5\n", matrix},
                 {"\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2.5 3.5\n\"2\" 4.5 5.5 6.5\n", matrix},
                 {"\"a\" \"b\" \"c\"\n\"row one\" 1.5 2.5 3.5\n\"row two\" 4.5 5.5 6.5\n", matrix},
                 {"\"1\" \"2\" \"3\"\n\"1\" 1.5 2.5 3.5\n\"2\" 4.5 5.5 6.5\n", matrix},
                 {"\"\",\"0.1\",\"0.2\",\"0.3\"\n\"5\",1.5,2.5,3.5\n\"9\",4.5,5.5,6.5\n", matrix},
                 {"\"7\",\"8\",\"9\"\n1.5,2.5,3.5\n4.5,5.5,6.5\n", matrix},
                 {"\"1\" 1.5 2.5 3.5\n\"2\" 4.5 5.5 6.5\n", matrix},
                 {"\"x\"\n\"1\" 1.5\n\"2\" 2.5\n\"3\" 3.5\n", column},
                 {"\"\",\"x\"\n\"1\",1+2i\n\"2\",-Inf\n", "1+2j/-inf+0j"}});
}

TEST(ArrayText, FromMatlabLabviewAndSpreadsheets) {
  expect_arrays({{"   1.5000000e+00   2.5000000e+00   3.5000000e+00\n   4.5e+00   5.5e+00   6.5e+00\n", matrix},
                 {"% note 1 2\n   1.5\t   2.5\t   3.5\t\n   4.5\t   5.5\t   6.5\t\n", matrix},
                 {"Row,A1,A2,A3\nx,1.5,2.5,3.5\ny,4.5,5.5,6.5\n", matrix},
                 {"1.500\t2.500\t3.500\r\n4.500\t5.500\t6.500\r\n", matrix},
                 {"1,500\t2,500\t3,500\r\n4,500\t5,500\t6,500\r\n", matrix, {.decimal_mark = ','}},
                 {"1.000 +2.000 i\t3.000 -4.000 i\r\n", "1+2j 3-4j"},
                 {"sep=;\r\n1,5\r\n2,5\r\n3,5\r\n", column},
                 {"1,5\r\n2,5\r\n3,5\r\n", column, {.decimal_mark = ','}},
                 {"1,5\r\n2\r\n", "1.5/2", {.decimal_mark = ','}},
                 {"\"1,5\",\"2,5\"\n3,4\n", "1.5 2.5/3 4", {.decimal_mark = ','}},
                 {"1,5\n2,5\n", "1 5/2 5"},
                 {"1,250,128\n2,100,255\n", "1 250 128/2 100 255"},
                 {"1.250,50\n980,25\n", "1250.5/980.25", {.decimal_mark = ','}},
                 {"x\n1,5\n2,5\n", "1 5/2 5", {.delimiter = ','}},
                 {"1,234\n12,500\n", "1234/12500", {.decimal_mark = '.', .delimiter = io::no_delimiter}},
                 {"1\u00a0234,5;2\n", "1234.5 2"},
                 {"Report,,\n,,\n1.5,2.5,3.5\n\n4.5,5.5,6.5\n,,\n", matrix},
                 {",a,b,\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n", matrix},
                 {",a,b,c\r,1.5,2.5,3.5\r,4.5,5.5,6.5", matrix},
                 {",1.5,2.5,3.5,\n,4.5,5.5,6.5,\n", matrix},
                 {"\"first\nname\",b,c\nkg,-,m\n1.5, 2.5, 3.5\n4.5, 5.5, 6.5\n", matrix},
                 {"2026 export\na,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n", matrix, {.header = Answer::yes}}});
}

TEST(ArrayText, NeverLosesAMissingValue) {
  expect_arrays({{"\"x\"\nNA\nNA\n1.5\n22.5\n", "nan/nan/1.5/22.5"},
                 {"NA,NA\n1,2\n", "nan nan/1 2"},
                 {"#N/A\n1\nnull\n", "nan/1/nan"},
                 {"a,b\n,2\n3,\n", "nan 2/3 nan"},
                 {"a,b\n1,\n3,\n", "1 nan/3 nan"},
                 {"1,\n3,4\n", "1 nan/3 4"},
                 {",a,b\n0,,\n1,3,4\n", "nan nan/3 4"},
                 {",a,b\nx,,\ny,3,4\n", "nan nan/3 4"},
                 {",0,1\n2026-03-16,,\n2026-03-17,3,4\n", "nan nan/3 4"},
                 {"date,ticker,d\n2026-01-02,A,\n2026-01-02,B,\n2026-01-05,A,2\n", "nan/nan/2"},
                 {"\"date\",\"ticker\",\"d\"\n\"2026-01-02\",\"A\",NA\n\"2026-01-05\",\"A\",2\n", "nan/2"},
                 {"2026-01-02,A,\n2026-01-05,A,2\n", "nan/2", {.header = Answer::no}},
                 {"Channel 1\nn.a.\n \n3\n", "nan/3"},
                 {"\"a\" \"b\"\n\"x\" NA NA\n\"y\" 3 4\n", "nan nan/3 4"},
                 {",2.5\n3,4\n", "nan 2.5/3 4", {.header = Answer::no}},
                 {"x\n\"\"\n1\n\"\"\n\n", "nan/1/nan", {.empty_rows = EmptyRows::nan}},
                 {"a,b\n,\n1,2\n,\n", "nan nan/1 2/nan nan", {.empty_rows = EmptyRows::nan}},
                 {"1\n\n2\n", "1/2", {.empty_rows = EmptyRows::skip}}});
  expect_errors({{"x\n\"\"\n1.5\n", "line 2: the row is empty"},
                 {"x\n1.5\n\"\"\n", "line 3: the row is empty"},
                 {"x\r\n\r\n1.5\r\n", "--empty-rows nan"},
                 {"1\n2\n\n3\n", "line 3: the row is empty"},
                 {"a,b\n,\n1,2\n", "line 2: the row is empty"},
                 {",2.5\n3,4\n", "--header no"},
                 {"x\n-\n1\n", "line 2, column 1: '-' is not a number"},
                 {"?\n1\n", "'?' is not a number"},
                 {"2026-01-02,A,\n2026-01-05,A,2\n", "--header no"},
                 {"1,2\n#Error,5\n7,8\n", "'#Error' is not a number"},
                 {"1\n#Div/0!\n7\n", "'#Div/0!' is not a number"},
                 {"1,2\n########,5\n7,8\n", "'########' is not a number"},
                 {"Err:502\n1\n2\n", "'Err:502' is not a number"},
                 {"#DIV/0!,1\n2,3\n", "'#DIV/0!' is not a number"}});
  EXPECT_THAT(read(Sandbox(), "1,NA\nNA,NA\n").warnings,
              ::testing::ElementsAre(HasSubstr("line 1, column 2: a missing value was read as NaN, as were 2 more")));
}

TEST(ArrayText, ThatReadsTwoWaysNamesTheOption) {
  expect_errors({{"0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", "--header yes"},
                 {"0,1,2\n7,8,9\n", "--header yes"},
                 {"0\n1.5\n2.5\n", "--header yes"},
                 {"0,1,2\n1,2.5,3\n4.5,16,7\n", "--header yes"},
                 {"0,1\n1.5,2.5\n0,1\n4.5,5.5\n", "--header yes"},
                 {"0,1\n1.5,2.5\n0,1\n4.5,5.5\n", "line 3: the header is repeated", {.header = Answer::yes}},
                 {",v,v\nyear,2019,2020\nx,1.0,2.0\n", "gives two columns the same name"},
                 {",v,v\n,min,max\nkey,,\nx,1.0,2.0\n", "pandas names the row labels in this way"},
                 {"x\n1\t4\n2\t20\n", "names 1 of 2 columns"},
                 {"1.250,50\n980,25\n", "its points may group thousands"},
                 {"$1,250.50\n$2,500.25\n", "--delimiter none"},
                 {"1,50 \u20ac\n2,50 \u20ac\n", "--decimal comma"},
                 {"1,5E-03\n2,5E-03\n", "--decimal comma"},
                 {"1,250,000\n2,500,000\n", "a zero follows a comma"},
                 {"(1,2) (3,4)\n", "Write a complex number as 1+2j"},
                 {"2019,2020\n1.5,2.5\n", "consecutive years"},
                 {"False,True\n3,4\n", "truth values"},
                 {"id,2019,2020\nx,1,2\n", "--header yes"},
                 {"time,1,2\n0,5,6\n", "--header yes"},
                 {"a,b,\n5,6,0\n7,8,1\n", "the last column has no name"},
                 {"index,a\n0,5\n1,7\n", "--row-labels yes"},
                 {"V1 V2\n1 5 6\n2 7 8\n", "names 2 of 3 columns"},
                 {" a b\n7 5 6\n3 7 8\n", "names 2 of 3 columns"},
                 {"x\n1 1.5\n2 2.5\n", "names 1 of 2 columns"},
                 {"1,5\n0.5,1.0\n0.5,1.0\n0.5,1.0\n", "rising integers"},
                 {"a,b\n1,5,2,5\n", "names 2 of 4 columns"},
                 {"tenor,a\n1Y,5\n2Y,7\n", "--row-labels yes"},
                 {"mass,a\n1.5 kg,5\n", "'1.5 kg' is not a number"},
                 {"cost,a\nCHF 1.50,5\n", "'CHF 1.50' is not a number"},
                 {"name,a\nx,5\ny,7\nTotal,12\n", "line 4, column 1: 'Total' labels a row"},
                 {"name,a\nx,5\n#2,7\n", "may start a comment"},
                 {",0,1\n0,5,6\n,0,1\n0,7,8\n", "line 3: the header is repeated"},
                 {"about 12.5\n3\n", "a mistyped number"},
                 {"name,a\nx,about 12\ny,3\n", "a mistyped number"},
                 {"1,2\na,b\n3,4\n", "line 2, column 1: 'a' is not a number"},
                 {"My numbers\n1,5\n2,5\n", "--decimal comma"},
                 {"1,5\n2\n", "--decimal comma"},
                 {"1,05\n2,5\n", "--decimal comma"},
                 {"x\n1,234\n", "--delimiter none"},
                 {"1,500\t2,500\n", "--decimal point"},
                 {"1.500;2.500\n", "--decimal point"},
                 {"1.500\t987\n", "--decimal point"},
                 {"1 234,5;2\n", "A space never groups thousands"},
                 {"1 2 3\n4 5\n", "line 2: the row ends after 2 of 3 columns"},
                 {"1,\"2\n3,4\n", "never closed"}});
}

TEST(ArrayText, KeepsItsLayoutAndLineNumbersPastTheSample) {
  std::mt19937 random(1);
  std::string text = ",a,b\r\n";
  std::vector<double> expected;
  constexpr int rows = 20'000;
  for (int row = 0; row < rows; ++row) {
    expected.push_back(std::normal_distribution<>()(random));
    expected.push_back(random() % 1000);
    text += fmt::format("\"r,\n{}\",{},{}\r\n", row, expected[2 * row], expected[2 * row + 1]);
  }
  const Sandbox box;
  const Array array = read(box, text).array;
  EXPECT_EQ(array.shape(), (Shape{rows, 2}));
  EXPECT_TRUE(std::ranges::equal(array.values<double>(), expected));
  std::string points;
  for (int row = 0; row < 2000; ++row) {
    points += "1.250\t2.500\n";
  }
  expect_errors({{text + "x,1,?\r\n", fmt::format("line {}, column 3", 2 * rows + 2)},
                 {points + "1,5\t2\n", "line 2001, column 1: '1,5' implies a decimal comma"}});
}

std::string octave(const std::string& type, const std::string& body) {
  return "# Created by Octave 8.4.0, Mon Mar 16 09:00:00 2026 UTC\n# name: A\n# type: " + type + "\n" + body + "\n\n";
}

TEST(ArrayText, FromOctave) {
  const std::string two_by_three = "# rows: 2\n# columns: 3\n";
  expect_arrays({{octave("matrix", two_by_three + " 1.5 2.5 3.5\n 4.5 5.5 6.5\n"), matrix},
                 {octave("int32 matrix", "# ndims: 2\n 2 3\n  1\n  4\n  2\n  5\n  3\n  6\n"), "1 2 3/4 5 6"},
                 {octave("matrix", "# ndims: 3\n 1 2 2\n 1\n 2\n 3\n NA\n"), "1 3/2 nan"},
                 {octave("complex matrix", "# rows: 1\n# columns: 2\n (1,2) (3,-4.5)\n"), "1+2j 3-4.5j"},
                 {octave("diagonal matrix", two_by_three + "7\n8\n"), "7 0 0/0 8 0"},
                 {octave("double_range", "# base, limit, increment\n1 10 4\n"), "1 5 9"},
                 {octave("range", "# base, limit, increment\n0 0.3 0.1\n"), "0 0.1 0.2 0.3"},
                 {octave("range", "# base, limit, increment\n3 0.6 -1\n"), "3 2 1"},
                 {octave("scalar", "2.5\n"), "2.5"}});
  expect_errors({{octave("matrix", two_by_three + " 1 2 3\n"), "promises 6 numbers, and the file has 3"},
                 {octave("scalar", "1\n") + "# name: B\n# type: scalar\n2\n", "several variables"},
                 {octave("sparse matrix", "# nnz: 1\n" + two_by_three + "1 1 5\n"), "full(A)"},
                 {octave("string", "# elements: 1\n# length: 1\n5\n"), "the type 'string'"},
                 {octave("range", "# base, limit, increment\n1 1e12 1\n"), "past the limit"}});
}

TEST(ArrayText, FromLabviewMeasurements) {
  const std::string header =
      "LabVIEW "
      "Measurement\t\r\nWriter_Version\t2\r\nSeparator\tTab\r\nDecimal_Separator\t,\r\n***End_of_Header***\t\r\n";
  const std::string segment = "\t\r\nChannels\t3\r\nSamples\t1\t1\t1\r\n***End_of_Header***\t\r\n";
  const std::string names = "X_Value\ta\tb\tc\tComment\r\n";
  const std::string first = header + segment + names + "0,25\t1,500\t2,500\t3,500\tnote\r\n";
  expect_arrays({{first + segment + names + "\t4,500\t5,500\t6,500\r\n", matrix}});
  expect_errors({{first + segment + "X_Value\tz\tComment\r\n\t1\r\n", "the first segment's channels"},
                 {first + "\t1,0\r\n", "column 3 holds no number"}});
}

}  // namespace
}  // namespace certa::testing
