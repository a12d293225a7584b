// Discount and survival curves.
//
// Both have the form exp(-L(t)), where L is the integral from today of the forward rate or of the hazard rate. A curve
// stores L at its pillars and is linear in between, so the rate is flat between pillars and after the last.
#pragma once

#include "math/portable.hpp"

namespace certa::xva {

/// Times closer than this are the same time. It is above 5e-10, the error of rounding a time to nine decimals. It is
/// below 1e-9, which users subtract from a payment's time to see the exposure just before it.
inline constexpr double time_tolerance = 7.5e-10;
inline constexpr double days_per_year = 365;
/// No two times of a valid run lie this far apart. A count or an index that is computed from times is limited to what
/// this allows, so that a wrong instruction gives a wrong value, which the second run shows, and not a crash or a
/// stall.
inline constexpr int longest_span_years = 256;
/// Sensitivities to rates and spreads are quoted for this shift.
inline constexpr double basis_point = 1e-4;
/// Sensitivities to FX spots are quoted for this relative shift.
inline constexpr double spot_shift = 0.01;

/// Rounds to 2^-40 of a year, so that times which were computed in different ways compare equal.
CERTA_INLINE double rounded_time(double time) { return math::floor(time * 0x1p40 + 0.5) * 0x1p-40; }

struct Pillar {
  double time;
  /// Minus the logarithm of the discount factor or of the survival probability.
  double integrated_rate;
};

/// A curve is a range in an array of pillars, which many curves share.
struct Curve {
  int first;
  int count;
};

/// The integrated rate at a time is `weight` times that of `pillar`, plus 1 - `weight` times that of the pillar before.
/// Before the first pillar comes today, where it is 0.
struct Interpolation {
  int pillar;
  double weight;
};

/// A binary search that also compiles for a GPU. It returns how many indices below `count` satisfy `is_before`, which
/// must hold for a prefix of them.
template <class IsBefore>
CERTA_INLINE int count_before(int count, const IsBefore& is_before) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

CERTA_INLINE Interpolation interpolation_at(const Pillar* pillars, Curve curve, double time) {
  const int at =
      curve.first + count_before(curve.count - 1, [&](int i) { return pillars[curve.first + i].time < time; });
  const double before = at > curve.first ? pillars[at - 1].time : 0;
  return {.pillar = at, .weight = (time - before) / (pillars[at].time - before)};
}

/// The integrated rate L of a curve at any time.
CERTA_INLINE double integrated_rate_at(const Pillar* pillars, Curve curve, double time) {
  const Interpolation place = interpolation_at(pillars, curve, time);
  const double before = place.pillar > curve.first ? pillars[place.pillar - 1].integrated_rate : 0;
  return before + place.weight * (pillars[place.pillar].integrated_rate - before);
}

/// A survival curve between two pillars, where L(time) = `integrated_rate + rate * (time - begin)`. A curve has one
/// piece for each pillar, at the same index, and its last piece has no end.
struct HazardPiece {
  double begin, end, integrated_rate, rate;
};

/// The index of the piece that contains `time`.
CERTA_INLINE int piece_at(const HazardPiece* pieces, Curve curve, double time) {
  return curve.first + count_before(curve.count - 1, [&](int i) { return pieces[curve.first + i].end < time; });
}

}  // namespace certa::xva
