/// @file
/// These functions multiply dense matrices of float32, float64, complex64 or complex128, with any strides.
///
/// The operands of a call share one type, and lie on the host or on the context's device. If an input is on the GPU,
/// the output must be too. Every result is checked against its inputs before the caller sees it. An output may overlap
/// an input. After an error the output is unchanged, unless the error says that the copy into it failed. As in BLAS,
/// `c` is not read if `beta` is 0, and `a` and `b` are not read if `alpha` is 0.
#pragma once

#include <complex>

#include "certa/context.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// The precision that `matmul` and `gemm` may use.
struct MatmulOptions {
  /// If this is true, a GPU may round float32 operands to TF32, which keeps 10 of their 23 fraction bits.
  bool allow_tf32 = false;
};

/// Returns the matrix product by NumPy's rules. A vector is a row on the left and a column on the right, and leading
/// dimensions broadcast. Two arrays of integers give their exact product in the wider of their types, and an entry that
/// overflows is an error.
Result matmul(Context& context, const Array& a, const Array& b, const MatmulOptions& options = {});

/// Returns a row-major copy with the last two dimensions swapped. It also takes integers, and does not conjugate.
Result transpose(Context& context, const Array& a);

/// The type of `alpha` and `beta` for every element type. With real matrices the imaginary part must be 0.
using Scalar = std::complex<double>;

/// What is applied to a matrix before it is used. The formulas write it as `op(a)`.
enum class Op {
  none,       ///< The matrix is used as it is.
  transpose,  ///< Rows and columns are swapped.
  adjoint,    ///< The conjugate transpose is used, which for a real matrix is the transpose.
};

/// The side of the product on which the symmetric, Hermitian or triangular matrix `a` stands.
enum class Side {
  left,   ///< `a` multiplies `b` from the left.
  right,  ///< `a` multiplies `b` from the right.
};

/// The triangle of a square matrix that is read or written. The other may hold anything, and is left unchanged.
enum class Triangle {
  lower,  ///< The entries on and below the diagonal are used.
  upper,  ///< The entries on and above the diagonal are used.
};

/// Where the diagonal of a triangular matrix comes from.
enum class Diagonal {
  stored,  ///< The diagonal is read from the matrix.
  unit,    ///< The diagonal is taken to be all ones, whatever the matrix holds there.
};

/// Computes `c = alpha op_a(a) op_b(b) + beta c`. All three must have two dimensions, so use `matmul` for vectors and
/// batches.
Report gemm(Context& context, Op op_a, Op op_b, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c, const MatmulOptions& options = {});

/// Computes `c = alpha a b + beta c`, or `c = alpha b a + beta c` for `Side::right`. `a` is symmetric, and only one
/// triangle of it is read.
Report symm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c);
/// Computes the same product as `symm` for a Hermitian `a`.
Report hemm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c);

/// Computes the symmetric rank-k update `c = alpha op(a) op(a)^T + beta c` in one triangle of `c`.
Report syrk(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, Scalar beta, const Array& c);
/// Computes the Hermitian rank-k update `c = alpha op(a) op(a)^H + beta c` in one triangle of `c`. `^H` is the
/// conjugate transpose.
Report herk(Context& context, Triangle triangle, Op op, double alpha, const Array& a, double beta, const Array& c);

/// Computes `c = alpha op(a) op(b)^T + alpha op(b) op(a)^T + beta c` in one triangle of `c`. `a` and `b` must have the
/// same shape.
Report syr2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, Scalar beta,
             const Array& c);
/// Computes `c = alpha op(a) op(b)^H + conj(alpha) op(b) op(a)^H + beta c` in one triangle of `c`. `a` and `b` must
/// have the same shape.
Report her2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, double beta,
             const Array& c);

/// Computes `b = alpha op(a) b`, or `b = alpha b op(a)` for `Side::right`, where `a` is triangular.
Report trmm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b);

/// Solves `op(a) x = alpha b`, or `x op(a) = alpha b` for `Side::right`, and overwrites `b` with `x`. `a` is
/// triangular, and a zero on its stored diagonal throws `invalid_input`. The check shows that the backward error is
/// small, so the accuracy of `x` depends on the condition number of `a`.
Report trsm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b);

class LazyArray;

namespace lazy {

/// Records `certa::matmul` of two lazy arrays (certa/lazy_array.hpp), which are promoted to a common type.
LazyArray matmul(const LazyArray& a, const LazyArray& b, const MatmulOptions& options = {});

}  // namespace lazy
}  // namespace certa
#pragma GCC visibility pop
