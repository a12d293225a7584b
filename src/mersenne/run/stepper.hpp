// Takes a verified state forward by one segment of iterations, to the next verified state.
//
// An LL segment is verified as it goes, by the checksum of every squaring. A PRP segment is verified at its end by
// Gerbicz's check. That cuts the segment into n blocks of L iterations, with the residues u_0, ..., u_n at their ends,
// so that u_(i+1) = u_i^(2^L). With the running product d = u_0 u_1 ... u_(n-1), it tests
//
//   d u_n = u_0 d^(2^L),
//
// since both sides are u_0 u_1 ... u_n. That costs n products and L squarings.
#pragma once

#include <functional>

#include "mersenne/arithmetic/backend.hpp"
#include "mersenne/run/state.hpp"

namespace certa::mersenne {

/// States inside a segment that are wanted too, as a proof wants them. They are verified when the segment is.
struct Snapshots {
  /// Iterations in rising order, which all lie after the segment's start.
  std::span<const std::int64_t> wanted{};
  std::vector<State> taken{};
};

/// How a caller follows and stops a segment.
struct SegmentControl {
  /// It gets the iteration reached, about every 50 ms.
  std::function<void(std::int64_t)> on_progress = [](std::int64_t) {};
  /// It is asked at least as often. Once it returns true, the segment ends as soon as it can be verified.
  std::function<bool()> should_stop = [] { return false; };
  /// If verifying would then take longer than this, the segment is dropped instead.
  std::optional<double> max_seconds_to_stop{};
};

class Stepper {
 public:
  Stepper(const Backend& backend, std::int64_t exponent, std::int64_t length, MersenneTest test, bool checks);

  std::string method() const { return arithmetic_->method(); }
  /// This is 0 until an iteration has run.
  double seconds_per_iteration() const { return seconds_per_iteration_; }

  /// Runs at least one iteration and at most `count`. Returns nothing if the segment was dropped. Throws Fault.
  std::optional<State> advance(const State& from, std::int64_t count, const SegmentControl& control,
                               Snapshots* snapshots = nullptr);

 private:
  class Segment;

  bool checks_;
  bool uses_gerbicz_;
  std::unique_ptr<Arithmetic> arithmetic_;
  /// The residue that the first register is known to hold, so that the next segment need not load it.
  std::shared_ptr<const mpz_class> loaded_;
  double seconds_per_iteration_ = 0;
  /// The shortest time that a load has taken, or 0 before the first. A read takes about as long.
  double seconds_per_transfer_ = 0;
};

}  // namespace certa::mersenne
