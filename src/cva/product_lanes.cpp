// The product on SIMD lanes, compiled for each instruction set and chosen at run time.
#include "cva/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cva/product_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "core/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

struct Scrambles {
  using Real = Lanes;

  template <class T>
  static Lanes load(const T* from) {
    return load_widened(from);
  }
  static Lanes broadcast(const double* from, int index) { return from[index]; }
  static void store(double* to, Lanes value) { value.store(to); }
  static void store(float* to, Lanes value) {
    const hn::Rebind<float, LaneTag> narrow;
    hn::StoreU(hn::DemoteTo(narrow, value.raw), narrow, to);
  }
  static void deposit(double* sum, Lanes value) { (Lanes::load(sum) + value).store(sum); }
};

/// Half of the vector registers hold a tile.
constexpr int tile_sets = Lanes::count == 8 ? 8 : Lanes::count == 4 ? 4 : 1;

HWY_FLATTEN void fill_sparse_lanes(const xva::FillSparseColumns& task, int index) {
  for (std::int64_t path = 0; path < task.batch.padded_paths(); path += Lanes::count) {
    task.fill<Scrambles>(index, path);
  }
}

HWY_FLATTEN void expose_lanes(const xva::Product& shared, int date, int first_group, int end_group) {
  const xva::Product product = shared;  // A copy, which the stores below cannot alias.
  for (int segment = 0; segment < product.batch.segments(); ++segment) {
    for (int set = first_group * xva::group_size; set < end_group * xva::group_size; set += tile_sets) {
      for (int lane = 0; lane < xva::scrambles; lane += Lanes::count) {
        xva::expose<Scrambles, tile_sets, 2, true>(product, date, set, segment, lane);
      }
    }
  }
}

HWY_FLATTEN void expose_with_collateral_lanes(const xva::Product& shared, int group) {
  constexpr int sets = (tile_sets + 1) / 2;
  const xva::Product product = shared;
  for (int point = 0; point < product.batch.points; point += 2) {
    for (int set = group * xva::group_size; set < (group + 1) * xva::group_size; set += sets) {
      for (int lane = 0; lane < xva::scrambles; lane += Lanes::count) {
        xva::expose_with_collateral<Scrambles, sets, 2>(product, set, point, lane);
      }
    }
  }
}

HWY_FLATTEN void transpose_product_lanes(const xva::Adjoint& adjoint, int date, int group) {
  constexpr int sets = (tile_sets + 1) / 2;
  for (int column = 0; column < adjoint.product.dates.width; column += xva::adjoint_columns) {
    for (int set = group * xva::group_size; set < (group + 1) * xva::group_size; set += sets) {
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

HWY_EXPORT(fill_sparse_lanes);
HWY_EXPORT(expose_lanes);
HWY_EXPORT(expose_with_collateral_lanes);
HWY_EXPORT(transpose_product_lanes);

void xva::fill_sparse_column_on_cpu(const FillSparseColumns& task, int index) {
  HWY_DYNAMIC_DISPATCH(fill_sparse_lanes)(task, index);
}

void xva::expose_on_cpu(const Product& product, int date, int first_group, int end_group) {
  HWY_DYNAMIC_DISPATCH(expose_lanes)(product, date, first_group, end_group);
}

void xva::expose_with_collateral_on_cpu(const Product& product, int group) {
  HWY_DYNAMIC_DISPATCH(expose_with_collateral_lanes)(product, group);
}

void xva::transpose_product_on_cpu(const Adjoint& adjoint, int date, int group) {
  HWY_DYNAMIC_DISPATCH(transpose_product_lanes)(adjoint, date, group);
}

}  // namespace certa
#endif
