// Runs and verifies one segment of a test's iterations. stepper.hpp gives Gerbicz's check, with its blocks of L
// iterations, residues u_i and product d. state.hpp gives the recurrences and the shift.
#include "mersenne/run/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/arithmetic/slice_timer.hpp"

namespace certa::mersenne {
namespace {

/// A register is the device's memory for one residue. Only Gerbicz's check uses the product's and the spare one.
constexpr int residue_register = 0;
constexpr int product_register = 1;
constexpr int spare_register = 2;
constexpr int registers_with_gerbicz = 3;

/// The loads and reads of Gerbicz's check before its squarings, and after them.
constexpr int transfers_before_squarings = 2;
constexpr int transfers_after_squarings = 2;

/// The check costs count / L products and L squarings, and a product costs about 1.5 squarings. So the best block
/// length L is sqrt(1.5 count).
std::int64_t gerbicz_block_length(std::int64_t count) {
  // The root is found in integers, since one wrong floating-point instruction could make it zero or enormous.
  std::int64_t best = 1;
  while (2 * (best + 1) * (best + 1) <= 3 * count) {
    ++best;
  }
  // A length that divides the count leaves no remainder, which would need a segment of its own.
  for (std::int64_t length = best; 2 * length > best; --length) {
    if (count % length == 0) {
      return length;
    }
  }
  return best;
}

/// What a segment still has to do before its iterations are verified.
struct WorkLeft {
  std::int64_t squarings;
  int transfers;
};

/// It is thrown and caught within this file, to leave a segment from any of its steps.
struct SegmentDropped {};

}  // namespace

/// One call of `advance`.
class Stepper::Segment {
 public:
  Segment(Stepper& stepper, const State& from, std::int64_t count, const SegmentControl& control, Snapshots* snapshots)
      : stepper_(stepper),
        arithmetic_(*stepper.arithmetic_),
        from_(from),
        to_(from),
        block_length_(stepper.uses_gerbicz_ ? gerbicz_block_length(count) : 1),
        count_(count - count % block_length_),
        control_(control),
        snapshots_(snapshots) {}

  State run() {
    if (std::exchange(stepper_.loaded_, nullptr) != from_.shifted) {
      load(residue_register, *from_.shifted);
      if (control_.max_seconds_to_stop && control_.should_stop()) {
        throw SegmentDropped();
      }
    }
    iterate();
    to_.shifted = std::make_shared<mpz_class>(arithmetic_.read(residue_register));
    if (to_.is_stuck()) {
      throw Fault{
          .counter = &MersenneFaults::stuck, .description = "the residue is stuck at 0, 2, -2 or -1", .signature = 0};
    }
    if (stepper_.uses_gerbicz_) {
      check_gerbicz();
    }
    to_.roundoff = std::max(to_.roundoff, arithmetic_.synchronize());
    to_.always_checked = to_.always_checked && stepper_.checks_;
    stepper_.loaded_ = to_.shifted;
    return to_;
  }

 private:
  void load(int target, const mpz_class& value) {
    const base::Stopwatch watch;
    arithmetic_.load(target, value);
    double& shortest = stepper_.seconds_per_transfer_;
    shortest = shortest > 0 ? std::min(shortest, watch.seconds()) : watch.seconds();
  }

  /// Looks for a request to stop. If there is one and the work that is `left` would take too long, this drops the
  /// segment.
  void poll(WorkLeft left) {
    if (is_stopping_ || !control_.should_stop()) {
      return;
    }
    is_stopping_ = true;
    const double seconds = static_cast<double>(left.squarings) * stepper_.seconds_per_iteration_ +
                           left.transfers * stepper_.seconds_per_transfer_;
    if (control_.max_seconds_to_stop && seconds > *control_.max_seconds_to_stop) {
      throw SegmentDropped();
    }
  }

  /// Stopping after `done` iterations takes a read, and for Gerbicz's check the rest of the block and the check itself.
  WorkLeft work_to_stop_after(std::int64_t done) const {
    if (!stepper_.uses_gerbicz_) {
      return {.squarings = 0, .transfers = 1};
    }
    const std::int64_t rest_of_block = (block_length_ - done % block_length_) % block_length_;
    return {.squarings = rest_of_block + block_length_,
            .transfers = 1 + transfers_before_squarings + transfers_after_squarings};
  }

  /// Runs whole blocks, and leaves d in the product's register.
  void iterate() {
    slices_ = {};
    for (std::int64_t done = 0; done < count_ && !is_stopping_; done += block_length_) {
      if (stepper_.uses_gerbicz_ && done == 0) {
        arithmetic_.copy(product_register, residue_register);
      } else if (stepper_.uses_gerbicz_) {
        arithmetic_.multiply(product_register, residue_register);
      }
      for (std::int64_t i = 0; i < block_length_; ++i) {
        run_one_iteration();
      }
    }
  }

  void run_one_iteration() {
    to_.shift = 2 * to_.shift % to_.exponent;
    // Under the shift, the 2 that LL subtracts is 2^(shift + 1).
    const bool is_ll = to_.test == MersenneTest::ll;
    arithmetic_.square(residue_register, is_ll ? std::optional((to_.shift + 1) % to_.exponent) : std::nullopt);
    ++to_.iteration;
    if (is_snapshot_due()) {
      take_snapshot();
    }
    if (slices_.ends_slice(arithmetic_)) {
      stepper_.seconds_per_iteration_ = slices_.seconds_per_operation();
      control_.on_progress(to_.iteration);
      poll(work_to_stop_after(to_.iteration - from_.iteration));
    }
  }

  bool is_snapshot_due() const {
    return snapshots_ != nullptr && snapshots_->taken.size() < snapshots_->wanted.size() &&
           snapshots_->wanted[snapshots_->taken.size()] == to_.iteration;
  }

  /// The test goes on from the host's copy, so that Gerbicz's check covers that copy too.
  void take_snapshot() {
    State snapshot = to_;
    snapshot.shifted = std::make_shared<mpz_class>(arithmetic_.read(residue_register));
    load(residue_register, *snapshot.shifted);
    snapshots_->taken.push_back(std::move(snapshot));
  }

  /// u_0 and u_n come from the host, so the check also covers the copy that is saved and reported.
  void check_gerbicz() {
    poll({.squarings = block_length_, .transfers = transfers_before_squarings + transfers_after_squarings});
    load(spare_register, *to_.shifted);
    arithmetic_.multiply(spare_register, product_register);
    const mpz_class left_side = arithmetic_.read(spare_register);

    poll({.squarings = block_length_, .transfers = transfers_after_squarings});
    for (std::int64_t done = 1; done <= block_length_; ++done) {
      arithmetic_.square(product_register, std::nullopt);
      if (slices_.ends_slice(arithmetic_)) {
        poll({.squarings = block_length_ - done, .transfers = transfers_after_squarings});
      }
    }
    load(spare_register, *from_.shifted);
    arithmetic_.multiply(product_register, spare_register);
    const mpz_class right_side = arithmetic_.read(product_register);

    // A product that a fault has zeroed would satisfy the equation.
    if (left_side != right_side || left_side == 0) {
      throw Fault{.counter = &MersenneFaults::gerbicz,
                  .description = "the Gerbicz check failed",
                  .signature = fingerprint(*to_.shifted)};
    }
  }

  Stepper& stepper_;
  Arithmetic& arithmetic_;
  const State& from_;
  State to_;
  /// A segment can end only after a whole block. Without Gerbicz's check, a block is one iteration.
  std::int64_t block_length_;
  std::int64_t count_;
  const SegmentControl& control_;
  Snapshots* snapshots_;
  SliceTimer slices_;
  bool is_stopping_ = false;
};

Stepper::Stepper(const Backend& backend, std::int64_t exponent, std::int64_t length, MersenneTest test, bool checks)
    : checks_(checks),
      uses_gerbicz_(checks && test == MersenneTest::prp),
      arithmetic_(backend.make_arithmetic(
          exponent, length, uses_gerbicz_ ? registers_with_gerbicz : 1,
          checks && test == MersenneTest::ll ? ChecksumScope::every_squaring : ChecksumScope::transfers)) {}

std::optional<State> Stepper::advance(const State& from, std::int64_t count, const SegmentControl& control,
                                      Snapshots* snapshots) {
  try {
    return Segment(*this, from, count, control, snapshots).run();
  } catch (const SegmentDropped&) {
    return std::nullopt;
  }
}

}  // namespace certa::mersenne
