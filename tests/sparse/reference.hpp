// Random matrices, and products by the definition.
#pragma once

#include "support/values.hpp"

namespace certa::testing {

using Indices = std::vector<std::int32_t>;

/// Triplets on the host, from which both the matrix and its reference products are made.
struct TestEntries {
  Shape shape;
  Indices rows;
  Indices columns;
  Array values;

  SparseMatrix matrix(Context& context) const {
    return SparseMatrix::from_triplets(context, shape, {Array::view(rows), Array::view(columns), values});
  }
};

/// With `skew` above 1 the entries crowd into the first rows, and many rows are empty.
TestEntries random_entries(std::mt19937_64& random, DType dtype, const Shape& shape, std::int64_t count,
                           double skew = 1, Flavour flavour = Flavour::normal);

/// op(a) x in long double, for a row-major x of `width` columns.
Values reference_product(Context& context, const TestEntries& a, Op op, const Values& x, std::int64_t width);

}  // namespace certa::testing
