#include <zlib.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cstring>

#include "fuzz/targets.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/gimps/result_line.hpp"
#include "mersenne/gimps/work_folder.hpp"
#include "mersenne/gimps/work_line.hpp"
#include "mersenne/names.hpp"
#include "mersenne/proof/format.hpp"
#include "mersenne/proof/residue_file.hpp"
#include "mersenne/run/checkpoint_format.hpp"
#include "mersenne/run/checkpoint_store.hpp"
#include "mersenne/run/cudalucas_checkpoint.hpp"
#include "mersenne/run/residue_log.hpp"

namespace certa::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace mersenne;

template <class... Values>
std::string packed(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

std::uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// The exponent at that offset if it is a small prime, or else 127.
std::int64_t exponent_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t value = 0;
  bytes.substr(std::min(offset, bytes.size())).copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value >= 3 && value < 20'000 && least_factor(value) == value ? value : 127;
}

void ignore(const std::string& /*warning*/) {}

/// The input is all but the checksum.
void read_checkpoint(std::string_view bytes, const fs::path& folder) {
  const std::string file = std::string(bytes) + packed(crc_of(bytes));
  const MersenneTest test = bytes.size() > 24 && bytes[24] != 0 ? MersenneTest::ll : MersenneTest::prp;
  CheckpointStore store(folder, exponent_at(bytes, 16), test);
  put(store.path(), file);
  const State state = *store.load(ignore);
  require(decode_checkpoint(encode_checkpoint(state)).status().res64 == state.status().res64, "it can be saved again");
  require(state.faults.total() >= 0 && state.roundoff >= 0, "its counts are possible");
}

std::string checkpoint_of(std::int64_t exponent, MersenneTest test, std::int64_t shift) {
  const std::string file = encode_checkpoint(State::start(exponent, test, shift));
  return file.substr(0, file.size() - 4);
}

/// The newer file is read as 2.06's, with its checksum added, and the older as 2.03's.
void read_cudalucas_checkpoint(std::string_view bytes, const fs::path& folder) {
  const std::int64_t exponent = exponent_at(bytes, bytes.size() % 8 == 4 && bytes[0] != 0 ? 0 : bytes.size() - 36);
  boost::crc_optimal<32, 0x04C11DB7, 0, 0, false, false> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  const auto [newer, older] = cudalucas_checkpoints(folder, exponent);
  put(newer, std::string(bytes) + packed(static_cast<std::uint32_t>(crc.checksum())));
  put(older, bytes);
  if (const std::optional<State> state = import_cudalucas(folder, exponent, 0, ignore, [] {})) {
    decode_checkpoint(encode_checkpoint(*state));
  }
}

/// The length is adjusted to suit the header, unless the last byte is 1.
void read_proof(std::string_view bytes, const fs::path& folder) {
  static Context cpu({.device = Device::cpu(), .threads = 1});
  std::string file(bytes);
  const auto number_after = [&](const std::string& key) -> std::size_t {
    const std::size_t place = file.find(key);
    return place == std::string::npos ? 0 : std::strtoull(&file[place + key.size()], nullptr, 10);
  };
  const std::size_t exponent = number_after("NUMBER=M");
  const std::size_t power = number_after("POWER=");
  if (exponent < 2000 && power < 20 && !file.ends_with('\1')) {
    file.resize(file.find('\n', file.find("NUMBER=M")) + 1 + (power + 1) * ((exponent + 7) / 8), '\1');
  }
  verify_mersenne_proof(cpu, put(folder / "a.proof", file));
}

/// Of power 1: the last residue, and the one halfway.
std::string proof_of(std::int64_t exponent, std::vector<std::string> factors) {
  const auto residue = [&](std::int64_t squarings) {
    mpz_class value = 3;
    while (squarings-- > 0) {
      value = value * value % mersenne_number(exponent);
    }
    return to_bytes(value, exponent);
  };
  return Proof{
      .exponent = exponent, .factors = std::move(factors), .residues = {residue(exponent), residue((exponent + 1) / 2)}}
      .encode();
}

/// The checksum of every second residue is made right.
void read_residue_file(std::string_view bytes, const fs::path& folder) {
  const std::int64_t exponent = exponent_at(bytes, 16);
  const std::size_t size = residue_bytes(exponent);
  std::string file(bytes);
  for (std::size_t start = 32; start + size + 8 <= file.size(); start += 2 * (size + 8)) {
    file.replace(start + size + 4, 4, packed(crc_of(std::string_view(file).substr(start, size))));
  }
  const fs::path path = put(proof_residues_path(folder, exponent), file);
  const int power = ResidueFile::power_of(path, exponent);
  ResidueFile residues(path, exponent, std::max(power, 1));
  int whole = 0;
  for (const std::int64_t point : residues.points()) {
    const bool is_whole = residues.read(point).has_value();
    require(residues.was_stored(point) || !is_whole, "a whole residue counts as kept");
    whole += is_whole ? 1 : 0;
  }
  if (whole == 0) {
    throw Error(ErrorCode::invalid_input, "it holds no residue", "Start afresh.");
  }
}

void read_log(std::string_view bytes, const fs::path& folder) {
  const MersenneTest test = bytes.find("PRP") == std::string_view::npos ? MersenneTest::ll : MersenneTest::prp;
  const RunLog log = read_run_log(put(folder / "a.log", bytes), 9973, test);
  require(std::ranges::includes(log.starting_shifts, log.finished_shifts), "a finished run is a run");
  if (log.residues.empty()) {
    throw Error(ErrorCode::invalid_input, "it holds no residue", "Name another log.");
  }
}

/// The parts are the work file, the additions to it, the results and a receipt.
void read_work(std::string_view bytes, const fs::path& folder) {
  const std::vector<std::string> parts = parts_of(bytes, 4);
  const MersenneWorkOptions options{.folder = folder};
  const WorkFolder work(options, [](const std::string& what, double) {
    throw Error(ErrorCode::cancelled, "it would wait for " + what, "Delete the lock.");
  });
  put(work.work_file(), parts[0]);
  put(folder / "worktodo.add", parts[1]);
  put(folder / "results.txt", parts[2]);
  if (!parts[3].empty()) {
    put(folder / ".certa-receipt-127-ll", confined(parts[3]));
  }
  for (const MersenneTask& task : work.unfinished()) {
    work.resume_finishing(task);
  }
  work.take_additions();
  const std::string text = work.read_work();
  for (const io::Line& line : io::lines_of(text)) {
    if (const std::optional<WorkLine> parsed = parse_work_line(line.text); parsed && line.number == 1) {
      require(!has_checked_result(work.read_results_unlocked(), parsed->task) || !parsed->task.assignment.empty(),
              "only a line with an ID can have its result already");
      work.finish({.task = parsed->task, .result = "a result", .work_line = std::string(line.text)});
      require(work.read_work().size() < text.size(), "a finished line goes");
    }
  }
}

}  // namespace

std::vector<Target> mersenne_targets() {
  const std::string residues = "CERTA-PR" + packed<std::int64_t, std::int64_t, std::int64_t>(1, 127, 2);
  const std::string residue(16, '\5');
  return {
      {"checkpoint",
       {checkpoint_of(127, MersenneTest::ll, 5), checkpoint_of(521, MersenneTest::prp, 0)},
       read_checkpoint},
      {"cudalucas_checkpoint",
       {packed(0x1000, 0, 0, 0, 127, 8, 2, 10, 0, 0, 0, 0, 0), packed(127, 8, 2, 14.0) + std::string(56, '\0')},
       read_cudalucas_checkpoint},
      {"proof", {proof_of(127, {}), proof_of(29, {"233", "1103"}), proof_of(1279, {})}, read_proof},
      {"residue_file", {residues + residue + packed(32, 0) + residue + packed(64, 0)}, read_residue_file},
      {"residue_log",
       {"M9973 LL iteration 100 res64 0123456789abcdef\n", "M9973 PRP iteration 9973 (100%) res64 0123456789ABCDEF\r\n",
        "Iteration 1000 M( 9973 )C, 0x0123456789abcdef, n = 512\nIteration 20 / 9971, 0x0123456789abcdef, 1K\n",
        "M9973 LL starting shift 12\nM9973 LL iteration 9971 res64 0123456789abcdef\nM( 9973 )P, offset = 7, n = 1K\n",
        "|  Jan 01  00:00:00  |   M9973     300  0x0123456789abcdef  |\nM( 9973 )P, n = 1K\n",
        R"({"exponent": 9973, "worktype": "PRP-3", "residue-type": 1, "res64": "0123456789ABCDEF", "shift-count": 5})"},
       read_log},
      {"work",
       {"Test=N/A,127,70,1,4K\r\n[Queue #1]\r\n\fDoubleCheck=521 # new\n\fa res",
        "PRP=0123456789ABCDEF0123456789ABCDEF,1,2,29,-1,70,2,3,5,\"233,1103\"\nB1=5;PRPDC=127\nCert=1,2,127,-1,9\n",
        "Test=127\nTest=89\n\f\fold\n\fcerta receipt 1\n127 1 0 1 0 \"worktodo.txt\" \"results.txt\"\nTest=127\nP\n"},
       read_work}};
}

}  // namespace certa::fuzz
