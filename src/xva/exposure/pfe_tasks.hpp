// The tasks that add exposures over netting sets, path by path, for the PFE of a counterparty and of the book.
//
// PFE is a quantile of exposure (quantile.hpp), and engine/pfe.hpp runs these tasks. basis_expansion.hpp defines the
// terms, such as chunk, deflator and scramble.
#pragma once

#include "xva/exposure/basis_expansion.hpp"
#include "xva/exposure/quantile.hpp"

namespace certa::xva {

/// Sums the deflators, which are the paths' weights in a quantile. An item is a date and a scramble.
struct SumDeflators {
  const float* deflators;
  std::int64_t stride, points;
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const float* const of_scramble = deflators + item / scrambles * stride + item % scrambles;
    double sum = 0;
    for (std::int64_t point = 0; point < points; ++point) {
      sum += of_scramble[point * scrambles];
    }
    sums[item] = sum;
  }
};

/// Adds the positive exposures of a chunk's sets to the total's and to their counterparties'. An item is a date and a
/// path.
struct AddExposures {
  BasisExpansion expansion;
  int set_count;
  const float* exposures;
  std::int64_t stride, paths;
  /// By date and path.
  ExactSum* total;
  /// By date, row and path. A row is a counterparty that has several sets, and only one block of `rows_per_block` rows
  /// is in memory at a time.
  ExactSum* counterparties;
  int rows_per_block;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int date = static_cast<int>(item / paths);
    const std::int64_t path = item % paths;
    ExactSum sum = total[item];
    CERTA_UNROLL_ON_GPU(4)
    for (int set = 0; set < set_count; ++set) {
      const float exposure = exposures[expansion.cell(date, set) * stride + path];
      if (exposure > 0 && expansion.sets[set].is_held) {
        sum.add(exposure);
        if (const int row = expansion.sets[set].counterparty_row; row >= 0) {
          counterparties[(std::int64_t{date} * rows_per_block + row % rows_per_block) * stride + path].add(exposure);
        }
      }
    }
    total[item] = sum;
  }
};

/// Turns sums into the floats that the quantile's selection takes, and clears them. An item is a sum.
struct RoundExposures {
  ExactSum* sums;
  float* exposures;

  CERTA_INLINE void operator()(std::int64_t item) const {
    exposures[item] = static_cast<float>(sums[item].value());
    sums[item] = {};
  }
};

}  // namespace certa::xva
