// The `Pack` that holds two neighbouring scrambles of one Sobol point, as a thread gets them from a tensor core. With
// it, the formulas of exposure/exposure.hpp run on both paths at once. model/path_pack.hpp describes packs and
// scrambles.
#pragma once

#include "xva/model/path_pack.hpp"

namespace certa::xva {
namespace pair {

struct Mask {
  bool first, second;
};

struct Pair {
  double first, second;

  Pair() = default;
  CERTA_INLINE Pair(double both) : first(both), second(both) {}
  CERTA_INLINE Pair(double first_value, double second_value) : first(first_value), second(second_value) {}
};

CERTA_INLINE Pair operator+(Pair a, Pair b) { return {a.first + b.first, a.second + b.second}; }
CERTA_INLINE Pair operator-(Pair a, Pair b) { return {a.first - b.first, a.second - b.second}; }
CERTA_INLINE Pair operator*(Pair a, Pair b) { return {a.first * b.first, a.second * b.second}; }
CERTA_INLINE Pair operator/(Pair a, Pair b) { return {a.first / b.first, a.second / b.second}; }
CERTA_INLINE Pair operator-(Pair a) { return {-a.first, -a.second}; }
CERTA_INLINE Mask operator>(Pair a, Pair b) { return {a.first > b.first, a.second > b.second}; }
CERTA_INLINE Mask operator>=(Pair a, Pair b) { return {a.first >= b.first, a.second >= b.second}; }
CERTA_INLINE Mask operator<(Pair a, Pair b) { return b > a; }
CERTA_INLINE Mask operator&&(Mask a, Mask b) { return {a.first && b.first, a.second && b.second}; }
CERTA_INLINE Pair select(Mask mask, Pair yes, Pair no) {
  return {mask.first ? yes.first : no.first, mask.second ? yes.second : no.second};
}
CERTA_INLINE Pair fabs(Pair a) { return {math::fabs(a.first), math::fabs(a.second)}; }
CERTA_INLINE Pair fmax(Pair a, Pair b) { return {math::fmax(a.first, b.first), math::fmax(a.second, b.second)}; }
CERTA_INLINE Pair exp(Pair a) { return {math::exp(a.first), math::exp(a.second)}; }

}  // namespace pair

struct PathPair {
  using Real = pair::Pair;

  CERTA_INLINE static Real load(const double* from) {
    const double2 both = *reinterpret_cast<const double2*>(from);
    return {both.x, both.y};
  }
  CERTA_INLINE static void store(double* to, Real value) {
    *reinterpret_cast<double2*>(to) = {value.first, value.second};
  }
  CERTA_INLINE static void store(float* to, Real value) {
    *reinterpret_cast<float2*>(to) = {static_cast<float>(value.first), static_cast<float>(value.second)};
  }
  CERTA_INLINE static void accumulate(double* sum, Real value) {
    xva::accumulate(sum, value.first);
    xva::accumulate(sum + 1, value.second);
  }
};

}  // namespace certa::xva
