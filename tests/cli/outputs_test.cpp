// Writing a result must destroy nothing, and a result that could not be written must not look like a success.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "io/files/atomic_file.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::StartsWith;

class Outputs : public ::testing::Test {
 protected:
  void SetUp() override {
    box.write("book.csv", book);
    box.write("x.csv", "3\n1\n2\n");
  }

  /// Users other than root must be able to enter the sandbox and run the command.
  Ran run_as(int user, int group, const std::string& arguments) const {
    return box.run(fmt::format(
        "chmod 777 . ..; cp \"$(command -v certa)\" ../certa; setpriv --reuid {} --regid {} --clear-groups ../certa {}",
        user, group, arguments));
  }

  struct stat facts_of(const std::string& name) const {
    struct stat facts{};
    EXPECT_EQ(stat((box / name).c_str(), &facts), 0) << name;
    return facts;
  }

  const std::string book = "contract,type,spot,strike,expiry,rate,volatility\neuropean,call,42,40,0.5,0.1,0.2\n";
  const std::string price = "certa price book.csv --device cpu";
  /// Hull's example 15.6 gives 4.76.
  const std::string value = "4.7594";
  Sandbox box;
};

TEST_F(Outputs, ADescriptorIsAppendedToAndNeverReplaced) {
  for (const std::string redirection : {"-o /dev/fd/1 >>log", "-o /proc/self/fd/1 >>log", "-o /dev/fd/7 7>>log",
                                        "-o link 7>>log", "-o log >>log", "-o /dev/fd/2 2>>log"}) {
    const Ran ran = box.run(fmt::format("echo earlier >log; ln -sf /dev/fd/7 link; {} {}", price, redirection));
    EXPECT_EQ(ran.status, 0) << redirection << ran.err;
    EXPECT_THAT(read_file(box / "log"), AllOf(StartsWith("earlier\ncontract"), HasSubstr(value))) << redirection;
    EXPECT_TRUE(fs::is_symlink(box / "link"));
  }
  // What the shell writes afterwards follows the result.
  box.run(fmt::format("(echo before; {} -o /dev/fd/1; echo after) >log", price));
  EXPECT_THAT(read_file(box / "log"), AllOf(StartsWith("before\ncontract"), EndsWith("ok\nafter\n")));
}

TEST_F(Outputs, AnInputIsNeverTheOutput) {
  box.run("ln -s book.csv soft.csv; ln book.csv hard.csv");
  for (const std::string& command :
       {price + " -o book.csv", price + " -o ./soft.csv", price + " -o hard.csv", price + " >>book.csv",
        price + " -o /dev/fd/5 5>>book.csv", std::string("certa price - -o book.csv <book.csv"),
        std::string("certa sort x.csv -o x.csv"), std::string("certa matmul book.csv x.csv -o x.csv")}) {
    const Ran ran = box.run(command);
    EXPECT_EQ(ran.status, 2) << command;
    EXPECT_THAT(ran.err, HasSubstr("is the same file as")) << command;
  }
  EXPECT_EQ(read_file(box / "book.csv"), book);
  EXPECT_EQ(read_file(box / "x.csv"), "3\n1\n2\n");
}

TEST_F(Outputs, AReadOnlyFileIsRefused) {
  const Ran ran = box.run("echo final >p.csv; chmod 444 p.csv; " + price + " -o p.csv");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("cannot write p.csv: the file is read-only"));
  EXPECT_EQ(error_of([&] { io::AtomicFile(box / "p.csv"); }).code(), ErrorCode::io_error);
  EXPECT_EQ(read_file(box / "p.csv"), "final\n");
}

TEST_F(Outputs, ALinkIsFollowedEvenIfItDangles) {
  EXPECT_EQ(box.run("mkdir far; ln -s p.csv far/second; ln -s far/second first; " + price + " -o first").status, 0);
  EXPECT_TRUE(fs::is_symlink(box / "first") && fs::is_symlink(box / "far/second"));
  EXPECT_THAT(read_file(box / "far/p.csv"), HasSubstr(value));

  EXPECT_THAT(box.run("ln -s loop loop; " + price + " -o loop").err, HasSubstr("Too many levels of symbolic links"));
  EXPECT_TRUE(fs::is_symlink(box / "loop"));
}

TEST_F(Outputs, AReplacedFileKeepsItsOwnerGroupAndPermissions) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "only root can make another user's file";
  }
  const std::string prepare = "yes old | head -999 >p.csv; chown 1234:5678 p.csv; chmod 660 p.csv";
  for (const int writer : {0, 4321}) {
    box.run(prepare);
    const Ran ran = run_as(writer, writer == 0 ? 0 : 5678, "price book.csv --device cpu -o p.csv");
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_THAT(read_file(box / "p.csv"), AllOf(HasSubstr(value), Not(HasSubstr("old"))));
    const struct stat facts = facts_of("p.csv");
    EXPECT_EQ(std::tuple(facts.st_uid, facts.st_gid, facts.st_mode & 0777), std::tuple(1234, 5678, 0660));
    EXPECT_THAT(box.files(), ElementsAre("book.csv", "p.csv", "x.csv"));
  }
  // The folder would let this user replace the file, but the file's own permissions do not.
  box.run(prepare);
  EXPECT_THAT(run_as(4321, 4321, "price book.csv --device cpu -o p.csv").err, HasSubstr("read-only"));
  EXPECT_THAT(read_file(box / "p.csv"), StartsWith("old"));
}

TEST_F(Outputs, StalePartialFilesGoAndLiveOnesStay) {
  io::AtomicFile live(box / "p.csv");
  live.write("from the slower writer");
  box.run("touch .p.csv.partial-123 .p.csv.partial-notes .q.csv.partial-123");
  EXPECT_EQ(box.run(price + " -o p.csv").status, 0);
  live.commit();
  EXPECT_EQ(read_file(box / "p.csv"), "from the slower writer");
  EXPECT_THAT(box.files(), ElementsAre(".p.csv.partial-notes", ".q.csv.partial-123", "book.csv", "p.csv", "x.csv"));
}

TEST_F(Outputs, AFailedWriteToStandardOutputIsAnError) {
  for (const std::string& command :
       {price, price + " -o p.csv --json", std::string("certa reduce sum x.csv --device cpu"),
        std::string("certa --help"), std::string("certa --version"), std::string("certa mersenne 127 --device cpu"),
        std::string("certa devices")}) {
    for (const std::string redirection : {" >/dev/full", " >&-"}) {
      const Ran ran = box.run(command + redirection);
      EXPECT_EQ(ran.status, 1) << command << redirection;
      EXPECT_THAT(ran.err, HasSubstr("(io_error): cannot write standard output")) << command << redirection;
    }
  }
}

TEST_F(Outputs, AClosedOrFullStandardErrorChangesNothingElse) {
  const std::string expected = box.run(price).out;
  for (const std::string redirection : {" 2>/dev/full", " 2>&-"}) {
    EXPECT_EQ(box.run("rm -f p.csv; " + price + " -o p.csv" + redirection).status, 0) << redirection;
    EXPECT_EQ(read_file(box / "p.csv"), expected);
    EXPECT_EQ(box.run("certa sort x.csv --device cpu" + redirection).out, "1\n2\n3\n");
    EXPECT_EQ(box.run("certa mersenne 127 --device cpu" + redirection).status, 0);
    EXPECT_EQ(box.run("certa price absent.csv" + redirection).status, 2);
  }
}

TEST_F(Outputs, AControlCharacterInAMessageIsMadeVisible) {
  const Ran ran = box.run("certa price \"$(printf 'a\\033[2Jb.csv')\"");
  EXPECT_THAT(ran.err, AllOf(HasSubstr("a\\x1b[2Jb.csv"), Not(HasSubstr("\x1b"))));
}

class ReportFolders : public ::testing::Test {
 protected:
  void SetUp() override {
    box.run(fmt::format("cp -L '{}'/* .; sed -i 's/^paths.*/paths = 64\\nintegration = \"grid\"/' run.toml",
                        fixture("cva").string()));
    box.run("sed -e 's/^seed.*/seed = 77/' -e '/^sensitivities/d' -e '/^allocation/d' run.toml >plain.toml");
  }

  std::map<std::string, std::string> contents_of(const std::string& folder) const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::directory_iterator(box / folder)) {
      files[entry.path().filename()] = read_file(entry.path());
    }
    return files;
  }

  Sandbox box;
};

TEST_F(ReportFolders, ARerunLeavesNoOldReportAndEveryOtherFile) {
  ASSERT_EQ(box.run("certa cva plain.toml -o clean --device cpu && certa cva run.toml -o out --device cpu").status, 0);
  ASSERT_TRUE(fs::exists(box / "out/sensitivities.csv"));
  box.run("echo mine | tee out/allocation.csv clean/allocation.csv out/notes.txt clean/notes.txt");
  box.run("touch out/.allocation.csv.partial-1");
  EXPECT_THAT(box.run("certa cva plain.toml -o out --device cpu").err, HasSubstr("removed sensitivities.csv"));
  EXPECT_EQ(contents_of("out"), contents_of("clean"));
}

TEST_F(ReportFolders, RunsThatShareAFolderNeverMixTheirReports) {
  Context context(Device::cpu());
  const std::array results{cva(context, read_cva_run(box / "run.toml")),
                           cva(context, read_cva_run(box / "plain.toml"))};
  write_cva_reports(results[0], box / "first");
  write_cva_reports(results[1], box / "second");
  for (int round = 0; round < 20; ++round) {
    auto other = std::async(std::launch::async, [&] { write_cva_reports(results[0], box / "out"); });
    write_cva_reports(results[1], box / "out");
    other.get();
    EXPECT_THAT(contents_of("out"), ::testing::AnyOf(contents_of("first"), contents_of("second")));
  }
}

TEST_F(ReportFolders, AReportNeverReplacesAFileOfTheUser) {
  for (const std::string table : {"desk,limit\n", "netting_set,time,limit\n"}) {
    box.run("mkdir -p out");
    box.write("out/exposure.csv", table);
    EXPECT_THAT(box.run("certa cva plain.toml -o out --device cpu").err, HasSubstr("a file that certa did not write"));
    EXPECT_THAT(contents_of("out"), ::testing::ElementsAre(::testing::Pair("exposure.csv", table)));
  }
}

TEST_F(ReportFolders, AReportNeverReplacesAnInputTable) {
  box.run("mv collateral.csv exposure.csv; sed -i 's/collateral.csv/exposure.csv/' run.toml");
  const std::string table = read_file(box / "exposure.csv");
  const Ran ran = box.run("certa cva run.toml -o . --device cpu");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("exposure.csv is the same file as the input"));
  EXPECT_EQ(read_file(box / "exposure.csv"), table);
  EXPECT_THAT(box.files(), Not(Contains("xva.csv")));
}

}  // namespace
}  // namespace certa::testing
