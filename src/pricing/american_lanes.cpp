// Americans with a node of the boundary in each SIMD lane, compiled for each instruction set and chosen at run time.
#include "pricing/american_greeks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pricing/american_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

struct LaneTeam {
  using Real = Lanes;
  static constexpr int size = Lanes::count;

  static Lanes index() { return hn::Iota(LaneTag(), 0); }
  static Lanes load(const double* from) { return Lanes::load(from); }
  static void store(double* to, Lanes value) { value.store(to); }
  static void store_once(double* to, double value) { *to = value; }
  static void wait() {}
  static double sum(Lanes value) { return hn::GetLane(hn::SumOfLanes(LaneTag(), value.raw)); }
  static double largest(Lanes value) { return hn::GetLane(hn::MaxOfLanes(LaneTag(), value.raw)); }
};

HWY_FLATTEN void american_quote_lanes(const pricing::BoundaryRules& rules, const Option& option, double tolerance,
                                      pricing::Quote<double>& result) {
  pricing::AmericanScratch scratch;
  result = pricing::american_quote<LaneTeam>(rules, scratch, option, tolerance);
}

HWY_FLATTEN void american_greeks_lanes(const pricing::BoundaryRules& rules, const Option& option, double tolerance,
                                       Greeks<double>& result) {
  pricing::AmericanScratch scratch;
  result = pricing::american_greeks<LaneTeam>(rules, scratch, option, tolerance);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(american_quote_lanes);
HWY_EXPORT(american_greeks_lanes);

pricing::Quote<double> pricing::ByBoundaryOnCpu::quote(const Option& option, double tolerance) const {
  Quote<double> result{};
  HWY_DYNAMIC_DISPATCH(american_quote_lanes)(boundary_rules(), option, tolerance, result);
  return result;
}

Greeks<double> pricing::ByBoundaryOnCpu::greeks(const Option& option, double tolerance) const {
  Greeks<double> result{};
  HWY_DYNAMIC_DISPATCH(american_greeks_lanes)(boundary_rules(), option, tolerance, result);
  return result;
}

}  // namespace certa
#endif
