// Worst-case bounds on the rounding error of one element of a product y = A x:
//
//     |computed y[i] - y[i]| <= relative_error * (sum over j of |A[i, j]| |x[j]|) + absolute_error
#pragma once

#include "arrays/sparse/format/storage.hpp"
#include "arrays/sparse/product/product_tasks.hpp"

namespace certa::arrays::sparse {

/// The relative error of so many roundings in double precision. A complex product errs at most three times as much.
template <class T>
double double_precision_error(double roundings) {
  return roundings * precision_of<double>().unit_roundoff * (std::is_floating_point_v<T> ? 1 : 3);
}

/// A term passes through up to one addition for each entry of its row when duplicates are summed, and as many again in
/// the product. The 64 covers the scaling, and the additions across a warp.
template <class T>
double relative_error(const Checksum& checksum) {
  return element_type_roundings<T> * precision_of<T>().unit_roundoff +
         double_precision_error<T>(2 * checksum.max_row_length + 64);
}

/// Each operation may lose up to the smallest normal number to underflow, and a complex term takes eight operations.
template <class T>
double absolute_error(const Checksum& checksum) {
  return 8 * (checksum.max_row_length + 2) * precision_of<T>().smallest_normal;
}

}  // namespace certa::arrays::sparse
