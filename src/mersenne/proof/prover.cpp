// Makes the Pietrzak proof of a probable-prime (PRP) test. format.hpp explains the method, and defines a proof's power,
// levels, spans, points, middles and challenges.
#include "mersenne/proof/prover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/files/digest.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/names.hpp"

namespace certa::mersenne {
namespace {

namespace fs = std::filesystem;

/// Verifying a proof of this power takes 1 / 32 of the test's squarings, and each lower power doubles that.
constexpr int lowest_useful_power = 5;
/// The disk must also hold two checkpoints, and a third while it is being written.
constexpr int checkpoint_residues = 3;

std::string megabytes(std::int64_t bytes) { return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6); }

/// Keeps a copy of any different proof at `path`, such as one with other known factors, since a result may name it by
/// its MD5.
void set_aside_if_different(const fs::path& path, std::string_view bytes, const MersenneOptions& options) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure || (size == bytes.size() && io::read_whole(path, size) == bytes)) {
    return;
  }
  fs::path aside = path;
  for (int number = 1; io::is_there(aside); ++number) {
    aside = fs::path(path).replace_extension(fmt::format(".{}.proof", number));
  }
  fs::copy_file(path, aside, failure);
  if (failure) {
    platform::fail_to_write(aside, failure);
  }
  notify(options, fmt::format("the earlier {} is kept as {}", path.string(), aside.string()));
}

}  // namespace

Prover::Prover(const MersenneOptions& options, const State& state)
    : options_(options), exponent_(state.exponent), residues_path_(proof_residues_path(options.directory, exponent_)) {
  const int asked =
      options.proof_power == usual_mersenne_proof_power ? usual_proof_power(exponent_) : options.proof_power;
  const int wanted = std::min(asked, highest_proof_power(exponent_));
  if (wanted < asked) {
    notify(options_, fmt::format("M{} is too small for a proof of power {}, so it gets {}", exponent_, asked, wanted));
  }
  power_ = ResidueFile::power_of(residues_path_, exponent_);
  if (power_ > 0 && state.iteration > 0) {
    if (power_ != wanted) {
      notify(options_, fmt::format("the proof keeps the power that it began with, {}", power_));
    }
    residues_.emplace(residues_path_, exponent_, power_);
  } else if (state.is_finished() && adopt_written_proof(wanted)) {
    return;
  } else {
    reserve(wanted);
  }
  warn_of_missing(state.iteration);
}

/// An earlier run may have written the proof and then deleted its residues. Returns whether such a file is there.
bool Prover::adopt_written_proof(int highest_power) {
  for (power_ = highest_power; power_ > 0; --power_) {
    if (io::is_there(path_for(power_))) {
      return true;
    }
  }
  return false;
}

fs::path Prover::path_for(int power) const {
  return options_.directory / "proof" / fmt::format("{}-{}.proof", exponent_, power);
}

/// The bytes of the stored residues, of the power + 1 residues in the proof itself, and of the checkpoints.
std::int64_t Prover::disk_for(int power) const {
  return ResidueFile::size_for(exponent_, power) +
         (power + 1 + checkpoint_residues) * static_cast<std::int64_t>(residue_bytes(exponent_));
}

/// Creates the residues' file, at the highest power up to `wanted` for which there is room.
void Prover::reserve(int wanted) {
  io::make_folder(path_for(wanted).parent_path());
  std::error_code unknown;
  fs::remove(residues_path_, unknown);
  const auto available =
      static_cast<std::int64_t>(std::min<std::uintmax_t>(fs::space(options_.directory, unknown).available, INT64_MAX));
  const bool is_limited = options_.proof_disk_limit > 0 && options_.proof_disk_limit < available;
  const std::int64_t room = is_limited ? options_.proof_disk_limit : available;
  std::string shortage =
      fmt::format("{} {}", megabytes(room), is_limited ? "is the limit" : "is free in " + options_.directory.string());
  const int lowest = std::min(wanted, lowest_useful_power);
  for (power_ = wanted; power_ >= lowest; --power_) {
    if (disk_for(power_) > room) {
      continue;
    }
    try {
      residues_.emplace(residues_path_, exponent_, power_);
    } catch (const Error& error) {
      shortage = error.message();  // A quota, for example.
      fs::remove(residues_path_, unknown);
      continue;
    }
    if (power_ < wanted) {
      notify(options_, fmt::format("warning: the proof's power is lowered from {}, which needs {}: {}", wanted,
                                   megabytes(disk_for(wanted)), shortage));
    }
    notify(options_,
           fmt::format("a proof of power {} will be made, with {} of disk", power_, megabytes(disk_for(power_))));
    return;
  }
  throw Error(ErrorCode::io_error,
              fmt::format("mersenne: a proof of M{} needs {} of disk even at power {}: {}", exponent_,
                          megabytes(disk_for(lowest)), lowest, shortage),
              "Free some space, use another folder, or do without a proof: --proof-power 0. No iteration was run.");
}

void Prover::warn_of_missing(std::int64_t iteration) {
  std::int64_t missing = 0;
  std::int64_t before = 0;
  for (const std::int64_t point : residues_->points()) {
    if (point <= iteration && !residues_->was_stored(point)) {
      missing += point - before;
    }
    before = point;
  }
  if (missing > 0) {
    notify(
        options_,
        fmt::format(
            "warning: {} lacks some residues, so the proof will take {} iterations again; --proof-power 0 does without",
            residues_path_.string(), missing));
  }
}

SnapshotSink Prover::snapshot_sink() {
  if (!residues_) {
    return {};
  }
  const auto store = [this](std::vector<State> states) {
    if (const auto failure = residues_->store(std::move(states))) {
      notify(options_, "warning: " + failure->message() + "; the proof will compute those residues again");
    }
  };
  return {.iterations = residues_->points(), .store = store};
}

/// Reads the residue at a point or, if it is lost, computes it from the latest one before it that is intact.
mpz_class Prover::residue_at(Exponentiator& exponentiator, std::int64_t point) {
  const std::vector<std::int64_t>& points = residues_->points();
  std::int64_t from = 0;
  mpz_class value = prp_base;
  for (auto index = std::ranges::lower_bound(points, point) - points.begin(); index >= 0; --index) {
    exponentiator.throw_if_cancelled();
    if (std::optional<mpz_class> stored = residues_->read(points[index])) {
      from = points[index];
      value = std::move(*stored);
      break;
    }
  }
  if (from == point) {
    return value;
  }
  notify(options_,
         fmt::format("the proof's residue at iteration {} is absent or damaged, and is computed from iteration {}",
                     point, from));
  return exponentiator.square_repeatedly(value, from, point, snapshot_sink());
}

/// The middle of the level that follows the given challenges. The earlier levels have folded the test's halves
/// together, so it is a product of stored residues: a binary tree, in which a node at depth `level` is left^challenge
/// times right, and covers the iterations from `offset`.
mpz_class Prover::middle(Exponentiator& exponentiator, std::span<const std::uint64_t> challenges, std::size_t level,
                         std::int64_t offset) {
  const std::int64_t span = spans_of(exponent_, power_)[level + 1];
  if (level == challenges.size()) {
    return residue_at(exponentiator, offset + span);
  }
  const mpz_class left = middle(exponentiator, challenges, level + 1, offset);
  return exponentiator.power_times(left, challenges[level],
                                   middle(exponentiator, challenges, level + 1, offset + span));
}

MersenneProof Prover::finish(Exponentiator& exponentiator, const State& last) {
  const fs::path path = path_for(power_);
  const std::string last_residue = to_bytes(last.residue(), exponent_);
  Proof proof = residues_ ? Proof{.exponent = exponent_, .residues = {last_residue}} : Proof::read(path);
  proof.factors = options_.known_factors;
  while (proof.power() < power_) {
    notify(options_, fmt::format("making the proof: level {} of {}", proof.power() + 1, power_));
    const std::vector<std::uint64_t> challenges = proof.challenges([&] { exponentiator.throw_if_cancelled(); });
    proof.residues.push_back(to_bytes(middle(exponentiator, challenges, 0, 0), exponent_));
  }
  notify(options_, "verifying the proof");
  const std::optional<std::string> flaw =
      proof.residues[0] == last_residue ? find_flaw(exponentiator, proof) : "it ends in another residue than the test";
  if (flaw) {
    throw Error(
        ErrorCode::check_failed, fmt::format("mersenne: the proof of M{} does not verify: {}", exponent_, *flaw),
        fmt::format("Run it again. If that fails too, delete {} to compute the proof afresh, or pass --proof-power 0.",
                    (residues_ ? residues_path_ : path).string()));
  }
  io::make_folder(path.parent_path());
  const std::string bytes = proof.encode();
  set_aside_if_different(path, bytes, options_);
  io::write_whole(path, bytes);
  return {.path = path, .power = proof.power(), .md5 = io::hexadecimal(io::md5(bytes))};
}

void Prover::remove_residues() {
  residues_.reset();
  std::error_code ignored;
  fs::remove(residues_path_, ignored);
}

}  // namespace certa::mersenne
