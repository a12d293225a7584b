// Makes the proof of a PRP test (format.hpp). It stores residues while the test runs, and combines them at its end.
#pragma once

#include "mersenne/proof/residue_file.hpp"
#include "mersenne/proof/verify.hpp"

namespace certa::mersenne {

class Prover {
 public:
  /// Chooses the power and reserves the disk, for a test that has reached `state`. Throws if there is too little space.
  Prover(const MersenneOptions& options, const State& state);

  /// The test must pass its states at the proof's points to this sink, which stores them.
  SnapshotSink snapshot_sink();

  /// Builds the proof, verifies it, and only then writes it.
  MersenneProof finish(Exponentiator& exponentiator, const State& last);
  /// Call it only once the result is safe, since making the residues again takes a whole test.
  void remove_residues();

 private:
  std::filesystem::path path_for(int power) const;
  bool adopt_written_proof(int highest_power);
  std::int64_t disk_for(int power) const;
  void reserve(int wanted);
  void warn_of_missing(std::int64_t iteration);
  mpz_class residue_at(Exponentiator& exponentiator, std::int64_t point);
  mpz_class middle(Exponentiator& exponentiator, std::span<const std::uint64_t> challenges, std::size_t level,
                   std::int64_t offset);

  const MersenneOptions& options_;
  std::int64_t exponent_;
  std::filesystem::path residues_path_;
  /// Empty if a run before this one got as far as writing the proof.
  std::optional<ResidueFile> residues_;
  int power_ = 0;
};

}  // namespace certa::mersenne
