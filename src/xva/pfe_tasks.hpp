// The loops that add exposures over netting sets, path by path.
#pragma once

#include "xva/quantile.hpp"
#include "xva/sheet.hpp"

namespace certa::xva {

/// An item is a date and a scramble.
struct SumDeflators {
  const float* deflators;
  std::int64_t stride, points;
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const float* const own = deflators + item / scrambles * stride + item % scrambles;
    double sum = 0;
    for (std::int64_t point = 0; point < points; ++point) {
      sum += own[point * scrambles];
    }
    sums[item] = sum;
  }
};

/// Adds the positive exposures of a chunk's sets to the total's and to their counterparties'. An item is a date and a
/// path.
struct AddExposures {
  Sheet dates;
  int sets;
  const float* exposures;
  std::int64_t stride, paths;
  /// By date and path.
  ExactSum* total;
  /// By date, row of the block and path.
  ExactSum* counterparties;
  int rows_per_block;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int date = static_cast<int>(item / paths);
    const std::int64_t path = item % paths;
    ExactSum sum = total[item];
    CERTA_UNROLL_ON_GPU(4)
    for (int set = 0; set < sets; ++set) {
      const float exposure = exposures[dates.cell(date, set) * stride + path];
      if (exposure > 0 && dates.sets[set].is_held) {
        sum.add(exposure);
        if (const int row = dates.sets[set].counterparty_row; row >= 0) {
          counterparties[(std::int64_t{date} * rows_per_block + row % rows_per_block) * stride + path].add(exposure);
        }
      }
    }
    total[item] = sum;
  }
};

/// Turns sums into the floats that a selection takes, and clears them. An item is a sum.
struct RoundExposures {
  ExactSum* sums;
  float* exposures;

  CERTA_INLINE void operator()(std::int64_t item) const {
    exposures[item] = static_cast<float>(sums[item].value());
    sums[item] = {};
  }
};

}  // namespace certa::xva
