// Roots of unity from a shared table, for the CPU's FFT and for the weights of its check.
#pragma once

#include <algorithm>

#include "arrays/fft/batch.hpp"
#include "math/roots.hpp"

namespace certa::arrays::fft {

/// The twiddle factors exp(sign 2 pi i k / period).
class Twiddles {
 public:
  Twiddles(std::int64_t period, int sign) : roots_(math::shared_roots(period)), sign_(sign) {}

  Complex128 operator()(std::int64_t k) const {
    // The table's exponent has the sign -1.
    const Complex128 root = (*roots_)(k);
    return {root.re, -sign_ * root.im};
  }

  /// Calls `visit(i, twiddle)` with factor number `first + step * i`, for each i below `count`. Each is the product of
  /// only two from the table, so errors do not build up, and the compiler can vectorise the inner loop.
  template <class Visit>
  void for_each(std::int64_t first, std::int64_t step, std::int64_t count, const Visit& visit) const {
    constexpr int block = 32;
    double fine_re[block]{};
    double fine_im[block]{};
    for (int i = 0; i < block && i < count; ++i) {
      const Complex128 fine = (*this)(step * i);
      fine_re[i] = fine.re;
      fine_im[i] = fine.im;
    }
    for (std::int64_t begin = 0; begin < count; begin += block) {
      const Complex128 coarse = (*this)(first + step * begin);
      const int in_block = static_cast<int>(std::min<std::int64_t>(block, count - begin));
      for (int i = 0; i < in_block; ++i) {
        visit(begin + i, coarse * Complex128{fine_re[i], fine_im[i]});
      }
    }
  }

 private:
  std::shared_ptr<const math::RootTable> roots_;
  int sign_;
};

}  // namespace certa::arrays::fft
