// A full disk or a kill, at each call of the command that changes a file.
#include <fmt/core.h>

#include <map>

#include "faults/campaign/trial.hpp"
#include "support/support.hpp"

namespace certa::testing::faults {
namespace {

namespace fs = std::filesystem;

struct Command {
  std::string name;
  /// It writes its results to the folder `out`. Those of `earlier` are there before it starts.
  std::string line, earlier;
  /// Leaves in `out` what can be compared.
  std::string afterwards = "true";
};

const std::vector<Command> commands{
    {"price", "price $FIXTURES/mixed.csv --greeks -o out/p.csv", "price $FIXTURES/asians.csv -o out/p.csv"},
    {"cva", "cva other/first.toml -o out", "cva other/run.toml -o out"},
    {"matmul", "matmul a.csv a.csv -o out/c.npy", "matmul a.csv x.csv -o out/c.npy"},
    {"fft", "fft a.csv -o out/y.mtx", "fft x.csv -o out/y.mtx"},
    {"sparse product", "spmv a.mtx x.csv -o out/y.csv", "sort x.csv -o out/y.csv"},
    {"scan", "scan sum x.csv -o out/y.npy", "sort x.csv -o out/y.npy"},
    {"sort", "sort x.csv -o out/y.csv", "scan sum x.csv -o out/y.csv"},
    {"mersenne ll", "mersenne 4423 --test ll --dir saved --checkpoint-every 1500 --json >said",
     "mersenne 4423 --test ll --dir saved --checkpoint-every 500 --iterations 500",
     "grep -o '\"res64\": *\"[0-9A-Fa-f]*\"' said >out/residue"},
    {"mersenne prp", "mersenne 4423 --dir saved --checkpoint-every 1500 --proof-power 2",
     "mersenne 4423 --dir saved --checkpoint-every 500 --proof-power 2 --iterations 500",
     "cp saved/proof/*.proof out"}};

using Files = std::map<std::string, std::string>;

Files results_in(const Sandbox& box) {
  Files files;
  for (const auto& entry : fs::directory_iterator(box / "out")) {
    if (const std::string name = entry.path().filename(); !name.starts_with('.')) {
      files[name] = read_file(entry.path());
    }
  }
  return files;
}

Ran run(const Sandbox& box, const std::string& line, const std::string& settings = "") {
  return box.run(fmt::format("FIXTURES='{}'; {} certa --device cpu --threads 1 {}; exit $?", fixture("").string(),
                             settings, line));
}

void prepare(const Sandbox& box, const Command& command) {
  box.write("a.csv", "1,2,3\n4,5,6\n7,8,10\n");
  box.write("x.csv", "3\n-1\n2\n");
  box.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 5\n2 1 7\n3 3 -1\n");
  box.run(
      fmt::format("mkdir out; cp -rL '{}' other; cd other; "
                  "sed -i 's/^paths.*/paths = 64\\nintegration = \"grid\"/' run.toml; "
                  "sed 's/^seed.*/seed = 77/' run.toml >first.toml",
                  fixture("cva").string()));
  if (const Ran ran = run(box, command.earlier); ran.status != 0) {
    throw std::runtime_error(ran.err);
  }
}

std::string with_stand_in(const std::string& settings) {
  return fmt::format("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='{}' {}", fixture("stand_in_disk.so").string(),
                     settings);
}

/// The status that the shell gives after SIGKILL.
constexpr int killed = 128 + 9;

Outcome count_steps(const Command& command) {
  const Sandbox box;
  prepare(box, command);
  const Ran counted = run(box, command.line, with_stand_in("CERTA_TEST_COUNT=1"));
  return {.ending = Ending::right, .chances = {std::ranges::count(counted.err, '\a')}};
}

/// Whether the files are whole and all from one run, and whether running again then gives the right ones.
Outcome run_trial(const Command& command, const Plan& plan) {
  const auto finish = [&](const Sandbox& box) {
    const bool succeeded = run(box, command.line).status == 0 && box.run(command.afterwards).status == 0;
    return succeeded ? results_in(box) : Files();
  };
  const Sandbox box;
  prepare(box, command);
  const Sandbox clean;
  fs::copy(box / "", clean / "", fs::copy_options::recursive);
  const Files expected = finish(clean);
  const Files before = results_in(box);

  const Ran broken = run(box, command.line,
                         with_stand_in(fmt::format("CERTA_TEST_STEP={} {}", plan.point + 1,
                                                   plan.fault == Fault::full_disk ? "CERTA_TEST_DISK_FULL=1" : "")));
  if (broken.status == 0) {
    box.run(command.afterwards);
  }
  const Files after = results_in(box);
  // Several files cannot be replaced in one step, so a kill may leave some of them missing.
  const bool is_part = broken.status == killed && before.size() > 1 &&
                       (std::ranges::includes(before, after) || std::ranges::includes(expected, after));
  const bool is_whole = after == expected || (after == before && broken.status != 0) || is_part;
  const bool says_why = broken.status == 1 && broken.err.find("No space left on device") != std::string::npos;
  Outcome outcome;
  if (!is_whole || expected.empty() || finish(box) != expected) {
    outcome.ending = Ending::silently_wrong;
  } else if (broken.status == 0 || broken.status == killed) {
    outcome.ending = Ending::right;
  } else {
    outcome.ending = says_why ? Ending::clear_error : Ending::misleading_error;
  }
  outcome.set_note(fmt::format("status {}: {}", broken.status, broken.err));
  return outcome;
}

}  // namespace

std::vector<Trial> file_trials(const std::regex& only, int jobs) {
  std::vector<Trial> counts;
  std::vector<const Command*> chosen;
  for (const Command& command : commands) {
    if (std::regex_search(command.name, only)) {
      chosen.push_back(&command);
      counts.push_back({command.name, {}, [&command](const Plan&) { return count_steps(command); }});
    }
  }
  const std::vector<Outcome> found = run_in_children(counts, jobs);
  std::vector<Trial> trials;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (found[i].chances[0] == 0) {
      throw std::runtime_error(fmt::format("certa {} changed no file", chosen[i]->line));
    }
    for (std::int64_t step = 0; step < found[i].chances[0]; ++step) {
      for (const Fault fault : {Fault::full_disk, Fault::kill}) {
        trials.push_back({chosen[i]->name, {fault, step}, [command = chosen[i]](const Plan& plan) {
                            return run_trial(*command, plan);
                          }});
      }
    }
  }
  return trials;
}

}  // namespace certa::testing::faults
