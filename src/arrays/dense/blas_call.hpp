// One call of a vendor's level-3 BLAS: OpenBLAS on the CPU, or cuBLAS on a GPU.
#pragma once

#include "arrays/dense/routine.hpp"
#include "certa/dense.hpp"
#include "math/element.hpp"

namespace certa::arrays::dense {

/// The fields have BLAS's own names and are in its column-major terms. A routine ignores those that it lacks.
///
/// A symmetric, Hermitian or triangular `a` is always on the right, and is never transposed. trmm and trsm work in
/// place on `c`. Only gemm takes a batch.
struct BlasCall {
  Routine routine;
  DType dtype;
  Op op_a = Op::none;
  Op op_b = Op::none;
  bool lower = false;
  bool unit_diagonal = false;
  bool allow_tf32 = false;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  math::Complex<double> alpha{};
  math::Complex<double> beta{};

  struct Operand {
    void* data = nullptr;
    std::int64_t leading_dimension = 1;
    std::int64_t batch_stride = 0;
  };
  Operand a{};
  Operand b{};
  Operand c{};
};

/// A scalar as the element type T. A real type drops the imaginary part.
template <class T>
T scalar_as(math::Complex<double> value) {
  return math::narrow<T>(math::from_complex<math::Wide<T>>(value));
}

/// The type of the scalars that a Hermitian update of the complex type T requires to be real.
template <class T>
using RealOf = decltype(T::re);

}  // namespace certa::arrays::dense
