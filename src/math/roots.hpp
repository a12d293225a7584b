// Accurate twiddle factors for transforms whose length is known only at run time.
#pragma once

#include <memory>
#include <vector>

#include "math/complex.hpp"

namespace certa::math {

/// The roots of unity exp(-2 pi i k / length), for twiddle factors. The root for k is the product of a coarse root, for
/// the high bits of k, and a fine one, for the low bits. Both tables have about sqrt(length) entries in extended
/// precision, so each root is rounded to double only once.
class RootTable {
 public:
  explicit RootTable(std::int64_t length);
  math::Complex<double> operator()(std::int64_t k) const;

 private:
  struct Extended {
    long double re, im;
  };

  int fine_bits_;
  std::int64_t length_;
  std::vector<Extended> coarse_;
  std::vector<Extended> fine_;
};

/// The table for `length`. The calling thread keeps its last few tables, as one takes longer to make than a short
/// transform.
std::shared_ptr<const RootTable> shared_roots(std::int64_t length);

}  // namespace certa::math
