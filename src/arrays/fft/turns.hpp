// Roots of unity for the host's transforms and checks.
#pragma once

#include <algorithm>

#include "arrays/fft/tasks.hpp"
#include "math/roots.hpp"

namespace certa::arrays::fft {

/// exp(sign i pi turns).
inline Number turned(long double turns, int sign) {
  const long double angle = sign * 3.14159265358979323846264338327950288L * turns;
  return {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
}

/// exp(sign 2 pi i k / period).
class Turns {
 public:
  Turns(std::int64_t period, int sign) : root_(math::shared_roots(period)), sign_(sign) {}

  Number operator()(std::int64_t k) const {
    const Number root = (*root_)(k);
    return {root.re, -sign_ * root.im};
  }

  /// Calls `visit(i, turn)` with turn `first + step * i` for each i below `count`. Each is a product of two from the
  /// table, so errors do not build up.
  template <class Visit>
  void for_each(std::int64_t first, std::int64_t step, std::int64_t count, const Visit& visit) const {
    constexpr int block = 32;
    double re[block];
    double im[block];
    for (int i = 0; i < block; ++i) {
      const Number fine = (*this)(step * i);
      re[i] = fine.re, im[i] = fine.im;
    }
    for (std::int64_t begin = 0; begin < count; begin += block) {
      const Number coarse = (*this)(first + step * begin);
      for (int i = 0, end = static_cast<int>(std::min<std::int64_t>(block, count - begin)); i < end; ++i) {
        visit(begin + i, coarse * Number{re[i], im[i]});
      }
    }
  }

 private:
  std::shared_ptr<const math::RootTable> root_;
  int sign_;
};

}  // namespace certa::arrays::fft
