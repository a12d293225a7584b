// The `Pack` that holds neighbouring scrambles of one Sobol point in a SIMD vector. model/path_pack.hpp describes packs
// and their functions. Highway includes this file once for each instruction set, so its guard toggles.
#if defined(CERTA_XVA_SIMD_PATHS_INL_) == defined(HWY_TARGET_TOGGLE)
#ifdef CERTA_XVA_SIMD_PATHS_INL_
#undef CERTA_XVA_SIMD_PATHS_INL_
#else
#define CERTA_XVA_SIMD_PATHS_INL_
#endif

#include "certa/random.hpp"
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

struct SimdPaths {
  using Real = Lanes;
  static constexpr int count = Lanes::count;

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
  static void store_where(LaneMask is_wanted, double* to, Lanes value) {
    select(is_wanted, value, Lanes::load(to)).store(to);
  }
  static void accumulate(double* sum, Lanes value) { (Lanes::load(sum) + value).store(sum); }
  template <class Function>
  static Lanes map(const double* from, const Function& function) {
    double values[Lanes::count];
    for (int lane = 0; lane < Lanes::count; ++lane) {
      values[lane] = function(from[lane]);
    }
    return Lanes::load(values);
  }
  static double min_over_paths(Lanes value) { return hn::GetLane(hn::MinOfLanes(LaneTag(), value.raw)); }

  /// The inverse of the normal distribution, as `certa::normal_quantile` (Wichura's AS 241) with selects for branches.
  static Lanes normal_quantile(Lanes probability) {
    const Lanes offset = probability - 0.5;
    const Lanes depth = sqrt(-log(fmin(probability, 1.0 - probability)));
    Lanes size = detail::tail_quantile(depth);
    if (const LaneMask is_far = depth > detail::far_tail_depth; any(is_far)) {
      size = select(is_far, detail::far_tail_quantile(depth), size);
    }
    return select(fabs(offset) <= detail::central_reach, detail::central_quantile(offset),
                  select(offset < 0.0, -size, size));
  }
};

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#endif
