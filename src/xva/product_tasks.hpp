// The product as tasks for the GPU: a warp takes a tile, and a block's warps take other sets on the same columns.
#pragma once

#include "xva/exposure.hpp"

namespace certa::xva {

template <int Sets, int Points, bool KeepsPaths, bool Integrates = false>
struct ExposeTiles {
  Product product;

  CERTA_INLINE std::int64_t tiles() const { return product.dates.groups * (group_size / Sets); }
  std::int64_t items() const { return tiles() * product.batch.segments() * product.dates.filled.count * scrambles; }
  static constexpr int item_values = Sets * segment_points;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / tiles());
    const int stage = product.dates.filled.first + step / product.batch.segments();
    const int first_set = static_cast<int>(item / scrambles % tiles()) * Sets;
    const int segment = step % product.batch.segments();
    const int lane = static_cast<int>(item % scrambles);
    expose<Scramble, Sets, Points, KeepsPaths, Integrates>(product, stage, first_set, segment, lane);
  }
};

struct ExposeDense : ExposeTiles<8, 4, false> {};

/// An entry's load serves one set, so more points spread its cost.
struct ExposeEntries : ExposeTiles<4, 8, false> {};

struct ExposeAndKeep : ExposeTiles<8, 4, true> {};

struct IntegrateExposure : ExposeTiles<4, 8, false, true> {};

struct IntegrateAndKeep : ExposeTiles<4, 8, true, true> {};

/// A thread takes at most this many stages of sets with collateral, so that a launch that fills the GPU is still short.
inline constexpr int collateral_stages = 16;

template <bool Integrates>
struct CollateralTiles {
  static constexpr int sets = 2;
  static constexpr int points = stratum_points;
  static constexpr int item_values = 2 * sets * points * collateral_stages;
  Product product;
  int first_stage, end_stage;

  CERTA_INLINE std::int64_t tiles() const { return product.dates.groups * (group_size / sets); }
  std::int64_t items() const { return tiles() * (product.batch.padded_points() / points) * scrambles; }

  CERTA_INLINE void operator()(std::int64_t item) const {
    expose_with_collateral<Scramble, sets, points, Integrates>(
        product, first_stage, end_stage, static_cast<int>(item / scrambles % tiles()) * sets,
        static_cast<int>(item / scrambles / tiles()) * points, static_cast<int>(item % scrambles));
  }
};

struct ExposeWithCollateral : CollateralTiles<false> {};

struct IntegrateWithCollateral : CollateralTiles<true> {};

struct TransposeProduct {
  Adjoint adjoint;

  CERTA_INLINE std::int64_t column_tiles() const { return adjoint.product.dates.width / adjoint_columns; }
  std::int64_t items() const {
    return column_tiles() * adjoint.product.dates.groups * adjoint.product.dates.filled.count * scrambles;
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / column_tiles());
    const int groups = adjoint.product.dates.groups;
    transpose_product<Scramble, group_size, adjoint_columns>(
        adjoint, adjoint.product.dates.filled.first + step / groups, step % groups * group_size,
        static_cast<int>(item / scrambles % column_tiles()) * adjoint_columns, static_cast<int>(item % scrambles));
  }
};

}  // namespace certa::xva
