// Saves, loads and sets aside the two generations of a test's checkpoint. The mark is a small file beside them, which
// says that their run has not yet reported its result (see `Purpose` in checkpoint_store.hpp).
#include "mersenne/run/checkpoint_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "io/files/atomic_file.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/checkpoint_format.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;

/// The text of the mark, M<p>.<test>.unreported. The starting shift identifies the run (double_check.hpp).
std::string mark_of(const State& state, Purpose purpose) {
  return fmt::format("{} with starting shift {}\n", purpose == Purpose::work_line ? "work line" : "double-check",
                     state.starting_shift());
}

}  // namespace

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
  writer_.wait();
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
  const std::uintmax_t max_bytes = 8 * checkpoint_size(exponent_) + 4096;
  std::error_code ignored;
  std::string bytes(std::min(fs::file_size(path, ignored), max_bytes), '\0');
  bytes.resize(platform::File::open(path).read(bytes));
  State state = decode_checkpoint(bytes);
  if (state.exponent != exponent_ || state.test != test_) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("it belongs to the {} test of M{}", name(state.test), state.exponent),
                "Restore it from a backup.");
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
      newest_is_intact_ = false;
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
  return writer_.start([this, state] {
    claim();
    if (must_mark_) {
      io::write_whole(mark_path_, mark_of(state, purpose_));
      must_mark_ = false;
    }
    io::AtomicFile file(newest_, newest_is_intact_ ? older_ : fs::path());
    const std::string bytes = encode_checkpoint(state);
    file.write(bytes);
    file.commit();
    newest_is_intact_ = true;
    if (!archive_.empty()) {
      io::write_whole(archive_ / fmt::format("M{}.{}.{}.{:016x}.ckpt", exponent_, name(test_), state.iteration,
                                             low_64_bits(state.reported_residue())),
                      bytes);
    }
  });
}

std::optional<Error> CheckpointStore::finish() { return writer_.finish(); }

void CheckpointStore::discard() {
  claim();
  std::error_code ignored;
  fs::remove(older_, ignored);
  fs::remove(newest_, ignored);
  remove_mark();
  must_mark_ = purpose_ != Purpose::plain_test;
}

fs::path CheckpointStore::set_aside() {
  claim();
  // The newest goes last. After a kill in between, the next run finds it and decides as this one did.
  std::vector<fs::path> files{older_, newest_};
  if (has_proof_residues()) {
    files.insert(files.begin(), proof_residues_path(newest_.parent_path(), exponent_));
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
  newest_is_intact_ = true;
  return kept;
}

bool CheckpointStore::has_proof_residues() const {
  return test_ == MersenneTest::prp && io::is_there(proof_residues_path(newest_.parent_path(), exponent_));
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

}  // namespace certa::mersenne
