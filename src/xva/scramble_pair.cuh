// The `Lane` that holds two neighbouring scrambles of one Sobol point, as a tensor core's results do.
#pragma once

#include "xva/paths.hpp"

namespace certa::xva {
namespace pair {

struct Mask {
  bool first, second;
};

struct Pair {
  double first, second;

  Pair() = default;
  CERTA_INLINE Pair(double both) : first(both), second(both) {}
  CERTA_INLINE Pair(double own_first, double own_second) : first(own_first), second(own_second) {}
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

struct ScramblePair {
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
  CERTA_INLINE static void deposit(double* sum, Real value) {
    xva::deposit(sum, value.first);
    xva::deposit(sum + 1, value.second);
  }
};

}  // namespace certa::xva
