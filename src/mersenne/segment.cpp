#include "mersenne/segment.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.hpp"
#include "runtime/queue.hpp"

namespace certa::mersenne {
namespace {

enum Register { current, product, spare };

}  // namespace

/// A block of L costs a product every L iterations, and L squarings to check, so the best L is near
/// the square root. Stopping takes up to two blocks, which limits L on a slow device.
std::int64_t Stepper::gerbicz_block(std::int64_t count) const {
  const double patience = seconds_per_iteration_ > 0 ? std::max(2 / seconds_per_iteration_, 16.0) : 16;
  const auto best = static_cast<std::int64_t>(
      std::min({std::sqrt(1.5 * static_cast<double>(count)), patience, static_cast<double>(count)}));
  // One that divides the count leaves no remainder to be checked by itself.
  for (std::int64_t block = best; 2 * block > best; --block) {
    if (count % block == 0) {
      return block;
    }
  }
  return best;
}

State Stepper::advance(const State& from, std::int64_t count, const Pause& pause, Snapshots& snapshots) {
  if (std::exchange(loaded_, nullptr) != from.shifted) {
    arithmetic_->load(current, *from.shifted);
  }
  const bool gerbicz = registers_for(from.test, checks_) > 1;
  const std::int64_t block = gerbicz ? gerbicz_block(count) : 0;
  State to = from;
  to.iteration += iterate(to, gerbicz ? count - count % block : count, block, pause, snapshots);
  to.shifted = std::make_shared<mpz_class>(arithmetic_->read(current));
  if (to.is_stuck()) {
    throw Fault{&MersenneFaults::stuck, "the residue is stuck at 0, 2, -2 or -1", 0};
  }
  if (gerbicz) {
    check_gerbicz(from, to, block);
  }
  to.roundoff = std::max(to.roundoff, arithmetic_->settle());
  to.always_checked = to.always_checked && checks_;
  loaded_ = to.shifted;
  return to;
}

/// Leaves in `product` the product of the residues at the start of each block. Returns the iterations done.
std::int64_t Stepper::iterate(State& state, std::int64_t count, std::int64_t block, const Pause& pause,
                              Snapshots& snapshots) {
  std::int64_t done = 0;
  std::int64_t paused_at = 0;
  std::int64_t slice = 1;
  bool stopping = false;
  for (base::Stopwatch watch; done < count && !(stopping && done % std::max<std::int64_t>(block, 1) == 0);) {
    if (block > 0 && done % block == 0) {
      done == 0 ? arithmetic_->copy(product, current) : arithmetic_->multiply(product, current);
    }
    state.shift = 2 * state.shift % state.exponent;
    arithmetic_->square(
        current, state.test == MersenneTest::ll ? std::optional((state.shift + 1) % state.exponent) : std::nullopt);
    ++done;
    if (const std::size_t next = snapshots.taken.size();
        next < snapshots.wanted.size() && snapshots.wanted[next] == state.iteration + done) {
      snapshots.taken.push_back(take_snapshot(state, state.iteration + done));
    }
    if (done == paused_at + slice) {
      arithmetic_->settle();
      seconds_per_iteration_ = std::exchange(watch, {}).seconds() / static_cast<double>(slice);
      slice =
          std::clamp<std::int64_t>(std::llround(runtime::Queue::slice_seconds / seconds_per_iteration_), 1, 8 * slice);
      paused_at = done;
      stopping = pause(state.iteration + done) || stopping;
    }
  }
  return done;
}

/// The test goes on from the host's copy, so that the Gerbicz check covers that too.
State Stepper::take_snapshot(State state, std::int64_t iteration) {
  state.iteration = iteration;
  state.shifted = std::make_shared<mpz_class>(arithmetic_->read(current));
  arithmetic_->load(current, *state.shifted);
  return state;
}

/// With u the residues at the blocks' ends and d = u_0 ... u_(n-1), both sides are u_0 ... u_n. The two
/// ends come from the host, so the check also covers the copy that is saved and reported.
void Stepper::check_gerbicz(const State& from, const State& to, std::int64_t block) {
  arithmetic_->load(spare, *to.shifted);
  arithmetic_->multiply(spare, product);
  const mpz_class expected = arithmetic_->read(spare);
  for (std::int64_t i = 0; i < block; ++i) {
    arithmetic_->square(product, std::nullopt);
  }
  arithmetic_->load(spare, *from.shifted);
  arithmetic_->multiply(product, spare);
  const mpz_class found = arithmetic_->read(product);
  if (found != expected || found == 0) {
    throw Fault{&MersenneFaults::gerbicz, "the Gerbicz check failed", fingerprint(*to.shifted)};
  }
}

}  // namespace certa::mersenne
