// PFE: a quantile of the exposures at one date, with each path weighted by its deflator, the inverse of its numeraire.
// That puts the quantile under the date's own forward measure, whatever the numeraire.
//
// The quantile is found by radix selection, as positive floats are ordered as their bits are. Three histograms, of 11,
// 10 and 10 bits, each narrow it down. Its standard error is Woodruff's: the error of the weight above the quantile,
// over the Sobol scrambles (model/path_pack.hpp), mapped back to exposures by two more selections.
#pragma once

#include <cstring>

#include "xva/simulation/statistics.hpp"

namespace certa::xva {

/// The quantiles to find, which are one for each date and set. A set is a netting set, or a sum of several such as a
/// counterparty's. The pair is called an item, and its number is date * set_count + set.
struct QuantileProblem {
  int set_count, dates;
  /// In memory each date has room for `padded_sets` sets, and each row of exposures or deflators for `stride` paths.
  /// Path p belongs to scramble p % scrambles.
  std::int64_t padded_sets, paths, stride;
  /// By date, set and path.
  const float* exposures;
  /// By date and path.
  const float* deflators;
  /// By date and scramble.
  const double* deflator_sums;
  /// The confidence level, such as 0.95.
  double quantile;
  /// By set and date.
  Figure* figures;
  /// For a launch that covers only some of the items.
  std::int64_t first_item = 0;

  std::int64_t items() const { return std::int64_t{set_count} * dates; }
  /// About the operations of one item.
  std::int64_t item_cost() const { return 10 * paths; }
};

/// Finds one of those quantiles. `Threads` is a block of threads on a GPU, and one thread on the CPU. Weights are
/// integers, so the order in which threads add them cannot matter.
template <class Threads>
class RadixSelection {
 public:
  static constexpr int bins = 2048;
  static constexpr int fan = 16;

  /// Each coarser level sums `fan` bins of the one before, which shortens the search.
  struct Histogram {
    std::uint32_t fine[bins], middle[bins / fan], coarse[bins / fan / fan];
  };

  struct Scratch {
    /// The histogram of the leading bits, which all three selections share, and that of the current lower bits.
    Histogram leading, further;
    /// By scramble: the weight above the quantile, and how far that exceeds the tail's share of the scramble's weight.
    /// `spread` is two standard errors of the tail's probability.
    std::uint32_t above[scrambles];
    double excess[scrambles], spread;
  };

  CERTA_INLINE RadixSelection(const QuantileProblem& problem, std::int64_t item, Scratch& scratch)
      : problem_(problem), scratch_(scratch), date_(item / problem.set_count), set_(item % problem.set_count) {}

  /// Writes the quantile and its error.
  CERTA_INLINE void run() {
    const double* const totals = problem_.deflator_sums + date_ * scrambles;
    const double unit = total_weight / (figure_of(totals).value * scrambles);
    unit_ = static_cast<float>(unit);
    const double tail = 1 - problem_.quantile;
    fill(scratch_.leading, 0, leading_shift);
    const std::int32_t found = select(tail);

    clear(scratch_.above, scrambles);
    scan([&](int path, std::int32_t bits) {
      if (bits > found) {
        Threads::add(scratch_.above[path % scrambles], weight(path));
      }
    });
    Threads::wait();
    for (int scramble = Threads::rank(); scramble < scrambles; scramble += Threads::size) {
      scratch_.excess[scramble] = scratch_.above[scramble] - tail * totals[scramble] * unit;
    }
    Threads::wait();
    if (Threads::rank() == 0) {
      // The interval is two standard errors to each side, so it is four wide.
      scratch_.spread = 2 * figure_of(scratch_.excess, scrambles / total_weight).error;
    }
    Threads::wait();
    const double spread = scratch_.spread;
    const double error = (from_bits(select(tail - spread)) - from_bits(select(tail + spread))) / 4;
    if (Threads::rank() == 0) {
      problem_.figures[set_ * problem_.dates + date_] = {.value = from_bits(found), .error = error};
    }
  }

 private:
  /// Deflators are scaled by `unit_` so that the weights of all the paths add up to about this, which fits 32 bits.
  static constexpr double total_weight = 0x1p31;
  static constexpr int lower_bits = 10;
  static constexpr int leading_shift = 2 * lower_bits;

  CERTA_INLINE const float* exposures() const {
    return problem_.exposures + (date_ * problem_.padded_sets + set_) * problem_.stride;
  }
  CERTA_INLINE std::uint32_t weight(std::int64_t path) const {
    return static_cast<std::uint32_t>(std::fmin(problem_.deflators[date_ * problem_.stride + path] * unit_, 0x1p31F));
  }

  CERTA_INLINE static void clear(std::uint32_t* counts, int count) {
    Threads::wait();
    for (int i = Threads::rank(); i < count; i += Threads::size) {
      counts[i] = 0;
    }
    Threads::wait();
  }

  /// Sums each `fan` neighbouring bins into one bin of the next level. The order of the terms is rotated to spread a
  /// GPU's threads over the banks of shared memory.
  CERTA_INLINE static void gather(const std::uint32_t* from, std::uint32_t* to, int count) {
    Threads::wait();
    for (int i = Threads::rank(); i < count; i += Threads::size) {
      std::uint32_t sum = 0;
      for (int j = 0; j < fan; ++j) {
        sum += from[i * fan + (i / 2 + j) % fan];
      }
      to[i] = sum;
    }
  }

  /// Returns the highest bin at which the weight from the top exceeds `allowed`, and takes the weight above that bin
  /// off `allowed`. If there is no such bin, it returns `first - 1`.
  CERTA_INLINE static int descend(const std::uint32_t* counts, int first, int count, std::uint32_t& allowed) {
    int bin = first + count - 1;
    for (; bin >= first && counts[bin] <= allowed; --bin) {
      allowed -= counts[bin];
    }
    return bin;
  }

  /// Fills the histogram of the bits from `shift` up, over the exposures whose higher bits are those `found`.
  CERTA_INLINE void fill(Histogram& histogram, std::int32_t found, int shift) const {
    clear(histogram.fine, bins);
    const std::uint32_t reach = shift == leading_shift ? bins : bins / 2;
    scan([&](int path, std::int32_t bits) {
      // The XOR clears the higher bits only where they match, so other exposures fall beyond `reach`. Exposures that
      // are not positive are left out.
      if (const auto bin = static_cast<std::uint32_t>((bits ^ found) >> shift); bits > 0 && bin < reach) {
        Threads::add(histogram.fine[bin], weight(path));
      }
    });
    gather(histogram.fine, histogram.middle, bins / fan);
    gather(histogram.middle, histogram.coarse, bins / fan / fan);
    Threads::wait();
  }

  /// Calls `visit(path, bits)` on this thread's share of the exposures. Loads are wide and come first, to hide their
  /// latency. It also visits paths past the end, with bits of 0, for which `visit` must not read a weight.
  template <class Visit>
  CERTA_INLINE void scan(const Visit& visit) const {
    constexpr int ahead = 4;
    struct alignas(16) Four {
      std::int32_t bits[4];
    };
    const int count = static_cast<int>(problem_.paths / 4);
    const float* const values = exposures();
    for (int first = Threads::rank(); first < count; first += ahead * Threads::size) {
      Four loaded[ahead] = {};
      CERTA_UNROLL
      for (int i = 0; i < ahead; ++i) {
        if (first + i * Threads::size < count) {
          loaded[i] = Threads::template load<Four>(values + 4 * (first + i * Threads::size));
        }
      }
      CERTA_UNROLL
      for (int i = 0; i < 4 * ahead; ++i) {
        visit(4 * (first + i / 4 * Threads::size) + i % 4, loaded[i / 4].bits[i % 4]);
      }
    }
  }

  /// The least exposure, or 0, with at most `tail` of the weight above it. It is given as its bits.
  CERTA_INLINE std::int32_t select(double tail) const {
    auto allowed = static_cast<std::uint32_t>(math::clamp(tail, 0.0, 1.0) * total_weight);
    std::int32_t found = 0;
    for (int shift = leading_shift; shift >= 0; shift -= lower_bits) {
      Histogram& histogram = shift == leading_shift ? scratch_.leading : scratch_.further;
      if (shift != leading_shift) {
        fill(histogram, found, shift);
      }
      const int coarse = descend(histogram.coarse, 0, bins / fan / fan, allowed);
      if (coarse < 0) {
        return 0;
      }
      const int middle = descend(histogram.middle, coarse * fan, fan, allowed);
      found |= descend(histogram.fine, middle * fan, fan, allowed) << shift;
    }
    return found;
  }

  CERTA_INLINE static double from_bits(std::int32_t found) {
    float value = 0;
    std::memcpy(&value, &found, sizeof value);
    return value;
  }

  const QuantileProblem& problem_;
  Scratch& scratch_;
  std::int64_t date_, set_;
  float unit_ = 0;
};

/// The threads of a GPU that find one quantile together.
inline constexpr int quantile_threads = 128;

/// Finds the quantile of one item on the calling thread.
void select_quantile_on_host(const QuantileProblem& problem, std::int64_t item);

}  // namespace certa::xva
