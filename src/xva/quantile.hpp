// PFE: a quantile of the exposures at one date, with each path weighted by its deflator. That puts it under the date's
// own forward measure, whatever the numeraire. A `Team` is a block of threads on the GPU, and one thread on the CPU.
#pragma once

#include <cstring>

#include "xva/statistics.hpp"

namespace certa::xva {

struct Quantiles {
  int sets, dates;
  std::int64_t padded_sets, paths, stride;
  /// By date, set and path.
  const float* exposures;
  /// By date and path.
  const float* deflators;
  /// By date and scramble.
  const double* deflator_sums;
  double quantile;
  /// By set and date.
  Figure* figures;
  std::int64_t first_item = 0;
};

/// A radix selection on the bits of positive floats. Weights are integers, so their order cannot matter.
template <class Team>
class Selection {
 public:
  static constexpr int bins = 2048;
  static constexpr int fan = 16;

  struct Histogram {
    std::uint32_t fine[bins], middle[bins / fan], coarse[bins / fan / fan];
  };

  struct Scratch {
    /// Of the leading bits, which every selection shares, and of those that one is at.
    Histogram leading, further;
    std::uint32_t above[scrambles];
    double excess[scrambles], spread;
  };

  CERTA_INLINE Selection(const Quantiles& all, std::int64_t item, Scratch& scratch)
      : all_(all), scratch_(scratch), date_(item / all.sets), set_(item % all.sets) {}

  /// The error is Woodruff's: that of the weight above the quantile, over the scrambles, mapped back to exposures.
  CERTA_INLINE void run() {
    const double* const totals = all_.deflator_sums + date_ * scrambles;
    const double unit = whole / (figure_of(totals).value * scrambles);
    unit_ = static_cast<float>(unit);
    const double tail = 1 - all_.quantile;
    fill(scratch_.leading, 0, leading_shift);
    const std::int32_t found = select(tail);

    clear(scratch_.above, scrambles);
    scan([&](int path, std::int32_t bits) {
      if (bits > found) {
        Team::add(scratch_.above[path % scrambles], weight(path));
      }
    });
    Team::wait();
    for (int scramble = Team::rank(); scramble < scrambles; scramble += Team::size) {
      scratch_.excess[scramble] = scratch_.above[scramble] - tail * totals[scramble] * unit;
    }
    Team::wait();
    if (Team::rank() == 0) {
      scratch_.spread = 2 * figure_of(scratch_.excess, scrambles / whole).error;
    }
    Team::wait();
    const double spread = scratch_.spread;
    const double error = (from_bits(select(tail - spread)) - from_bits(select(tail + spread))) / 4;
    if (Team::rank() == 0) {
      all_.figures[set_ * all_.dates + date_] = {from_bits(found), error};
    }
  }

 private:
  static constexpr double whole = 0x1p31;
  static constexpr int leading_shift = 20;

  CERTA_INLINE const float* exposures() const {
    return all_.exposures + (date_ * all_.padded_sets + set_) * all_.stride;
  }
  CERTA_INLINE std::uint32_t weight(std::int64_t path) const {
    return static_cast<std::uint32_t>(std::fmin(all_.deflators[date_ * all_.stride + path] * unit_, 0x1p31F));
  }

  CERTA_INLINE static void clear(std::uint32_t* counts, int count) {
    Team::wait();
    for (int i = Team::rank(); i < count; i += Team::size) {
      counts[i] = 0;
    }
    Team::wait();
  }

  CERTA_INLINE static void gather(const std::uint32_t* from, std::uint32_t* to, int count) {
    Team::wait();
    for (int i = Team::rank(); i < count; i += Team::size) {
      std::uint32_t sum = 0;
      for (int j = 0; j < fan; ++j) {
        sum += from[i * fan + (i / 2 + j) % fan];  // Each thread starts in another bank.
      }
      to[i] = sum;
    }
  }

  /// The highest bin at which the weight from the top passes `allowed`, which loses the weight above that bin.
  CERTA_INLINE static int descend(const std::uint32_t* counts, int first, int count, std::uint32_t& allowed) {
    int bin = first + count - 1;
    for (; bin >= first && counts[bin] <= allowed; --bin) {
      allowed -= counts[bin];
    }
    return bin;
  }

  /// Of the bits from `shift` up, over the exposures whose higher bits are those `found`.
  CERTA_INLINE void fill(Histogram& histogram, std::int32_t found, int shift) const {
    clear(histogram.fine, bins);
    const std::uint32_t reach = shift == leading_shift ? bins : bins / 2;
    scan([&](int path, std::int32_t bits) {
      if (const auto bin = static_cast<std::uint32_t>((bits ^ found) >> shift); bits > 0 && bin < reach) {
        Team::add(histogram.fine[bin], weight(path));
      }
    });
    gather(histogram.fine, histogram.middle, bins / fan);
    gather(histogram.middle, histogram.coarse, bins / fan / fan);
    Team::wait();
  }

  /// Calls `visit(path, bits)` on the team's share of the exposures. Loads are wide and come first, to hide their
  /// latency.
  template <class Visit>
  CERTA_INLINE void scan(const Visit& visit) const {
    constexpr int ahead = 4;
    struct alignas(16) Four {
      std::int32_t bits[4];
    };
    const int count = static_cast<int>(all_.paths / 4);
    const float* const values = exposures();
    for (int first = Team::rank(); first < count; first += ahead * Team::size) {
      Four loaded[ahead] = {};
      CERTA_UNROLL
      for (int i = 0; i < ahead; ++i) {
        if (first + i * Team::size < count) {
          loaded[i] = Team::template load<Four>(values + 4 * (first + i * Team::size));
        }
      }
      CERTA_UNROLL
      for (int i = 0; i < 4 * ahead; ++i) {
        visit(4 * (first + i / 4 * Team::size) + i % 4, loaded[i / 4].bits[i % 4]);
      }
    }
  }

  /// The least exposure, or 0, with at most `tail` of the weight above it. It is given as its bits.
  CERTA_INLINE std::int32_t select(double tail) const {
    auto allowed = static_cast<std::uint32_t>(math::clamp(tail, 0.0, 1.0) * whole);
    std::int32_t found = 0;
    for (int shift = leading_shift; shift >= 0; shift -= 10) {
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

  const Quantiles& all_;
  Scratch& scratch_;
  std::int64_t date_, set_;
  float unit_ = 0;
};

inline constexpr int quantile_threads = 128;

}  // namespace certa::xva
