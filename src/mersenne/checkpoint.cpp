#include "mersenne/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/background.hpp"
#include "io/atomic_file.hpp"
#include "io/digest.hpp"
#include "io/whole_file.hpp"
#include "mersenne/arithmetic.hpp"
#include "mersenne/proof/residue_file.hpp"
#include "mersenne/residue_log.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "CERTA-MP";
constexpr std::uint64_t format_version = 1;

/// The file starts with these bytes, and ends with a CRC-32 of all before it.
struct Header {
  char magic[8];
  std::uint64_t version;
  std::int64_t exponent;
  std::uint64_t is_ll;
  std::int64_t iteration;
  std::int64_t shift;
  double roundoff;
  std::uint64_t always_checked;
  std::int64_t faults[5];
};
static_assert(sizeof(Header) == 104 && std::endian::native == std::endian::little);

std::size_t file_size_for(std::int64_t exponent) {
  return sizeof(Header) + (exponent + 63) / 64 * 8 + sizeof(std::uint32_t);
}

std::uint32_t crc_of(std::string_view bytes) {
  return io::crc32(bytes.substr(0, bytes.size() - sizeof(std::uint32_t)));
}

Error damaged(const std::string& how) { return {ErrorCode::invalid_input, how, "Restore it from a backup."}; }

std::string mark_of(const State& state, Purpose purpose) {
  return fmt::format("{} with starting shift {}\n", purpose == Purpose::work_line ? "work line" : "double-check",
                     starting_shift(state.exponent, state.iteration, state.shift));
}

}  // namespace

std::string encode_checkpoint(const State& state) {
  const MersenneFaults& faults = state.faults;
  Header header{{},
                format_version,
                state.exponent,
                state.test == MersenneTest::ll ? 1U : 0U,
                state.iteration,
                state.shift,
                state.roundoff,
                state.always_checked ? 1U : 0U,
                {faults.roundoff, faults.checksum, faults.gerbicz, faults.jacobi, faults.stuck}};
  magic.copy(header.magic, magic.size());
  std::string bytes(file_size_for(state.exponent), '\0');
  std::memcpy(bytes.data(), &header, sizeof(header));
  mpz_export(bytes.data() + sizeof(header), nullptr, -1, 8, -1, 0, state.shifted->get_mpz_t());
  const std::uint32_t crc = crc_of(bytes);
  std::memcpy(bytes.data() + bytes.size() - sizeof(crc), &crc, sizeof(crc));
  return bytes;
}

State decode_checkpoint(std::string_view bytes) {
  Header header{};
  std::uint32_t crc = 0;
  if (bytes.size() < sizeof(header) + sizeof(crc) || !bytes.starts_with(magic)) {
    throw damaged(fmt::format("its {} bytes are not a checkpoint", bytes.size()));
  }
  std::memcpy(&header, bytes.data(), sizeof(header));
  std::memcpy(&crc, bytes.data() + bytes.size() - sizeof(crc), sizeof(crc));
  if (crc != crc_of(bytes)) {
    throw damaged(fmt::format("its {} bytes fail their checksum", bytes.size()));
  }
  if (header.version > format_version) {
    throw Error(ErrorCode::unsupported,
                fmt::format("it has format version {}, and this certa reads up to {}", header.version, format_version),
                "Use the certa that wrote it, or a later one.");
  }
  if (header.exponent < 3 || header.exponent > largest_mersenne_exponent ||
      bytes.size() != file_size_for(header.exponent)) {
    throw damaged(fmt::format("its {} bytes do not fit its exponent, {}", bytes.size(), header.exponent));
  }
  // No run has more faults than this, and their sum cannot overflow.
  const auto is_count = [](std::int64_t count) { return count >= 0 && count < std::int64_t{1} << 48; };
  if (!(header.roundoff >= 0) || !std::ranges::all_of(header.faults, is_count)) {
    throw damaged("its round-off or its count of faults is impossible");
  }
  const auto shifted = std::make_shared<mpz_class>();
  mpz_import(shifted->get_mpz_t(), (header.exponent + 63) / 64, -1, 8, -1, 0, bytes.data() + sizeof(header));
  const std::int64_t* faults = header.faults;
  State state{header.exponent,
              header.is_ll != 0 ? MersenneTest::ll : MersenneTest::prp,
              header.iteration,
              header.shift,
              shifted,
              header.roundoff,
              {faults[0], faults[1], faults[2], faults[3], faults[4]},
              header.always_checked != 0};
  if (state.iteration < 0 || state.iteration > state.total_iterations() || state.shift < 0 ||
      state.shift >= state.exponent || *shifted != reduced(*shifted, state.exponent) || state.is_stuck()) {
    throw damaged("its iteration, shift or residue is impossible");
  }
  return state;
}

CheckpointStore::CheckpointStore(const fs::path& directory, std::int64_t exponent, MersenneTest test, fs::path archive,
                                 Purpose purpose)
    : exponent_(exponent),
      test_(test),
      newest_(directory / fmt::format("M{}.{}.ckpt", exponent, name(test))),
      older_(newest_.string() + ".old"),
      lock_path_(directory / fmt::format(".M{}.{}.lock", exponent, name(test))),
      mark_path_(directory / fmt::format("M{}.{}.unreported", exponent, name(test))),
      archive_(std::move(archive)),
      purpose_(purpose),
      must_mark_(purpose != Purpose::plain_test) {}

CheckpointStore::~CheckpointStore() {
  if (writing_.valid()) {
    writing_.wait();
  }
  if (std::error_code ignored; lock_) {
    fs::remove(lock_path_, ignored);
  }
}

void CheckpointStore::claim() {
  if (lock_) {
    return;
  }
  io::make_folder(newest_.parent_path());
  if (!archive_.empty()) {
    io::make_folder(archive_);
  }
  platform::File lock = platform::File::update(lock_path_);
  if (!lock.try_lock()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("another process is running this test, and saving it to {}", newest_.string()),
                "Stop that one, or give this one its own --dir.");
  }
  lock_.emplace(std::move(lock));
  io::remove_stale_partial_files(newest_);
}

State CheckpointStore::read(const fs::path& path) const {
  // A later format may be longer, and must be read whole to be told from damage.
  std::error_code ignored;
  std::string bytes(std::min<std::uintmax_t>(fs::file_size(path, ignored), 8 * file_size_for(exponent_) + 4096), '\0');
  bytes.resize(platform::File::open(path).read(bytes));
  State state = decode_checkpoint(bytes);
  if (state.exponent != exponent_ || state.test != test_) {
    throw damaged(fmt::format("it belongs to the {} test of M{}", name(state.test), state.exponent));
  }
  return state;
}

std::optional<State> CheckpointStore::load(const std::function<void(const std::string&)>& warn) {
  std::string problems;
  for (const fs::path& path : {newest_, older_}) {
    if (!io::is_there(path)) {
      continue;
    }
    claim();
    try {
      return read(path);
    } catch (const Error& error) {
      const std::string problem = fmt::format("the checkpoint {} cannot be used: {}", path.string(), error.message());
      if (error.code() == ErrorCode::unsupported) {
        throw Error(error.code(), problem, error.remedy());
      }
      newest_is_whole_ = false;
      problems += (problems.empty() ? "" : "; ") + problem;
      warn(problem);
    }
  }
  if (!problems.empty()) {
    throw Error(ErrorCode::invalid_input, problems,
                "Restore one from a backup, or delete them to start the test again.");
  }
  return std::nullopt;
}

std::optional<Error> CheckpointStore::save(const State& state) {
  std::optional<Error> failure = finish();
  writing_ = cpu::start_in_background([this, state] {
    claim();
    if (must_mark_) {
      io::write_whole(mark_path_, mark_of(state, purpose_));
      must_mark_ = false;
    }
    io::AtomicFile file(newest_, newest_is_whole_ ? older_ : fs::path());
    const std::string bytes = encode_checkpoint(state);
    file.write(bytes);
    file.commit();
    newest_is_whole_ = true;
    if (!archive_.empty()) {
      io::write_whole(archive_ / fmt::format("M{}.{}.{}.{:016x}.ckpt", exponent_, name(test_), state.iteration,
                                             state.reported_residue().get_ui()),
                      bytes);
    }
  });
  return failure;
}

std::optional<Error> CheckpointStore::finish() { return failure_of(writing_); }

void CheckpointStore::discard() {
  claim();
  std::error_code ignored;
  fs::remove(older_, ignored);
  fs::remove(newest_, ignored);
  remove_mark();
}

fs::path CheckpointStore::set_aside() {
  claim();
  // The newest goes last. After a kill in between, the next run finds it and decides as this one did.
  std::vector<fs::path> files{older_, newest_};
  if (has_proof_residues()) {
    files.insert(files.begin(), ResidueFile::path_in(newest_.parent_path(), exponent_));
  }
  const auto renamed = [](const fs::path& file, int number) {
    return file.parent_path() / fmt::format("earlier-{}.{}", number, file.filename().string());
  };
  int number = 1;
  while (std::ranges::any_of(files, [&](const fs::path& file) { return io::is_there(renamed(file, number)); })) {
    ++number;
  }
  fs::path kept;
  for (const fs::path& file : files) {
    if (std::error_code failure; io::is_there(file)) {
      kept = renamed(file, number);
      fs::rename(file, kept, failure);
      if (failure) {
        platform::fail_to_write(kept, failure);
      }
    }
  }
  remove_mark();
  newest_is_whole_ = true;
  return kept;
}

bool CheckpointStore::has_proof_residues() const {
  return test_ == MersenneTest::prp && io::is_there(ResidueFile::path_in(newest_.parent_path(), exponent_));
}

bool CheckpointStore::is_unreported(const State& state, Purpose purpose) const {
  constexpr std::uintmax_t largest_mark = 4096;
  return io::is_there(mark_path_) && io::read_whole(mark_path_, largest_mark) == mark_of(state, purpose);
}

void CheckpointStore::remove_mark() {
  // Without the lock, the mark would be another process's.
  if (std::error_code ignored; lock_) {
    fs::remove(mark_path_, ignored);
  }
}

std::optional<Error> failure_of(std::future<void>& writing) {
  try {
    if (writing.valid()) {
      writing.get();
    }
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

}  // namespace certa::mersenne
