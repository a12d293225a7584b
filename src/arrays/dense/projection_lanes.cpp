#include "arrays/dense/projection_lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/dense/projection_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using arrays::dense::LaneProjection;

/// Four vectors at a time: of four rows if `Along`, otherwise down one column.
template <class Real, bool Along, bool Second>
HWY_FLATTEN void project_lanes(const LaneProjection& projection, std::int64_t top, std::int64_t columns,
                               double (*sums)[3]) {
  const arrays::dense::Matrix matrix = projection.matrix;
  constexpr int rows_per_vector = Along ? 1 : Lanes::count;
  for (int first = 0; first < LaneProjection::block; first += 4 * rows_per_vector) {
    Lanes totals[4][3] = {{0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}};
    for (std::int64_t j = 0; j < columns; j += Along ? Lanes::count : 1) {
      const auto factor = [j](const std::vector<double>& field) { return field.data() + j; };
      const Lanes value = Along ? Lanes::load(factor(projection.value)) : Lanes(*factor(projection.value));
      const Lanes size = Along ? Lanes::load(factor(projection.size)) : Lanes(*factor(projection.size));
      const Lanes spread = Along ? Lanes::load(factor(projection.spread)) : Lanes(*factor(projection.spread));
      CERTA_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Lanes a = load_widened(&matrix.stored<Real>(0, top + first + i * rows_per_vector, j));
        totals[i][0] = totals[i][0] + a * value;
        totals[i][1] = totals[i][1] + fabs(a) * size;
        totals[i][2] = totals[i][2] + (Second ? fabs(a) : a * a) * spread;
      }
    }
    CERTA_UNROLL
    for (int i = 0; i < 12; ++i) {
      double lanes[Lanes::count];
      totals[i / 3][i % 3].store(lanes);
      for (int lane = 0; lane < Lanes::count; ++lane) {
        sums[first + i / 3 * rows_per_vector + (Along ? 0 : lane)][i % 3] += lanes[lane];
      }
    }
  }
}

template <class Real>
auto projector_for(const LaneProjection& projection) {
  if (projection.matrix.column_stride == 1) {
    return projection.is_second ? project_lanes<Real, true, true> : project_lanes<Real, true, false>;
  }
  return projection.is_second ? project_lanes<Real, false, true> : project_lanes<Real, false, false>;
}

void project_any(const LaneProjection& projection, std::int64_t top, std::int64_t columns, double (*sums)[3]) {
  (projection.is_single ? projector_for<float>(projection) : projector_for<double>(projection))(projection, top,
                                                                                                columns, sums);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(project_any);

void arrays::dense::project_block(const LaneProjection& projection, std::int64_t top, std::int64_t columns,
                                  double (*sums)[3]) {
  HWY_DYNAMIC_DISPATCH(project_any)(projection, top, columns, sums);
}

}  // namespace certa
#endif
