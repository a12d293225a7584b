// The exposure GEMM as tasks for a GPU's ordinary FP64 units. A warp takes one tile, with a scramble in each lane. The
// other warps of its block take other sets on the same columns, which they then find in the cache.
//
// A tile is the values of a few netting sets at a few Sobol points (exposure/gemm.hpp). The formulas are in
// exposure/exposure.hpp, and exposure/basis_expansion.hpp defines the terms, such as bucket, segment and stratum.
#pragma once

#include "xva/exposure/exposure.hpp"

namespace certa::xva {

/// For sets without collateral. An item is a bucket, a segment, a tile of `Sets` sets and a scramble. `KeepsPaths` also
/// stores each path's results, for PFE or the adjoint. `Integrates` also weights the paths by survival probabilities.
template <int Sets, int Points, bool KeepsPaths, bool Integrates = false>
struct ExposeTiles {
  ExposureGemm gemm;

  CERTA_INLINE std::int64_t tiles() const { return gemm.expansion.groups * (group_size / Sets); }
  std::int64_t items() const { return tiles() * gemm.batch.segments() * gemm.expansion.filled.count * scrambles; }
  /// The values that one item computes, for its cost.
  static constexpr int item_values = Sets * segment_points;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / tiles());
    const int bucket = gemm.expansion.filled.first + step / gemm.batch.segments();
    const int first_set = static_cast<int>(item / scrambles % tiles()) * Sets;
    const int segment = step % gemm.batch.segments();
    const int scramble = static_cast<int>(item % scrambles);
    expose<OnePath, Sets, Points, KeepsPaths, Integrates>(gemm, bucket, first_set, segment, scramble);
  }
};

struct ExposeDense : ExposeTiles<8, 4, false> {};

/// For chunks with sparse entries. Each entry serves only one set, so more points spread the cost of loading it.
struct ExposeEntries : ExposeTiles<4, 8, false> {};

struct ExposeAndKeep : ExposeTiles<8, 4, true> {};

struct IntegrateExposure : ExposeTiles<4, 8, false, true> {};

struct IntegrateAndKeep : ExposeTiles<4, 8, true, true> {};

/// A thread takes at most this many buckets of sets with collateral, so that a launch that fills the GPU is still
/// short.
inline constexpr int collateral_buckets = 16;

/// For sets with collateral. An item is a stratum, a tile of sets and a scramble, and takes its buckets in order.
template <bool Integrates>
struct CollateralTiles {
  static constexpr int sets = 2;
  static constexpr int points = stratum_points;
  static constexpr int item_values = 2 * sets * points * collateral_buckets;
  ExposureGemm gemm;
  int first_bucket, end_bucket;

  CERTA_INLINE std::int64_t tiles() const { return gemm.expansion.groups * (group_size / sets); }
  std::int64_t items() const { return tiles() * (gemm.batch.padded_points() / points) * scrambles; }

  CERTA_INLINE void operator()(std::int64_t item) const {
    expose_with_collateral<OnePath, sets, points, Integrates>(
        gemm, first_bucket, end_bucket, static_cast<int>(item / scrambles % tiles()) * sets,
        static_cast<int>(item / scrambles / tiles()) * points, static_cast<int>(item % scrambles));
  }
};

struct ExposeWithCollateral : CollateralTiles<false> {};

struct IntegrateWithCollateral : CollateralTiles<true> {};

/// An item is a bucket, a group of sets, a tile of columns and a scramble.
struct TransposeGemm {
  GemmAdjoint adjoint;

  CERTA_INLINE std::int64_t column_tiles() const { return adjoint.gemm.expansion.width / adjoint_columns; }
  std::int64_t items() const {
    return column_tiles() * adjoint.gemm.expansion.groups * adjoint.gemm.expansion.filled.count * scrambles;
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / column_tiles());
    const int groups = adjoint.gemm.expansion.groups;
    transpose_gemm<OnePath, group_size, adjoint_columns>(
        adjoint, adjoint.gemm.expansion.filled.first + step / groups, step % groups * group_size,
        static_cast<int>(item / scrambles % column_tiles()) * adjoint_columns, static_cast<int>(item % scrambles));
  }
};

}  // namespace certa::xva
