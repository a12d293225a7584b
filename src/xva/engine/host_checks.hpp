// The two checks that the host makes of a chunk. The martingale test sees a wrong drift or variance in the paths. The
// revaluation sees a wrong collapse, GEMM or margin call, as it values a random sample with none of those kernels.
// It does share the formulas for paths, cash flows and collateral with the device, so it cannot see a mistake in those.
//
// exposure/basis_expansion.hpp defines the terms, such as chunk, bucket and scramble.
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

/// Such as "netting set 'A' at 2.5 years". `set` counts within the chunk, and `bucket` is a time or a span of times on
/// its first timeline, which is that of the valuations.
std::string name_of_cell(const Chunk& chunk, int set, int bucket);

/// The device records the exposures of one group of sets at one Sobol point. `random` picks some sets and scrambles
/// among those.
struct SampleChoice {
  int group;
  std::int64_t point;
  /// The most pairs of a set and a path to revalue. Large sets get fewer.
  int max_paths;
  std::uint64_t random;
};

/// Simulates a sample of paths again on the host, and values a set on each from its cash flows and options.
class Revaluation {
 public:
  /// If `stop` is requested, it returns early and must not be used.
  Revaluation(const Chunk& chunk, const SampleChoice& sample, const std::stop_token& stop = {});

  /// Stops at the first exposure that misses its bound. `sampled` is laid out as `ExposureGemm::sampled`.
  ExplainedCheck compare(const std::vector<double>& sampled) const;

  /// `exposure` is the set's value less its collateral, deflated and not floored at zero. The device's may differ by
  /// `bound`, as it rounds each term and truncates each series.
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

  /// Waits for the result, and throws if the run is cancelled meanwhile. It may be called only once.
  Revaluation get();

 private:
  const runtime::Queue& host_;
  std::stop_source stop_;
  std::future<Revaluation> future_;
};

struct MartingaleTest {
  ExplainedCheck check;
  /// The first time, in years, at which the mean of the discount factor or of a deflated bond is off, or uncertain, by
  /// more than 5% while the sets may still depend on it. That does not fail the check.
  double unconverged_time = HUGE_VAL;
};

/// Tests that the discount factor and the deflated bonds average to today's prices, to within the sampling error.
/// `sums[column * scrambles + scramble]` is the sum over the Sobol points of one of the first timeline's dense columns,
/// which are the basis functions of exposure/basis_expansion.hpp.
MartingaleTest test_martingales(const Chunk& chunk, const std::vector<double>& sums);

}  // namespace certa::xva
