// Compares the interim residues of a double-check, which is a second test of a number, with an earlier run's log.
#pragma once

#include "certa/error.hpp"
#include "mersenne/run/residue_log.hpp"
#include "mersenne/run/state.hpp"

namespace certa::mersenne {

class Comparison {
 public:
  /// Compares with nothing, and so never finds a difference.
  Comparison() = default;
  /// Throws if the log holds no residue of this test.
  Comparison(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test);

  /// The log's first iteration after this one, or INT64_MAX if it has none.
  std::int64_t next_after(std::int64_t iteration) const;
  /// Compares the state's residue with the log's, if the log has that iteration.
  void observe(const State& state);

  const std::optional<Error>& difference() const { return difference_; }
  std::int64_t agreements() const { return agreements_; }
  bool is_empty() const { return log_.residues.empty(); }
  const RunLog& log() const { return log_; }

 private:
  std::filesystem::path path_;
  RunLog log_;
  std::int64_t agreements_ = 0;
  std::int64_t last_agreement_ = -1;
  std::optional<Error> difference_;
};

}  // namespace certa::mersenne
