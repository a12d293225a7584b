// Tests of the device, and of the transforms with which certa squares modulo 2^p - 1 on it. LL is the Lucas-Lehmer
// test, and PRP is Fermat's (certa/mersenne.hpp).
#pragma once

#include "certa/mersenne.hpp"

#pragma GCC visibility push(default)
namespace certa {

struct LengthTrial {
  std::int64_t fft_length = 0;
  /// An exponent near the largest that this length serves.
  std::int64_t exponent = 0;
  double roundoff = 0;
  double seconds_per_iteration = 0;
  /// What went wrong, or empty if the length passed.
  std::string failure{};
};

struct SelfTestOptions {
  /// Leave out the lengths beyond that of this exponent.
  std::int64_t largest_exponent = largest_mersenne_exponent;
  /// The iterations of LL and of PRP at each length. 0 takes about a twentieth of a second's worth.
  std::int64_t iterations = 0;
  std::function<void(const LengthTrial&)> on_trial{};
};

struct SelfTest {
  std::vector<LengthTrial> trials;
  Report report;
};

/// Runs every transform length against a known answer. If any fails, it throws check_failed after the last.
SelfTest mersenne_self_test(Context& context, const SelfTestOptions& options = {});

struct StressTest {
  std::int64_t exponent = 0;
  std::int64_t iterations = 0;
  double seconds = 0;
  double roundoff = 0;
  MersenneFaults faults{};
  Report report{};

  double faults_per_hour() const { return 3600 * static_cast<double>(faults.total()) / seconds; }
};

struct StressOptions {
  double seconds = 60;
  /// 0 takes one that fills the device's caches.
  std::int64_t exponent = 0;
  std::function<void(const std::string&)> on_notice{};
};

/// Runs LL iterations at full load, each with its exact checksum. Faults are counted, and are no error. Cancelling ends
/// it early, with the count so far.
StressTest mersenne_stress_test(Context& context, const StressOptions& options = {});

}  // namespace certa
#pragma GCC visibility pop
