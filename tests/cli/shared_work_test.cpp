// Work files that change, or that have several names, and the receipts that keep each result single.
#include <fmt/core.h>

#include <algorithm>

#include "cli/samples.hpp"
#include "mersenne/gimps/edit_text.hpp"
#include "mersenne/gimps/line_matching.hpp"
#include "mersenne/gimps/receipt.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::EndsWith;

const std::string other_id = "FEDCBA9876543210FEDCBA9876543210";

/// Runs the shell command `edit` while the first line is under test.
Ran run_with_edit(const Sandbox& box, const std::string& command, const std::string& edit) {
  return box.run(fmt::format("{} >log 2>&1 & {} kill -STOP $!; {}; kill -CONT $!; wait $!", command,
                             until("grep -qE 'res64|0x' log"), edit));
}

std::int64_t lines_in(const fs::path& path) { return std::ranges::count(read_file(path), '\n'); }

TEST(RunningLine, IsFoundThroughTheEditsThatLeaveItsWorkTheSame) {
  using mersenne::find_same_work;
  const std::string registered = "Test=" + id + ",61,70,1";
  EXPECT_EQ(find_same_work("Test=610\nPRP=61\n" + registered, "Test=61"), registered);
  EXPECT_EQ(find_same_work("DoubleCheck=61\n" + registered, "Test=N/A,61"), registered);
  EXPECT_EQ(find_same_work("Test=61\nDoubleCheck=" + id + ",61", registered), "DoubleCheck=" + id + ",61");
  EXPECT_EQ(find_same_work("PRP=" + id + ",1,2,61,-1,70,0", "prp = 61"), "PRP=" + id + ",1,2,61,-1,70,0");
  EXPECT_EQ(find_same_work("# Test=61\nPRP=61\nTest=61,x", "Test=61"), "");
  EXPECT_EQ(find_same_work("Cert=1,2,61,-1,6", "Cert=1,2,61,-1,5"), "");
  EXPECT_EQ(find_same_work("Test=" + other_id + ",61", registered), "Test=" + other_id + ",61");
  EXPECT_EQ(mersenne::find_same_assignment("Test=" + other_id + ",61", registered), "");
  EXPECT_EQ(mersenne::find_same_assignment("DoubleCheck=61", "Test=61"), "");
}

TEST(RunningLine, ThatGainsAnIdRunsOnceAndItsResultHasTheId) {
  for (const auto& [command, before, after] :
       {std::tuple<std::string, std::string, std::string>{work + " --report-every 100", "PRP=44497",
                                                          "PRP=" + id + ",1,2,44497,-1,70,0"},
        {work + " --report-every 100", "Test=" + other_id + ",44497", "DoubleCheck=" + id + ",44497,70,1"},
        {"certa cudalucas -x 100" + cpu, "Test=N/A,44497", "Test=" + id + ",44497,70,1"}}) {
    const Sandbox box;
    box.write("worktodo.txt", before + "\n");
    EXPECT_EQ(run_with_edit(box, command, "echo " + after + " >new; mv new worktodo.txt").status, 0);
    EXPECT_EQ(lines_in(box / "results.txt"), 1) << after;
    EXPECT_THAT(read_file(box / "results.txt"), HasSubstr(id));
    EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  }
}

TEST(RunningLine, ThatIsRemovedIsSavedAndTheNextOneRuns) {
  for (const auto& [edit, results] : {std::pair("sed -i 1d worktodo.txt", 1), std::pair("rm worktodo.txt", 0)}) {
    const Sandbox box;
    box.write("worktodo.txt", "PRP=1000639\nTest=61\n");
    EXPECT_EQ(run_with_edit(box, work + " --report-every 100 --proof-power 0", edit).status, 0);
    EXPECT_THAT(read_file(box / "log"), HasSubstr("the line of M1000639 has left"));
    EXPECT_EQ(lines_in(box / "results.txt"), results);
    EXPECT_TRUE(fs::exists(box / "M1000639.prp.ckpt"));
  }
}

TEST(RunningLine, IsNotTakenForRemovedWhileAnotherProgramHoldsTheLock) {
  const Sandbox box;
  box.write("worktodo.txt", "Test=1000639\n");
  box.run(work + " --report-every 100 2>log & " + until("grep -q res64 log") +
          "touch worktodo.txt.lck; mv worktodo.txt away; sleep 0.9; mv away worktodo.txt; rm *.lck; kill $!; wait");
  EXPECT_THAT(read_file(box / "log"), AllOf(HasSubstr("stopped at iteration"), Not(HasSubstr("has left"))));
}

TEST(LinkedWorkFile, GivesEachLineToOneFolder) {
  for (const std::string link : {"ln -s ../a/worktodo.txt b", "ln a/worktodo.txt b"}) {
    const Sandbox box;
    box.run("mkdir a b; printf 'Test=%s\\n' 1000639 61 89 >a/worktodo.txt; echo Test=107 >b/worktodo.add;" + link);
    const Ran ran =
        box.run(fmt::format("cd a; {0} --report-every 100 2>log & {1} cd ../b; timeout 20 {0}; kill $!; wait", work,
                            until("grep -q res64 log")));
    EXPECT_EQ(lines_in(box / "b/results.txt"), 3) << link << ran.err;
    const std::string blanked_lines = link.starts_with("ln -s") ? "" : "       \n       \n        \n";
    EXPECT_EQ(read_file(box / "a/worktodo.txt"), "Test=1000639\n" + blanked_lines);
    EXPECT_TRUE(fs::equivalent(box / "a/worktodo.txt", box / "b/worktodo.txt"));
  }
}

TEST(LinkedWorkFile, ALineThatAnotherFolderBeganComesLast) {
  for (const auto& [first, second] : {std::pair("a", "b"), std::pair("b", "a")}) {
    const Sandbox box;
    box.run("mkdir a b; printf 'Test=%s\\n' 1000639 61 >a/worktodo.txt; ln -s ../a/worktodo.txt b");
    for (const char* folder : {first, second}) {
      box.run(fmt::format("cd {}; {} --report-every 100 2>log & {} kill $!; wait", folder, work,
                          until("grep -q 'M1000639 LL' log")));
    }
    EXPECT_THAT(read_file(box / second / "results.txt"), HasSubstr(R"("exponent":61,)")) << second;
  }
}

TEST(LinkedWorkFile, IsLockedUnderItsOwnNameAndTakesTheAdditionsBesideIt) {
  const Sandbox box;
  const Ran ran = box.run(
      "mkdir b; echo Test=61 >pool.txt; echo Test=89 >pool.add; ln -s ../pool.txt b/worktodo.txt; touch pool.txt.lck; "
      "cd b; " +
      work + " >log & sleep 0.3; cat ../pool.txt; rm ../pool.txt.lck; wait $!");
  EXPECT_EQ(ran.out, "Test=61\n");
  EXPECT_EQ(lines_in(box / "b/results.txt"), 2);
}

TEST(LinkedWorkFile, LeadsAnotherFolderToTheReceiptOfAKilledProcess) {
  const Sandbox box;
  box.run(
      "mkdir a b; echo Test=61 >worktodo.txt; ln -s ../worktodo.txt a; ln -s ../worktodo.txt b; cd a; "
      "touch results.txt.lck; " +
      work + " & " + until("test -e .certa-receipt-61-ll") + "kill -9 $!; wait; rm *.lck; cd ../b; " + work);
  EXPECT_EQ(lines_in(box / "a/results.txt"), 1);
  EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  EXPECT_EQ(box.run("find . -name '*receipt*' -o -name '*begun*' -o -name '*.ckpt' -o -path './b/results.txt'").out,
            "");
}

TEST(Receipts, ALineThatGainsAnIdAfterAKillIsStillRemoved) {
  for (const std::string held : {"results.txt", "worktodo.txt"}) {
    const Sandbox box;
    box.write("worktodo.txt", "Test=61\n");
    box.run(
        "touch results.txt.lck; " + work + " & " + until("test -e .certa-receipt-61-ll") +
        (held == "results.txt" ? "" : "touch worktodo.txt.lck; rm results.txt.lck; " + until("test -s results.txt")) +
        "kill -9 $!; wait; rm *.lck");
    box.write("worktodo.txt", "Test=" + id + ",61,70,1\n");
    EXPECT_EQ(box.run(work).status, 0);
    EXPECT_EQ(lines_in(box / "results.txt"), 1) << held;
    EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  }
}

TEST(Receipts, OneOfRelease010OpensWholeAndEveryCutOfItIsDamaged) {
  const std::string receipt = read_file(fixture("release-0.1.0.receipt"));
  const std::string line = "Test=" + id + ",523,60,1\n";
  const Sandbox box;
  box.write("worktodo.txt", line);
  Context context(Device::cpu());
  const auto run = [&](const std::string& bytes) {
    box.write(".certa-receipt-523-ll", bytes);
    do_mersenne_work(context, {.folder = box / ""});
  };
  for (std::size_t size = 0; size < receipt.size(); ++size) {
    const std::string cut = receipt.substr(0, size);
    EXPECT_THAT(error_of([&] { run(cut); }).message(), HasSubstr("damaged")) << size;
    EXPECT_THAT(error_of([&] { run(cut + std::string(receipt.size() - size, '\0')); }).message(), HasSubstr("damaged"));
  }
  EXPECT_THAT(error_of([&] { run(receipt.substr(0, receipt.size() - 9) + "\n"); }).message(), HasSubstr("damaged"));
  EXPECT_FALSE(fs::exists(box / "results.txt"));
  EXPECT_EQ(read_file(box / "worktodo.txt"), line);

  run(receipt);
  EXPECT_EQ(read_file(box / "results.txt"), receipt.substr(receipt.find('{')));
  EXPECT_EQ(read_file(box / "worktodo.txt"), "");
}

TEST(Receipts, OneOfFormat2OpensWholeAndEveryFlippedBitOfItIsDamage) {
  const std::string receipt = read_file(fixture("version2.receipt"));
  const Sandbox box;
  for (std::size_t bit = 0; bit < 8 * receipt.size(); ++bit) {
    std::string flipped = receipt;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
    box.write("flipped", flipped);
    EXPECT_THAT(error_of([&] { mersenne::read_receipt(box / "flipped"); }).message(), HasSubstr("damaged")) << bit;
  }
  box.write("worktodo.txt", "Test=" + id + ",523,60,1\n");
  box.write(".certa-receipt-523-ll", receipt);
  EXPECT_EQ(box.run(work).status, 0);
  EXPECT_EQ(read_file(box / "results.txt"), mersenne::read_receipt(fixture("release-0.1.0.receipt")).result + "\n");
  EXPECT_EQ(read_file(box / "worktodo.txt"), "");
}

TEST(Receipts, ALineThatGainsAnIdJustBeforeItsRemovalIsRemovedOnce) {
  for (const int copies_left : {1, 2}) {
    const Sandbox box;
    box.write("worktodo.txt", "Test=" + id + ",61,70,1\n" + (copies_left == 2 ? "Test=" + id + ",61\n" : ""));
    box.write("results.txt", "the result\n");
    mersenne::write_receipt(box / ".certa-receipt-61-ll", {.task = {.test = MersenneTest::ll, .exponent = 61},
                                                           .result = "the result",
                                                           .work_line = "Test=61",
                                                           .line_copies = 2,
                                                           .work_file = "worktodo.txt",
                                                           .results_file = "results.txt"});
    EXPECT_EQ(box.run(work).status, 0);
    EXPECT_EQ(lines_in(box / "results.txt"), 2) << copies_left;
    EXPECT_EQ(read_file(box / "worktodo.txt"), "");
  }
}

TEST(WorkFile, KeepsWhatIsWrittenWhileALineIsRemoved) {
  for (const std::string link : {":", "ln work other"}) {
    for (const std::string change : {"echo c >>work", "printf 'a\\nb\\nc\\n' >new; mv new work"}) {
      const Sandbox box;
      box.run("printf 'a\\nb\\n' >work; " + link);
      int calls = 0;
      mersenne::edit_text(box / "work", 100, [&](const std::string& text) {
        box.run(++calls == 1 ? change : ":");
        return text.substr(2);
      });
      const bool is_linked = fs::hard_link_count(box / "work") > 1;
      EXPECT_EQ(read_file(box / "work"), is_linked ? " \nb\nc\n" : "b\nc\n") << link << change;
    }
  }
}

TEST(WorkFile, ThatAProgramKeepsOpenLosesNoneOfItsLaterLines) {
  for (const std::string redirection : {">>", ">"}) {
    const Sandbox box;
    box.write("worktodo.add", redirection == ">>" ? "Test=107\n" : "");
    // The writer pauses in the middle of a line, as one with a buffer does.
    const Ran ran = box.run(fmt::format(
        "exec 3{0}worktodo.txt; printf 'Test=61\\nTest=607\\n' >&3; {1} 3>&-; printf 'Test=89\\nTe' >&3; {1} 3>&-; "
        "printf 'st=127\\n' >&3; exec 3>&-; {1}",
        redirection, work));
    EXPECT_EQ(ran.status, 0) << ran.err;
    const std::string results = read_file(box / "results.txt");
    for (const int exponent : {61, 607, 89, 127}) {
      EXPECT_THAT(results, HasSubstr(fmt::format("\"exponent\":{},", exponent))) << redirection;
    }
    EXPECT_EQ(lines_in(box / "results.txt"), redirection == ">>" ? 5 : 4);
    EXPECT_EQ(read_file(box / "worktodo.txt").find_first_not_of(" \n"), std::string::npos);
  }
}

TEST(WorkFile, ThatAnEditorPutsBackDoesNotRepeatAnAssignment) {
  for (const std::string& command : {work, "certa cudalucas" + cpu}) {
    const Sandbox box;
    const std::string line = "Test=" + id + ",61\n";
    box.write("worktodo.txt", line);
    box.run(command);
    box.write("worktodo.txt", fmt::format("{}Test={},61\nTest={},89\n", line, other_id, id));
    EXPECT_THAT(box.run(command).err, HasSubstr("line 1 stays: ./results.txt already has the result"));
    EXPECT_EQ(lines_in(box / "results.txt"), 3) << command;
    EXPECT_EQ(read_file(box / "worktodo.txt"), line);
  }
}

TEST(Certificates, AHashGoesOnlyToTheAssignmentWhoseFileGaveIt) {
  const std::string first = "Cert=" + id + ",1,2,10007,-1,40\n";
  const std::string second = "Cert=" + other_id + ",1,2,10007,-1,40\n";
  // By Python: hashlib.sha3_256(pow(3, 2**40, 2**10007 - 1).to_bytes(1251, "little")).digest()[::-1].hex()
  const std::string hash_from_3 = "981c15981b36ff0871b532a620f03f89544664afc76e58f8aa889d940510df85";
  for (const auto& [lines, owner] :
       {std::pair(first, id), std::pair(first + second, other_id), std::pair(second, other_id)}) {
    const Sandbox box;
    box.write("worktodo.txt", first);
    box.write("M10007.cert", "\5" + std::string(1250, '\0'));
    bool has_downloaded = false;
    // The first notice names the device, after the file has been read.
    const auto download = [&](const std::string&) {
      if (!std::exchange(has_downloaded, true)) {
        box.write("M10007.cert", "\3" + std::string(1250, '\0'));
        box.write("worktodo.txt", lines);
      }
    };
    Context context(Device::cpu());
    const MersenneWork done = do_mersenne_work(context, {.folder = box / "", .each = {.on_notice = download}});
    EXPECT_THAT(done.results.back(), HasSubstr(owner));
    for (const std::string& result : done.results) {
      EXPECT_EQ(result.find(hash_from_3) == std::string::npos, result.find(owner) == std::string::npos) << result;
    }
  }
}

TEST(ResultLines, AreSingleWhenStandardOutputIsTheResultsFile) {
  const Sandbox box;
  box.run("echo Test=61 >worktodo.txt; " + work + " >>results.txt");
  EXPECT_EQ(lines_in(box / "results.txt"), 1);
}

TEST(ResultLines, ShowUncheckedIterations) {
  const auto result = [](const std::string& kind, const std::string& line, const std::string& command) {
    const Sandbox box;
    box.write("worktodo.txt", line + "\n");
    box.run("certa mersenne 607 --check off --iterations 300 --dir . --test " + kind + cpu + "; " + command);
    return box.run("cat result*.txt").out;
  };
  EXPECT_THAT(result("ll", "Test=607", work), HasSubstr(R"("check":"inconclusive")"));
  EXPECT_THAT(result("prp", "PRP=607", work), AllOf(HasSubstr(R"("check":"inconclusive")"), Not(HasSubstr("gerbicz"))));
  EXPECT_THAT(result("ll", "Test=607", "certa cudalucas" + cpu), EndsWith(", check inconclusive\n"));
  EXPECT_THAT(result("ll", "Test=607", "certa cudalucas --as 2.03" + cpu), EndsWith(", check inconclusive\n"));
}

}  // namespace
}  // namespace certa::testing
