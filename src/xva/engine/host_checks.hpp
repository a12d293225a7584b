// The two checks that the host makes of a chunk. The martingale test sees a wrong drift or variance in the paths. The
// revaluation sees a wrong collapse, GEMM or margin call, as it values a random sample with none of those kernels.
#pragma once

#include <future>
#include <stop_token>

#include "xva/engine/chunk.hpp"

namespace certa::xva {

struct ExplainedCheck {
  runtime::CheckResult result{};
  /// If it failed: which identity did, where, and by how much.
  std::string failure{};
};

/// Such as "netting set 'A' at 2.5 years".
std::string name_of_cell(const Chunk& chunk, int set, int bucket);

/// The device records the exposures of one group of sets at one Sobol point. `random` picks some sets and scrambles
/// among those.
struct SampleChoice {
  int group;
  std::int64_t point;
  int max_paths;
  std::uint64_t random;
};

/// Simulates a sample of paths again on the host, and values a set on each from its cash flows and options.
class Revaluation {
 public:
  /// If `stop` is requested, it returns early and must not be used.
  Revaluation(const Chunk& chunk, const SampleChoice& sample, const std::stop_token& stop = {});

  /// `sampled` is laid out as `ExposureGemm::sampled`.
  ExplainedCheck compare(const std::vector<double>& sampled) const;

  struct Expected {
    int set, bucket, scramble;
    double exposure, bound;
  };

 private:
  const Chunk& chunk_;
  /// By path.
  std::vector<std::vector<Expected>> expected_;
};

/// A Revaluation that is made on another thread from now on, or else when it is first needed.
class PendingRevaluation {
 public:
  PendingRevaluation(const Chunk& chunk, const SampleChoice& sample, bool in_background);
  PendingRevaluation(const PendingRevaluation&) = delete;
  PendingRevaluation& operator=(const PendingRevaluation&) = delete;
  /// Stops the other thread, so that a run that fails or is cancelled does not wait for its work.
  ~PendingRevaluation() { stop_.request_stop(); }

  Revaluation get();

 private:
  const runtime::Queue& host_;
  std::stop_source stop_;
  std::future<Revaluation> future_;
};

struct MartingaleTest {
  ExplainedCheck check;
  /// The first time at which a bond's mean is off, or uncertain, by more than 5%.
  double unconverged_time = HUGE_VAL;
};

/// `sums` are those of the first timeline's dense columns, by scramble.
MartingaleTest test_martingales(const Chunk& chunk, const std::vector<double>& sums);

}  // namespace certa::xva
