// PFE: a quantile of the exposures at one date, with each path weighted by its deflator. That puts it under the date's
// own forward measure, whatever the numeraire. A `Team` is a block of threads on the GPU, and one thread on the CPU.
#pragma once

#include <cstring>

#include "cva/statistics.hpp"

namespace certa::xva {

struct Quantiles {
  int sets, dates;
  std::int64_t padded_sets, paths, stride;
  /// By date, set and path.
  const float* exposures;
  /// By date and path.
  const float* deflators;
  /// Of the first date's deflators by scramble, and the distance to the next date's.
  const double* deflator_sums;
  std::int64_t sums_stride;
  double quantile;
  /// By set and date.
  Figure* figures;
  std::int64_t first_item;
};

/// A radix selection on the bits of positive floats. Weights are integers, so their order cannot matter.
template <class Team>
class Selection {
 public:
  static constexpr int bins = 2048;
  static constexpr int fan = 16;

  struct Scratch {
    std::uint32_t fine[bins], middle[bins / fan], coarse[bins / fan / fan];
    std::uint32_t above[scrambles];
  };

  CERTA_INLINE Selection(const Quantiles& all, std::int64_t item, Scratch& scratch)
      : all_(all), scratch_(scratch), date_(item / all.sets), set_(item % all.sets) {}

  /// The error is Woodruff's: that of the weight above the quantile, over the scrambles, mapped back to exposures.
  CERTA_INLINE void run() {
    const double* const totals = all_.deflator_sums + date_ * all_.sums_stride;
    const double unit = whole / (figure_of(totals).value * scrambles);
    unit_ = static_cast<float>(unit);
    const double tail = 1 - all_.quantile;
    const float value = select(tail);

    clear(scratch_.above, scrambles);
    for (std::int64_t path = Team::rank(); path < all_.paths; path += Team::size) {
      if (exposures()[path] > value) {
        Team::add(scratch_.above[path % scrambles], weight(path));
      }
    }
    Team::wait();
    double excess[scrambles];
    for (int scramble = 0; scramble < scrambles; ++scramble) {
      excess[scramble] = scratch_.above[scramble] - tail * totals[scramble] * unit;
    }
    const double spread = 2 * figure_of(excess, scrambles / whole).error;
    const double error = (select(tail - spread) - select(tail + spread)) / 4.0;
    if (Team::rank() == 0) {
      all_.figures[set_ * all_.dates + date_] = {value, error};
    }
  }

 private:
  static constexpr double whole = 0x1p31;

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

  /// The least exposure, or 0, with at most `tail` of the weight above it.
  CERTA_INLINE float select(double tail) const {
    auto allowed = static_cast<std::uint32_t>(math::clamp(tail, 0.0, 1.0) * whole);
    std::int32_t found = 0;
    for (int shift = 20; shift >= 0; shift -= 10) {
      clear(scratch_.fine, bins);
      const std::uint32_t reach = shift == 20 ? bins : bins / 2;
      const float* const values = exposures();
      CERTA_UNROLL_ON_GPU(8)
      for (int path = Team::rank(); path < all_.paths; path += Team::size) {
        std::int32_t bits = 0;
        std::memcpy(&bits, values + path, sizeof bits);
        if (const auto bin = static_cast<std::uint32_t>((bits ^ found) >> shift); bits > 0 && bin < reach) {
          Team::add(scratch_.fine[bin], weight(path));
        }
      }
      gather(scratch_.fine, scratch_.middle, bins / fan);
      gather(scratch_.middle, scratch_.coarse, bins / fan / fan);
      Team::wait();
      const int coarse = descend(scratch_.coarse, 0, bins / fan / fan, allowed);
      if (coarse < 0) {
        return 0;
      }
      const int middle = descend(scratch_.middle, coarse * fan, fan, allowed);
      found |= descend(scratch_.fine, middle * fan, fan, allowed) << shift;
    }
    float value = 0;
    std::memcpy(&value, &found, sizeof value);
    return value;
  }

  const Quantiles& all_;
  Scratch& scratch_;
  std::int64_t date_, set_;
  float unit_ = 0;
};

inline constexpr int quantile_threads = 256;

}  // namespace certa::xva
