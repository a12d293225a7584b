// Compares a test's interim residues with those in an earlier run's log, by their low 64 bits (res64).
#include "mersenne/run/comparison.hpp"

#include <fmt/core.h>

namespace certa::mersenne {

Comparison::Comparison(const std::filesystem::path& path, std::int64_t exponent, MersenneTest test)
    : path_(path), log_(read_run_log(path, exponent, test)) {
  if (is_empty()) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{} holds no residue of the {} test of M{}", path.string(), name(test), exponent),
                "Name a log or the screen output of the same test, certa's or CUDALucas's. CUDALucas runs --test ll.");
  }
}

std::int64_t Comparison::next_after(std::int64_t iteration) const {
  const auto next = log_.residues.upper_bound(iteration);
  return next == log_.residues.end() ? INT64_MAX : next->first;
}

void Comparison::observe(const State& state) {
  const auto earlier = log_.residues.find(state.iteration);
  if (earlier == log_.residues.end() || state.iteration <= last_agreement_) {
    return;
  }
  const std::uint64_t res64 = low_64_bits(state.reported_residue());
  if (res64 == earlier->second) {
    ++agreements_;
    last_agreement_ = state.iteration;
    return;
  }
  const std::string history = agreements_ > 0 ? fmt::format("They agreed at iteration {}", last_agreement_)
                                              : "No earlier iteration was compared";
  difference_.emplace(
      ErrorCode::check_failed,
      fmt::format("mersenne: M{} differs from {} at iteration {}: res64 is {:016x} here, and {:016x} there. {}",
                  state.exponent, path_.string(), state.iteration, res64, earlier->second, history),
      "One of the two runs went wrong before this. To finish this one, run it again without the comparison.");
}

}  // namespace certa::mersenne
