#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/samples.hpp"
#include "mersenne/reference.hpp"
#include "mersenne/run/residue_log.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAreArray;

std::vector<Json> results_in(const Sandbox& box) {
  std::vector<Json> results;
  std::istringstream lines(read_file(box / "results.txt"));
  for (std::string line; std::getline(lines, line);) {
    results.push_back(Json::parse(line));
  }
  return results;
}

std::vector<int> exponents_in(const Sandbox& box) {
  std::vector<int> exponents;
  for (const Json& result : results_in(box)) {
    exponents.push_back(result["exponent"]);
  }
  return exponents;
}

/// The 3 that a PRP test starts from.
void write_certificate(const Sandbox& box, int exponent) {
  box.write(fmt::format("M{}.cert", exponent), "\3" + std::string((exponent - 1) / 8, '\0'));
}

using WorkFiles = OnEachDevice;
CERTA_ON_EACH_DEVICE(WorkFiles);

TEST_P(WorkFiles, EachKindOfLineGivesItsResult) {
  const Sandbox box;
  box.write("worktodo.txt", fmt::format("DoubleCheck={0},10007,60,1\nPRP=1,2,11213,-1,75,0\nPRPDC=1,2,10007,-1,"
                                        "\"240169\"\nCert={0},1,2,10007,-1,40\n",
                                        id));
  write_certificate(box, 10007);
  const Ran ran =
      box.run("certa mersenne --work . --user 'a\"b' --computer c --json --device " + to_string(GetParam()));
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  std::vector<Json> results = results_in(box);
  ASSERT_EQ(results.size(), 4);
  for (Json& result : results) {
    EXPECT_THAT(result["timestamp"].get<std::string>(),
                ::testing::MatchesRegex("20[0-9]{2}-[0-9]{2}-[0-9]{2} [0-9:]{8}"));
    EXPECT_EQ(result["program"]["name"], "certa");
    EXPECT_EQ(result["user"], "a\"b");
    EXPECT_EQ(result["error-code"], "00000000");
    EXPECT_GT(result["fft-length"], 0);
    EXPECT_EQ(result["shift-count"] > 0, result["worktype"] != "Cert");
    for (const char* key : {"timestamp", "program", "user", "computer", "error-code", "fft-length", "shift-count"}) {
      EXPECT_EQ(result.erase(key), 1);
    }
  }
  const std::string md5 = box.run("md5sum <proof/11213-3.proof").out.substr(0, 32);
  EXPECT_EQ(results[0], (Json{{"status", "C"},
                              {"exponent", 10007},
                              {"worktype", "LL"},
                              {"aid", id},
                              {"res64", fmt::format("{:016x}", reference_res64(MersenneTest::ll, 10007, 10005))}}));
  EXPECT_EQ(results[1], (Json{{"status", "P"},
                              {"exponent", 11213},
                              {"worktype", "PRP-3"},
                              {"res64", "0000000000000001"},
                              {"residue-type", 1},
                              {"res2048", std::string(511, '0') + "1"},
                              {"errors", {{"gerbicz", 0}}},
                              {"proof", {{"version", 2}, {"power", 3}, {"hashsize", 64}, {"md5", md5}}}}));
  mpz_class residue;
  const mpz_class modulus = mersenne_number(10007);
  mpz_powm(residue.get_mpz_t(), mpz_class(3).get_mpz_t(), mpz_class(modulus - 1).get_mpz_t(), modulus.get_mpz_t());
  EXPECT_EQ(mpz_class(results[2]["res2048"].get<std::string>(), 16), residue & mersenne_number(2048));
  EXPECT_EQ(results[2]["residue-type"], 5);
  EXPECT_EQ(results[2]["known-factors"], Json::array({"240169"}));
  // By Python: hashlib.sha3_256(pow(3, 2**40, 2**10007 - 1).to_bytes(1251, "little")).digest()[::-1].hex()
  EXPECT_EQ(results[3], (Json{{"exponent", 10007},
                              {"worktype", "Cert"},
                              {"squarings", 40},
                              {"aid", id},
                              {"sha3-hash", "981c15981b36ff0871b532a620f03f89544664afc76e58f8aa889d940510df85"}}));
  EXPECT_THAT(box.files(), ElementsAre(".certa-locks", "M10007.ll.log", "M10007.prp.log", "M11213.prp.log", "proof",
                                       "results.txt", "worktodo.txt"));
}

TEST(WorkFolder, LinesThatAreNotItsOwnStayByteForByteAndAreNamedOnce) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const Sandbox box;
    const std::string foreign =
        fmt::format("# caf\xe9{0}{0}  Factor=N/A,1277,60,61 \t{0}Test=12{0}Cert=1,2,61,-1,5{0}", end);
    box.write("worktodo.txt", fmt::format("\xef\xbb\xbftest=61{}{} prp = 1,2,89,-1 // mine", end, foreign));
    const Ran ran = box.run(work + " --json");
    EXPECT_EQ(ran.status, 0);
    EXPECT_THAT(exponents_in(box), ElementsAre(61, 89));
    EXPECT_EQ(read_file(box / "worktodo.txt"), "\xef\xbb\xbf" + foreign);
    EXPECT_THAT(ran.err, AllOf(HasSubstr("worktodo.txt, line 4 stays: certa does no 'Factor' work"),
                               HasSubstr("line 5 stays: mersenne: M12 is composite"),
                               HasSubstr("line 6 stays: cannot read ./M61.cert")));
    EXPECT_EQ(ran.err.find("'Factor'"), ran.err.rfind("'Factor'"));
  }
}

TEST(WorkFolder, WithNothingToDoItNamesTheFileAndTheReason) {
  const auto refusal = [](const std::string& setup) {
    const Ran ran = Sandbox().run("mkdir d; " + setup + "; certa mersenne --work d --device cpu");
    EXPECT_EQ(ran.status, 2) << setup;
    EXPECT_THAT(ran.err, HasSubstr("d/worktodo.txt"));
    return ran.err;
  };
  EXPECT_THAT(refusal("rmdir d"), HasSubstr("d is not a folder"));
  EXPECT_THAT(refusal(":"), HasSubstr("No such file"));
  EXPECT_THAT(refusal("mkdir d/worktodo.txt"), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal("touch d/worktodo.txt"), HasSubstr("it is empty"));
  EXPECT_THAT(refusal("echo Factor=1277,60,61 >d/worktodo.txt"), HasSubstr("no work that certa can do"));
  EXPECT_THAT(refusal("printf '\\377\\376T\\0e\\0' >d/worktodo.txt"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal("truncate -s 1G d/worktodo.txt"), HasSubstr("has over"));
  EXPECT_EQ(Sandbox().run("echo Test=61 >worktodo.txt; " + work + " --check off").status, 2);
}

TEST(WorkFolder, AdditionsJoinTheEndAndEarlierResultsStay) {
  const Sandbox box;
  box.write("worktodo.txt", "Test=61\r\nFactor=1277,60,61");
  box.write("worktodo.add", "\xef\xbb\xbfTest=61\r\nECM2=1");
  box.write("results.txt", "{\"exponent\":3}");
  EXPECT_EQ(box.run(work).status, 0);
  EXPECT_THAT(exponents_in(box), ElementsAre(3, 61, 61));
  EXPECT_EQ(read_file(box / "worktodo.txt"), "Factor=1277,60,61\r\nECM2=1\r\n");
  EXPECT_FALSE(fs::exists(box / "worktodo.add"));
}

TEST(WorkFolder, ItWaitsForAnotherProgramsLockAndKeepsWhatThatWrote) {
  for (const std::string file : {"worktodo.txt", "worktodo.add", "results.txt"}) {
    const Sandbox box;
    box.write("worktodo.txt", "Test=61\n");
    box.write("worktodo.add", "");
    const Ran ran =
        box.run(fmt::format("touch -d '1 hour ago' {0}.lck; {1} >/dev/null & sleep 0.3; cat worktodo.txt results.txt; "
                            "echo Test=89 >>worktodo.txt; rm {0}.lck; wait $!",
                            file, work));
    EXPECT_EQ(ran.status, 0);
    EXPECT_EQ(ran.out, "Test=61\n") << file;
    EXPECT_THAT(exponents_in(box), ElementsAre(61, 89));
  }
}

TEST(WorkFolder, ProcessesShareItAndDoEachLineOnce) {
  const Sandbox box;
  std::vector<int> exponents;
  std::string lines;
  for (int exponent = 2001; exponents.size() < 40; exponent += 2) {
    if (mpz_probab_prime_p(mpz_class(exponent).get_mpz_t(), 20) > 0) {
      exponents.push_back(exponent);
      lines += fmt::format("{}={}\n", exponents.size() % 2 == 0 ? "Test" : "PRP", exponent);
    }
  }
  box.write("worktodo.txt", lines);
  const Ran ran = box.run("for i in 1 2 3 4; do " + work + " & done; wait");
  EXPECT_THAT(exponents_in(box), UnorderedElementsAreArray(exponents)) << ran.err;
  EXPECT_EQ(read_file(box / "worktodo.txt"), "");
}

TEST(WorkFolder, ASecondProcessTakesOtherWorkOrRefusesAndAStoppedOneKeepsItsLine) {
  const Sandbox box;
  box.write("worktodo.txt", "PRP=1000639\nTest=61\n");
  const Ran ran =
      box.run(fmt::format("{0} --report-every 100 2>log & until grep -q res64 log; do sleep 0.01; done; {0} && {0}; "
                          "echo $? >second; kill $!; wait $!",
                          work));
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(exponents_in(box), ElementsAre(61));
  EXPECT_EQ(read_file(box / "second"), "2\n");
  EXPECT_THAT(ran.err, HasSubstr("other processes are doing all the work"));
  EXPECT_EQ(read_file(box / "worktodo.txt"), "PRP=1000639\n");
  EXPECT_TRUE(fs::exists(box / "M1000639.prp.ckpt"));
}

/// Breaks a run at each call that changes a file, in turn, and then runs it again.
void break_at_every_step(const std::string& how) {
  int step = 1;
  for (;; ++step) {
    SCOPED_TRACE(step);
    const Sandbox box;
    box.write("worktodo.txt", "PRP=1,2,127,-1\nFactor=1277,60,61\nTest=61\nTest=61\n");
    box.write("worktodo.add", "Cert=1,2,89,-1,5\n");
    write_certificate(box, 89);
    const std::string command = fmt::format("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD={} {} --proof-power 2",
                                            fixture("stand_in_disk.so").string(), work);
    const Ran broken = box.run(fmt::format("{} CERTA_TEST_STEP={} {}; exit $?", how, step, command));
    if (broken.status == 0 && broken.err.find("[the disk is full]") == std::string::npos) {
      break;
    }
    ASSERT_TRUE(how.empty() ? broken.status == 137 : broken.status <= 1) << broken.err;
    // The dead process's locks are made old, so that the next need not wait to be sure of that.
    const Ran again = box.run("touch -c -d '1 minute ago' *.lck; " + command);
    ASSERT_THAT(exponents_in(box), ElementsAre(127, 61, 61, 89)) << broken.err << again.err;
    ASSERT_EQ(read_file(box / "worktodo.txt"), "Factor=1277,60,61\n");
    ASSERT_EQ(results_in(box)[0]["proof"]["md5"], box.run("md5sum <proof/127-2.proof").out.substr(0, 32));
    ASSERT_EQ(box.run("ls -A . proof | grep -E 'ckpt|resid|receipt|partial|[.]add$|taken|[.]cert$|txt.lck$'").out, "");
  }
  EXPECT_GT(step, 100);
}

TEST(WorkFolder, KilledAtEveryStepItRecordsEachResultOnce) { break_at_every_step(""); }
TEST(WorkFolder, SoItDoesWhenTheDiskFillsAtEveryStep) { break_at_every_step("CERTA_TEST_DISK_FULL=1"); }

TEST(WorkFolder, AReceiptOfFormatOneCompletesAResultThatWasCutShort) {
  const Sandbox box;
  box.write("results.txt", "{\"expon");
  box.write("worktodo.txt", "Test=61\n");
  box.write(".certa-receipt-61-ll",
            "certa receipt 1\n61 1 0 1 0 \"worktodo.txt\" \"results.txt\"\nTest=61\n{\"exponent\":61,\"kept\":true}\n");
  EXPECT_EQ(box.run(work).status, 0);
  EXPECT_EQ(read_file(box / "results.txt"), "{\"exponent\":61,\"kept\":true}\n");
  EXPECT_THAT(read_file(box / "worktodo.txt"), IsEmpty());
}

TEST(WorkFolder, AReceiptGoesToTheFilesThatItNames) {
  const Sandbox box;
  box.write("my work.txt", "Test=61\n");
  box.write("worktodo.txt", "Test=89\n");
  box.write(".certa-receipt-61-ll", "certa receipt 1\n61 1 0 1 0 \"my work.txt\" \"mine\"\nTest=61\nthe result\n");
  EXPECT_EQ(box.run(work).status, 0);
  EXPECT_EQ(read_file(box / "mine"), "the result\n");
  EXPECT_THAT(read_file(box / "my work.txt"), IsEmpty());
  EXPECT_THAT(exponents_in(box), ElementsAre(89));
}

TEST(WorkFolder, ALineThatIsEditedDuringItsTestIsDoneOnce) {
  const Sandbox box;
  box.write("worktodo.txt", fmt::format("Test={},44497,70,0\n", id));
  box.run(work +
          " --report-every 100 2>log & until grep -q res64 log; do sleep 0.01; done; kill -STOP $!; "
          "sed -i s/,70,0/,71,1/ worktodo.txt; kill -CONT $!; wait $!");
  EXPECT_THAT(exponents_in(box), ElementsAre(44497));
  EXPECT_THAT(read_file(box / "worktodo.txt"), IsEmpty());
}

TEST(WorkFolder, FoldersThatShareAWorkFileDoNotShareALine) {
  const Sandbox box;
  box.write("worktodo.txt", "Test=1000639\n");
  box.write("ini", "WorkFile=../worktodo.txt\n");
  const Ran ran = box.run(
      "mkdir a b; cd a; certa cudalucas -i ../ini --device cpu --threads 1 -c 100 >log 2>&1 & "
      "until grep -q 0x log; do sleep 0.01; done; cd ../b; timeout 20 certa cudalucas -i ../ini --device cpu; kill $!; "
      "wait");
  EXPECT_THAT(ran.err, HasSubstr("other processes are doing all the work"));
}

TEST(WorkFolder, AnUncheckedResultIsNotHiddenByTheNext) {
  const Sandbox box;
  box.write("worktodo.txt", "Test=607\nTest=61\n");
  box.run("certa mersenne 607 --test ll --device cpu --check off --iterations 300 --checkpoint-every 100 --dir .");
  const Ran ran = box.run(work + " --json");
  EXPECT_EQ(ran.json("/outcome"), "inconclusive");
  EXPECT_THAT(ran.err, HasSubstr("the result of M607 rests on iterations that certa did not check"));
}

TEST(WorkFolder, AFileThatIsRefusedStopsNoOtherLine) {
  const Sandbox box;
  box.write("worktodo.txt", "Test=607\nTest=61\n");
  box.write("worktodo.add", std::string("\xff\xfeT\0", 4));
  box.write("M607.ll.ckpt", "junk");
  box.write("c61", "another program's");
  const Ran ran = box.run(work);
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(exponents_in(box), ElementsAre(61));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("UTF-16"), HasSubstr("line 1 stays"), HasSubstr("c61 is not used")));
  EXPECT_EQ(read_file(box / "worktodo.txt"), "Test=607\n");
  EXPECT_EQ(read_file(box / "M607.ll.ckpt"), "junk");
  EXPECT_EQ(box.run(work).status, 2);
}

TEST(WorkFolder, EveryProofThatAResultNamesIsKept) {
  const Sandbox box;
  box.write("worktodo.txt", "PRP=1,2,1013,-1\nPRP=1,2,1013,-1,\"6079\"\n");
  ASSERT_EQ(box.run(work + " --proof-power 2").status, 0);
  EXPECT_EQ(results_in(box)[0]["proof"]["md5"], box.run("md5sum <proof/1013-2.1.proof").out.substr(0, 32));
  EXPECT_EQ(results_in(box)[1]["proof"]["md5"], box.run("md5sum <proof/1013-2.proof").out.substr(0, 32));
}

TEST(ResidueLogs, ALineOfATwinExponentIsNotTaken) {
  const Sandbox box;
  box.write("log", "Iteration 50 / 101, 0x0000000000000001\nIteration 50 / 105, 0x0000000000000001\n");
  EXPECT_THAT(mersenne::read_run_log(box / "log", 103, MersenneTest::ll).residues, IsEmpty());
  EXPECT_EQ(mersenne::read_run_log(box / "log", 107, MersenneTest::ll).residues.size(), 1);
}

}  // namespace
}  // namespace certa::testing
