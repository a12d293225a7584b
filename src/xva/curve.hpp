// Discount and survival curves, with a flat forward rate between pillars and after the last.
#pragma once

#include "math/portable.hpp"

namespace certa::xva {

/// Times closer than this are the same time. It is above 5e-10, the error of rounding a time to nine decimals. It is
/// below 1e-9, which users subtract from a payment's time to see the exposure just before it.
inline constexpr double tie = 7.5e-10;
inline constexpr double days_per_year = 365;
/// What sensitivities are quoted for: rates and spreads, and spots as a share.
inline constexpr double basis_point = 1e-4;
inline constexpr double spot_shift = 0.01;

/// To 2^-40 of a year, so that times which were computed in different ways compare equal.
CERTA_INLINE double rounded_time(double time) { return math::floor(time * 0x1p40 + 0.5) * 0x1p-40; }

struct Pillar {
  double time;
  /// Minus the logarithm of the discount factor or of the survival probability.
  double decay;
};

/// A range of pillars.
struct Curve {
  int first;
  int count;
};

/// The decay at a time is `weight` of `pillar`'s, and the rest of the one's before, which for the first is 0.
struct Place {
  int pillar;
  double weight;
};

/// How many of `count` rising values `is_before` holds for.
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

CERTA_INLINE Place place_on(const Pillar* pillars, Curve curve, double time) {
  const int at =
      curve.first + count_before(curve.count - 1, [&](int i) { return pillars[curve.first + i].time < time; });
  const double before = at > curve.first ? pillars[at - 1].time : 0;
  return {at, (time - before) / (pillars[at].time - before)};
}

CERTA_INLINE double decay_at(const Pillar* pillars, Curve curve, double time) {
  const Place place = place_on(pillars, curve, time);
  const double before = place.pillar > curve.first ? pillars[place.pillar - 1].decay : 0;
  return before + place.weight * (pillars[place.pillar].decay - before);
}

/// A survival curve between two pillars, where the decay is `decay + rate * (time - begin)`. A curve has one piece for
/// each pillar, in the same places, and its last has no end.
struct HazardPiece {
  double begin, end, decay, rate;
};

CERTA_INLINE int piece_at(const HazardPiece* pieces, Curve curve, double time) {
  return curve.first + count_before(curve.count - 1, [&](int i) { return pieces[curve.first + i].end < time; });
}

}  // namespace certa::xva
