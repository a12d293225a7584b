#pragma once

#include <memory>
#include <vector>

#include "math/complex.hpp"

namespace certa::math {

/// exp(-2 pi i k / length), each rounded once, from two short tables in extended precision.
class RootTable {
 public:
  explicit RootTable(std::int64_t length);
  math::Complex<double> operator()(std::int64_t k) const;

 private:
  int fine_bits_;
  struct Extended {
    long double re, im;
  };
  std::int64_t length_;
  std::vector<Extended> coarse_;
  std::vector<Extended> fine_;
};

/// The calling thread keeps its last few tables, as one takes longer to make than a short transform.
std::shared_ptr<const RootTable> shared_roots(std::int64_t length);

}  // namespace certa::math
