// Prices and Greeks of Americans on the CPU. The SIMD lanes share one option, and each solves its exercise boundary at
// one node in time. Highway compiles this for each instruction set, and picks one at run time.
#include "pricing/cpu/solvers.hpp"
#include "pricing/methods/american/greeks.hpp"
#include "pricing/methods/american/price.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pricing/cpu/american_simd.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

/// The lanes of one vector as a cooperative group. methods/american/exercise_boundary.hpp describes the interface.
struct SimdGroup {
  using Real = Lanes;
  static constexpr int size = Lanes::count;

  static Lanes ranks() { return hn::Iota(LaneTag(), 0); }
  static Lanes load(const double* from) { return Lanes::load(from); }
  static void store(double* to, Lanes value) { value.store(to); }
  static void store_once(double* to, double value) { *to = value; }
  static void wait() {}
  static double sum(Lanes value) { return hn::GetLane(hn::SumOfLanes(LaneTag(), value.raw)); }
  static double max(Lanes value) { return hn::GetLane(hn::MaxOfLanes(LaneTag(), value.raw)); }
};

HWY_FLATTEN void american_price_in_lanes(const pricing::BoundaryRules& rules, const Option& option, double tolerance,
                                         pricing::SimdAmericanMethod::Memo& memo, pricing::Valuation<double>& result) {
  result = pricing::american_price<SimdGroup>(rules, memo.scratch, option, tolerance, memo.solved_levels);
}

HWY_FLATTEN void american_greeks_in_lanes(const pricing::BoundaryRules& rules, const Option& option, double tolerance,
                                          Greeks<double>& result) {
  pricing::AmericanScratch scratch;
  result = pricing::american_greeks<SimdGroup>(rules, scratch, option, tolerance);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(american_price_in_lanes);
HWY_EXPORT(american_greeks_in_lanes);

pricing::Valuation<double> pricing::SimdAmericanMethod::price(const Option& option, double tolerance) const {
  Valuation<double> result{};
  Memo empty;
  empty.solved_levels = 0;
  HWY_DYNAMIC_DISPATCH(american_price_in_lanes)(boundary_rules(), option, tolerance, memo != nullptr ? *memo : empty,
                                                result);
  return result;
}

Greeks<double> pricing::SimdAmericanMethod::greeks(const Option& option, double tolerance) const {
  Greeks<double> result{};
  HWY_DYNAMIC_DISPATCH(american_greeks_in_lanes)(boundary_rules(), option, tolerance, result);
  return result;
}

}  // namespace certa
#endif
