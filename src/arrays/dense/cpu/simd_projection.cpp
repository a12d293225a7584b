// The SIMD loop of a matrix-vector product of Freivalds' check, compiled for each of Highway's targets. It makes the
// same three sums as Projection::add_columns: check/projection.hpp defines `value`, `size`, `spread` and
// `is_left_operand`.
#include "arrays/dense/cpu/simd_projection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/dense/cpu/simd_projection.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::dense::HWY_NAMESPACE {

using certa::HWY_NAMESPACE::Lanes;
using certa::HWY_NAMESPACE::load_widened;

/// The vectors of the matrix that share each load of the multipliers.
constexpr int vectors_per_step = 4;

/// Adds each lane to one field of its row's sums. If `IsRowMajor`, all the lanes belong to the first row.
template <bool IsRowMajor>
inline void add_lanes(Lanes lanes, VectorEntry<double>* rows, double VectorEntry<double>::* field) {
  double values[Lanes::count];
  lanes.store(values);
  for (int lane = 0; lane < Lanes::count; ++lane) {
    rows[IsRowMajor ? 0 : lane].*field += values[lane];
  }
}

/// Adds the first `columns` columns of the block of rows from `top` to `sums`. A SIMD vector holds neighbours in
/// memory: entries of one row if `IsRowMajor`, and otherwise entries of one column.
template <class Real, bool IsRowMajor, bool IsOuter>
HWY_FLATTEN void add_block(const SimdProjection& projection, std::int64_t top, std::int64_t columns,
                           VectorEntry<double>* sums) {
  constexpr int rows_per_vector = IsRowMajor ? 1 : Lanes::count;
  constexpr int columns_per_vector = IsRowMajor ? Lanes::count : 1;
  const Matrix matrix = projection.matrix;
  for (int first = 0; first < SimdProjection::block_rows; first += vectors_per_step * rows_per_vector) {
    Lanes values[vectors_per_step] = {0.0, 0.0, 0.0, 0.0};
    Lanes sizes[vectors_per_step] = {0.0, 0.0, 0.0, 0.0};
    Lanes spreads[vectors_per_step] = {0.0, 0.0, 0.0, 0.0};
    for (std::int64_t j = 0; j < columns; j += columns_per_vector) {
      const Lanes value = IsRowMajor ? Lanes::load(&projection.values[j]) : Lanes(projection.values[j]);
      const Lanes size = IsRowMajor ? Lanes::load(&projection.sizes[j]) : Lanes(projection.sizes[j]);
      const Lanes spread = IsRowMajor ? Lanes::load(&projection.spreads[j]) : Lanes(projection.spreads[j]);
      CERTA_UNROLL
      for (int i = 0; i < vectors_per_step; ++i) {
        const Lanes a = load_widened(&matrix.stored<Real>(0, top + first + i * rows_per_vector, j));
        values[i] = values[i] + a * value;
        sizes[i] = sizes[i] + fabs(a) * size;
        spreads[i] = spreads[i] + (IsOuter ? fabs(a) : a * a) * spread;
      }
    }
    CERTA_UNROLL
    for (int i = 0; i < vectors_per_step; ++i) {
      VectorEntry<double>* const rows = sums + first + i * rows_per_vector;
      add_lanes<IsRowMajor>(values[i], rows, &VectorEntry<double>::value);
      add_lanes<IsRowMajor>(sizes[i], rows, &VectorEntry<double>::size);
      add_lanes<IsRowMajor>(spreads[i], rows, &VectorEntry<double>::spread);
    }
  }
}

template <class Real>
auto add_block_for(const SimdProjection& projection) {
  if (projection.matrix.column_stride == 1) {
    return projection.is_left_operand ? add_block<Real, true, true> : add_block<Real, true, false>;
  }
  return projection.is_left_operand ? add_block<Real, false, true> : add_block<Real, false, false>;
}

void add_block_on_target(const SimdProjection& projection, std::int64_t top, std::int64_t columns,
                         VectorEntry<double>* sums) {
  const auto add = projection.is_single ? add_block_for<float>(projection) : add_block_for<double>(projection);
  add(projection, top, columns, sums);
}

}  // namespace certa::arrays::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::dense {

HWY_EXPORT(add_block_on_target);

SimdProjection::BlockSums project_block(const SimdProjection& projection, std::int64_t top, std::int64_t columns) {
  SimdProjection::BlockSums sums{};
  HWY_DYNAMIC_DISPATCH(add_block_on_target)(projection, top, columns, sums.data());
  return sums;
}

}  // namespace certa::arrays::dense
#endif
