// From Arrays to a Problem.
#pragma once

#include "arrays/dense/problem.hpp"
#include "certa/dense.hpp"

namespace certa::arrays::dense {

/// The last two dimensions of an array, and the one before them as the batch.
Matrix matrix_of(const Array& array);

/// Throws unless the operands share a floating-point type. Returns whether any is on a GPU.
bool inspect(const Context& context, std::string_view operation, std::initializer_list<const Array*> operands);

/// `array`, or its copy on the GPU if the work is resident there and it is not.
inline Array placed(Context& context, const Array& array, bool resident) {
  return resident && !array.device().is_cuda() ? array.to_device(context) : array;
}

inline Array new_result(Context& context, DType dtype, Shape shape, bool resident) {
  return resident ? Array::empty(context, dtype, std::move(shape)) : Array::empty(dtype, std::move(shape));
}

/// Throws shape_mismatch for a b, with any transpose or swap that would fit.
[[noreturn]] void refuse_product(std::string_view operation, const Shape& a, const Shape& b);

/// trsm as BLAS defines it: a zero on the diagonal gives infinities.
Report trsm_allowing_zeros(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha,
                           const Array& a, const Array& b);

}  // namespace certa::arrays::dense
