// A SIMD vector of doubles with the functions of math/portable.hpp, so that a formula runs on all its lanes at once.
// Highway compiles a file once for each instruction set, and includes this header each time, so its guard toggles.
#if defined(CERTA_CPU_LANES_INL_) == defined(HWY_TARGET_TOGGLE)
#ifdef CERTA_CPU_LANES_INL_
#undef CERTA_CPU_LANES_INL_
#else
#define CERTA_CPU_LANES_INL_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "math/normal_tail.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using LaneTag = hn::CappedTag<double, 8>;

struct LaneMask {
  hn::Mask<LaneTag> raw;
};

struct Lanes {
  static constexpr int count = static_cast<int>(hn::MaxLanes(LaneTag()));
  hn::Vec<LaneTag> raw;

  Lanes() = default;
  Lanes(hn::Vec<LaneTag> vector) : raw(vector) {}
  Lanes(double value) : raw(hn::Set(LaneTag(), value)) {}
  static Lanes load(const double* from) { return hn::LoadU(LaneTag(), from); }
  void store(double* to) const { hn::StoreU(raw, LaneTag(), to); }
};

// These are not forced inline: the shared templates that call them have no instruction set of their
// own until they are inlined themselves.
inline Lanes operator+(Lanes a, Lanes b) { return hn::Add(a.raw, b.raw); }
inline Lanes operator-(Lanes a, Lanes b) { return hn::Sub(a.raw, b.raw); }
inline Lanes operator*(Lanes a, Lanes b) { return hn::Mul(a.raw, b.raw); }
inline Lanes operator/(Lanes a, Lanes b) { return hn::Div(a.raw, b.raw); }
// The compiler folds this into an FMA, which it cannot do with Highway's negation by a bit mask.
inline Lanes operator-(Lanes a) { return Lanes(-0.0) - a; }
inline LaneMask operator<(Lanes a, Lanes b) { return {hn::Lt(a.raw, b.raw)}; }
inline LaneMask operator<=(Lanes a, Lanes b) { return {hn::Le(a.raw, b.raw)}; }
inline LaneMask operator>(Lanes a, Lanes b) { return b < a; }
inline LaneMask operator>=(Lanes a, Lanes b) { return b <= a; }
inline LaneMask operator&&(LaneMask a, LaneMask b) { return {hn::And(a.raw, b.raw)}; }
inline LaneMask operator!(LaneMask a) { return {hn::Not(a.raw)}; }
inline bool any(LaneMask mask) { return !hn::AllFalse(LaneTag(), mask.raw); }
inline Lanes select(LaneMask mask, Lanes yes, Lanes no) { return hn::IfThenElse(mask.raw, yes.raw, no.raw); }
// The compiler fuses this wherever the target can, along with any negation.
inline Lanes fma(Lanes a, Lanes b, Lanes c) { return a * b + c; }
inline Lanes fabs(Lanes a) { return hn::Abs(a.raw); }
inline Lanes floor(Lanes a) { return hn::Floor(a.raw); }
inline Lanes fmin(Lanes a, Lanes b) { return hn::Min(a.raw, b.raw); }
inline Lanes fmax(Lanes a, Lanes b) { return hn::Max(a.raw, b.raw); }
inline Lanes sqrt(Lanes a) { return hn::Sqrt(a.raw); }
inline Lanes exp(Lanes a) { return hn::Exp(LaneTag(), a.raw); }
inline Lanes expm1(Lanes a) { return hn::Expm1(LaneTag(), a.raw); }
inline Lanes log(Lanes a) { return hn::Log(LaneTag(), a.raw); }
inline Lanes normal_cdf(Lanes x) { return math::normal_cdf_by_series(x); }

/// Loads one vector's worth of either floating-point type, as doubles.
inline Lanes load_widened(const double* from) { return Lanes::load(from); }
inline Lanes load_widened(const float* from) {
  return hn::PromoteTo(LaneTag(), hn::LoadU(hn::Rebind<float, LaneTag>(), from));
}

/// Calls a function of plain doubles on each lane in turn. `first` and `second` receive its two results.
template <class Function, class... Arguments>
inline void per_lane(const Function& function, Lanes& first, Lanes& second, Arguments... arguments) {
  struct Spilled {
    double lane[Lanes::count];
    explicit Spilled(Lanes lanes) { lanes.store(lane); }
  };
  double firsts[Lanes::count];
  double seconds[Lanes::count];
  [&](const auto&... spilled) {
    for (int i = 0; i < Lanes::count; ++i) {
      function(firsts[i], seconds[i], spilled.lane[i]...);
    }
  }(Spilled(arguments)...);
  first = Lanes::load(firsts);
  second = Lanes::load(seconds);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#endif
