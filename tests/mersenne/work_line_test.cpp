#include "mersenne/gimps/work_line.hpp"

#include <fmt/format.h>

#include "support/support.hpp"

namespace certa::testing {
namespace {

const std::string id = "0123456789ABCDEF0123456789ABCDEF";

std::string read(const std::string& text) {
  const std::optional<mersenne::WorkLine> line = mersenne::parse_work_line(text);
  if (!line) {
    return "comment";
  }
  const MersenneTask& task = line->task;
  return fmt::format("{} {}{}{}{}{}", task.squarings > 0 ? fmt::format("cert {} of", task.squarings) : name(task.test),
                     task.exponent, task.known_factors.empty() ? "" : "/", fmt::join(task.known_factors, "/"),
                     task.assignment.empty() ? "" : " " + task.assignment, line->remarks.empty() ? "" : " !");
}

TEST(WorkLines, EveryFormIsRead) {
  const std::map<std::string, std::string> forms{
      {"Test=86243", "ll 86243"},
      {"Test=86243,60", "ll 86243"},
      {"Test=86243,60,0", "ll 86243 !"},
      {"Test=" + id + ",86243,60,1", "ll 86243 " + id},
      {"DoubleCheck=N/A,86243,60,1", "ll 86243"},
      {"doublecheck = n/a , 86243 , 60 , 1 , # soon", "ll 86243"},
      {"TEST=0,86243", "ll 86243"},
      {"Test=0123456789abcdef0123456789abcdef,86243", "ll 86243 " + id},
      {"Test=12345678901234567890123456789012,86243", "ll 86243 12345678901234567890123456789012"},
      {"Test=N/A,86243,60,1,1440K", "ll 86243 !"},
      {"Test=3M,86243", "ll 86243 !"},
      {"PRP=86243", "prp 86243"},
      {"PRP=" + id + ",86243", "prp 86243 " + id},
      {"PRP=1,2,3021377,-1,75,0", "prp 3021377"},
      {"PRP=" + id + ",1,2,86243,-1,76,1.3", "prp 86243 " + id + " !"},
      {"PRPDC=" + id + ",1,2,86243,-1,75,0,3,1", "prp 86243 " + id},
      {"B1=500000,B2=9000000;PRP=1,2,86243,-1", "prp 86243"},
      {R"(PRP=N/A,1,2,1063,-1,"1485761479")", "prp 1063/1485761479"},
      {R"(PRPDC=1,2,46601,-1,99,0,3,5,"279607, 372809")", "prp 46601/279607/372809"},
      {"Cert=" + id + ",1,2,86243,-1,337", "cert 337 of 86243 " + id},
      {"CERT=1,2,86243,-1,337", "cert 337 of 86243"},
      {"# Test=11", "comment"},
      {"// a", "comment"},
      {"\\\\ a", "comment"},
      {"; a", "comment"},
      {"[Queue #1]", "comment"},
      {"", "comment"}};
  for (const auto& [text, expected] : forms) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST(WorkLines, WhatIsWrongOrForeignNamesItsField) {
  const std::map<std::string, std::string> lines{{"Factor=N/A,86243,60,61", "no 'Factor' work"},
                                                 {"B1=5;PFactor=1,2,86243,-1,60,2", "no 'PFactor' work"},
                                                 {R"(Pminus1=1,2,1063,-1,5,6,"1485761479")", "no 'Pminus1' work"},
                                                 {"ECM2=1,2,1277,-1,5,6,7", "no 'ECM2' work"},
                                                 {"86243", "has no ="},
                                                 {"Test=", "0 fields"},
                                                 {"Test=8624x", "field p is '8624x'"},
                                                 {"Test=99999999999999999999", "field ID"},
                                                 {"Test=86243,,1", "field bits"},
                                                 {"Test=71,9973", "field bits is 9973"},
                                                 {"Test=" + id.substr(1) + ",86243", "field ID"},
                                                 {"Test=140000001", "composite because its exponent is"},
                                                 {"Test=2147483647", "out of range"},
                                                 {R"(Test=11,"23")", "known factors"},
                                                 {"PRP=1,2,86243,1", "fields k, b and c are 1, 2 and 1"},
                                                 {"PRP=1,2,86243,-1,75", "5 fields"},
                                                 {"PRP=1,2,86243,-1,75,0,5,1", "field base is 5"},
                                                 {"PRP=1,2,86243,-1,75,0,3,4", "field type is 4"},
                                                 {R"(PRP=1,2,1063,-1,75,0,3,1,"1485761479")", "field type is 1"},
                                                 {R"(PRP=1,2,1063,-1,"1485761477")", "does not divide"},
                                                 {R"(PRP=1,2,1063,-1,"1485761479)", "quotation mark"},
                                                 {"Cert=1,2,86243,-1,0", "field squarings is 0"}};
  for (const auto& line : lines) {
    EXPECT_THAT(error_of([&] { read(line.first); }).message(), HasSubstr(line.second)) << line.first;
  }
}

}  // namespace
}  // namespace certa::testing
