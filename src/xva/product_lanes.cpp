// The product on SIMD lanes, compiled for each instruction set and chosen at run time.
#include "xva/exposure.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "xva/product_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "xva/scramble_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

/// Half of the vector registers hold a tile.
constexpr int tile_sets = Lanes::count == 8 ? 8 : Lanes::count == 4 ? 4 : 1;

HWY_FLATTEN void store_base_lanes(const xva::StoreBaseValues& task, std::int64_t column_and_stratum) {
  for (int lane = 0; lane < xva::scrambles; lane += Lanes::count) {
    task.store<Scrambles>(column_and_stratum, lane);
  }
}

HWY_FLATTEN void expose_lanes(const xva::Product& shared, int stage, int first_set, int end_set) {
  const xva::Product product = shared;  // A copy, which the stores below cannot alias.
  for (int segment = 0; segment < product.batch.segments(); ++segment) {
    for (int set = first_set; set < end_set; set += tile_sets) {
      for (int lane = 0; lane < xva::scrambles; lane += Lanes::count) {
        if (product.integrates) {
          xva::expose<Scrambles, tile_sets, 2, true, true>(product, stage, set, segment, lane);
        } else {
          xva::expose<Scrambles, tile_sets, 2, true, false>(product, stage, set, segment, lane);
        }
      }
    }
  }
}

HWY_FLATTEN void expose_with_collateral_lanes(const xva::Product& shared, int first_scramble, int first_set,
                                              int end_set) {
  constexpr int points = xva::stratum_points;
  const xva::Product product = shared;
  for (int stage = product.dates.filled.first; stage < product.dates.filled.end(); ++stage) {
    for (int point = 0; point < product.batch.points; point += points) {
      for (int set = first_set; set < end_set; ++set) {
        for (int lane = first_scramble; lane < first_scramble + xva::line_scrambles; lane += Lanes::count) {
          if (product.integrates) {
            xva::expose_with_collateral<Scrambles, 1, points, true>(product, stage, stage + 1, set, point, lane);
          } else {
            xva::expose_with_collateral<Scrambles, 1, points, false>(product, stage, stage + 1, set, point, lane);
          }
        }
      }
    }
  }
}

HWY_FLATTEN void transpose_product_lanes(const xva::Adjoint& adjoint, int date, int group) {
  constexpr int sets = (tile_sets + 1) / 2;
  for (int column = 0; column < adjoint.product.dates.width; column += xva::adjoint_columns) {
    for (int set = group * xva::group_size; set < std::min((group + 1) * xva::group_size, adjoint.product.sets);
         set += sets) {
      for (int lane = 0; lane < xva::scrambles; lane += Lanes::count) {
        xva::transpose_product<Scrambles, sets, xva::adjoint_columns>(adjoint, date, set, column, lane);
      }
    }
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(store_base_lanes);
HWY_EXPORT(expose_lanes);
HWY_EXPORT(expose_with_collateral_lanes);
HWY_EXPORT(transpose_product_lanes);

void xva::run_row_on_lanes(const StoreBaseValues& task, std::int64_t column_and_stratum) {
  HWY_DYNAMIC_DISPATCH(store_base_lanes)(task, column_and_stratum);
}

void xva::expose_on_cpu(const Product& product, int stage, int first_set, int end_set) {
  HWY_DYNAMIC_DISPATCH(expose_lanes)(product, stage, first_set, end_set);
}

void xva::expose_with_collateral_on_cpu(const Product& product, int first_scramble, int first_set, int end_set) {
  HWY_DYNAMIC_DISPATCH(expose_with_collateral_lanes)(product, first_scramble, first_set, end_set);
}

void xva::transpose_product_on_cpu(const Adjoint& adjoint, int date, int group) {
  HWY_DYNAMIC_DISPATCH(transpose_product_lanes)(adjoint, date, group);
}

}  // namespace certa
#endif
