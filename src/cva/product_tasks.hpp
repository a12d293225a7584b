// The product as tasks for the GPU: a warp takes a tile, and a block's warps take other sets on the same columns.
#pragma once

#include "cva/product.hpp"

namespace certa::xva {

template <int Sets, int Points, bool KeepsPaths>
struct ExposeTiles {
  Product product;

  CERTA_INLINE std::int64_t tiles() const { return product.dates.groups * (group_size / Sets); }
  std::int64_t items() const { return tiles() * product.batch.segments() * product.dates.stages * scrambles; }
  static constexpr int item_values = Sets * segment_points;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / tiles());
    expose<Scramble, Sets, Points, KeepsPaths>(product, step / product.batch.segments(),
                                               static_cast<int>(item / scrambles % tiles()) * Sets,
                                               step % product.batch.segments(), static_cast<int>(item % scrambles));
  }
};

struct ExposeDense : ExposeTiles<8, 4, false> {
  static constexpr const char* name = "expose_dense";
};

/// An entry's load serves one set, so more points spread its cost.
struct ExposeEntries : ExposeTiles<4, 8, false> {
  static constexpr const char* name = "expose_entries";
};

struct ExposeAndKeep : ExposeTiles<8, 4, true> {
  static constexpr const char* name = "expose_and_keep";
};

struct ExposeWithCollateral {
  static constexpr const char* name = "expose_with_collateral";
  static constexpr int sets = 4;
  static constexpr int points = 4;
  Product product;

  CERTA_INLINE std::int64_t tiles() const { return product.dates.groups * (group_size / sets); }
  std::int64_t items() const { return tiles() * (product.batch.padded_points() / points) * scrambles; }

  CERTA_INLINE void operator()(std::int64_t item) const {
    expose_with_collateral<Scramble, sets, points>(product, static_cast<int>(item / scrambles % tiles()) * sets,
                                                   static_cast<int>(item / scrambles / tiles()) * points,
                                                   static_cast<int>(item % scrambles));
  }
};

struct TransposeProduct {
  static constexpr const char* name = "transpose_product";
  Adjoint adjoint;

  CERTA_INLINE std::int64_t column_tiles() const { return adjoint.product.dates.width / adjoint_columns; }
  std::int64_t items() const {
    return column_tiles() * adjoint.product.dates.groups * adjoint.product.dates.stages * scrambles;
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int step = static_cast<int>(item / scrambles / column_tiles());
    const int groups = adjoint.product.dates.groups;
    transpose_product<Scramble, group_size, adjoint_columns>(
        adjoint, step / groups, step % groups * group_size,
        static_cast<int>(item / scrambles % column_tiles()) * adjoint_columns, static_cast<int>(item % scrambles));
  }
};

}  // namespace certa::xva
