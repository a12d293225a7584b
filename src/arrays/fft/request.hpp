// Validates a call of a public transform, and describes it as a Batch (batch.hpp) along the last axes of an array.
#pragma once

#include "arrays/fft/batch.hpp"
#include "certa/fft.hpp"

namespace certa::arrays::fft {

/// One of the four public transforms.
struct Function {
  const char* name;
  Kind kind;
  bool is_inverse;
};

struct Request {
  /// The batch's axes in their own order, and then the transform's in the order in which they were named.
  std::vector<int> axis_order;
  /// It has no arrays yet.
  Batch batch;
  /// The result's type, and its shape with the axes in that order.
  DType result_type;
  Shape ordered_result_shape;
};

/// Throws unless the function can transform an array of this type and shape.
Request request_for(const Function& function, DType dtype, const Shape& shape, const FftOptions& options);

}  // namespace certa::arrays::fft
