// The standard Fortran and CBLAS level-3 symbols, with 32-bit integers.
#include <string_view>

#include "blas/level3.hpp"

namespace certa::blas {
namespace {

using ComplexFloat = std::complex<float>;
using ComplexDouble = std::complex<double>;

/// Fortran passes everything by address.
using Size = const int*;
using Letter = const char*;

/// CBLAS passes a real scalar by value, and a complex one by address.
template <class T>
using CblasScalar = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <class T>
ComplexDouble value_of(T scalar) {
  if constexpr (std::is_pointer_v<T>) {
    return *scalar;
  } else {
    return scalar;
  }
}

/// The Fortran letter of a CBLAS enumerator, from a set that is numbered from `first`.
char letter_of(int enumerator, int first, std::string_view letters) {
  const bool is_valid = enumerator >= first && enumerator < first + std::ssize(letters);
  return is_valid ? letters[enumerator - first] : invalid_letter;
}

// The first enumerator of each set in cblas.h.
constexpr int cblas_no_trans = 111;
constexpr int cblas_upper = 121;
constexpr int cblas_non_unit = 131;
constexpr int cblas_left = 141;

/// R is CblasConjNoTrans, an extension that OpenBLAS and others have.
char op_letter(int op) { return letter_of(op, cblas_no_trans, "NTCR"); }
char triangle_letter(int triangle) { return letter_of(triangle, cblas_upper, "UL"); }
char diagonal_letter(int diagonal) { return letter_of(diagonal, cblas_non_unit, "NU"); }
char side_letter(int side) { return letter_of(side, cblas_left, "LR"); }

// One function for each family of routines, with its parameters in BLAS's order.

template <class T>
Arguments gemm_call(char op_a, char op_b, int m, int n, int k, ComplexDouble alpha, const T* a, int lda, const T* b,
                    int ldb, ComplexDouble beta, T* c, int ldc) {
  return {.routine = Routine::gemm,
          .dtype = dtype_of<T>(),
          .op_a = op_a,
          .op_b = op_b,
          .m = m,
          .n = n,
          .k = k,
          .alpha = alpha,
          .beta = beta,
          .a = a,
          .lda = lda,
          .b = b,
          .ldb = ldb,
          .c = c,
          .ldc = ldc};
}

template <class T>
Arguments symmetric_call(Routine routine, char side, char triangle, int m, int n, ComplexDouble alpha, const T* a,
                         int lda, const T* b, int ldb, ComplexDouble beta, T* c, int ldc) {
  return {.routine = routine,
          .dtype = dtype_of<T>(),
          .side = side,
          .triangle = triangle,
          .m = m,
          .n = n,
          .alpha = alpha,
          .beta = beta,
          .a = a,
          .lda = lda,
          .b = b,
          .ldb = ldb,
          .c = c,
          .ldc = ldc};
}

template <class T>
Arguments rank_update_call(Routine routine, char triangle, char op, int n, int k, ComplexDouble alpha, const T* a,
                           int lda, const T* b, int ldb, ComplexDouble beta, T* c, int ldc) {
  return {.routine = routine,
          .dtype = dtype_of<T>(),
          .triangle = triangle,
          .op_a = op,
          .n = n,
          .k = k,
          .alpha = alpha,
          .beta = beta,
          .a = a,
          .lda = lda,
          .b = b,
          .ldb = ldb,
          .c = c,
          .ldc = ldc};
}

template <class T>
Arguments triangular_call(Routine routine, char side, char triangle, char op, char diagonal, int m, int n,
                          ComplexDouble alpha, const T* a, int lda, T* b, int ldb) {
  return {.routine = routine,
          .dtype = dtype_of<T>(),
          .side = side,
          .triangle = triangle,
          .op_a = op,
          .diagonal = diagonal,
          .m = m,
          .n = n,
          .alpha = alpha,
          .a = a,
          .lda = lda,
          .b = b,
          .ldb = ldb,
          .c = b,
          .ldc = ldb};
}

}  // namespace

// Each macro defines one routine's Fortran symbol and its CBLAS symbol. `prefix` is BLAS's letter for the type T.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): type arguments, and BLAS's names.
#define CERTA_EXPORT extern "C" __attribute__((visibility("default"))) void

#define CERTA_GEMM(prefix, T)                                                                                        \
  CERTA_EXPORT prefix##gemm_(Letter op_a, Letter op_b, Size m, Size n, Size k, const T* alpha, const T* a, Size lda, \
                             const T* b, Size ldb, const T* beta, T* c, Size ldc) {                                  \
    run_fortran_call(gemm_call(*op_a, *op_b, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc));                 \
  }                                                                                                                  \
  CERTA_EXPORT cblas_##prefix##gemm(int layout, int op_a, int op_b, int m, int n, int k, CblasScalar<T> alpha,       \
                                    const T* a, int lda, const T* b, int ldb, CblasScalar<T> beta, T* c, int ldc) {  \
    run_cblas_call(layout, gemm_call(op_letter(op_a), op_letter(op_b), m, n, k, value_of(alpha), a, lda, b, ldb,     \
                                     value_of(beta), c, ldc));                                                       \
  }

#define CERTA_SYMMETRIC_PRODUCT(prefix, name, T)                                                                    \
  CERTA_EXPORT prefix##name##_(Letter side, Letter triangle, Size m, Size n, const T* alpha, const T* a, Size lda,  \
                               const T* b, Size ldb, const T* beta, T* c, Size ldc) {                               \
    run_fortran_call(                                                                                               \
        symmetric_call(Routine::name, *side, *triangle, *m, *n, *alpha, a, *lda, b, *ldb, *beta, c, *ldc));         \
  }                                                                                                                 \
  CERTA_EXPORT cblas_##prefix##name(int layout, int side, int triangle, int m, int n, CblasScalar<T> alpha,         \
                                    const T* a, int lda, const T* b, int ldb, CblasScalar<T> beta, T* c, int ldc) { \
    run_cblas_call(layout, symmetric_call(Routine::name, side_letter(side), triangle_letter(triangle), m, n,        \
                                          value_of(alpha), a, lda, b, ldb, value_of(beta), c, ldc));                \
  }

#define CERTA_RANK_K_UPDATE(prefix, name, T, Scalar)                                                                  \
  CERTA_EXPORT prefix##name##_(Letter triangle, Letter op, Size n, Size k, const Scalar* alpha, const T* a, Size lda, \
                               const Scalar* beta, T* c, Size ldc) {                                                  \
    run_fortran_call(                                                                                                 \
        rank_update_call(Routine::name, *triangle, *op, *n, *k, *alpha, a, *lda, a, *lda, *beta, c, *ldc));           \
  }                                                                                                                   \
  CERTA_EXPORT cblas_##prefix##name(int layout, int triangle, int op, int n, int k, CblasScalar<Scalar> alpha,        \
                                    const T* a, int lda, CblasScalar<Scalar> beta, T* c, int ldc) {                   \
    run_cblas_call(layout, rank_update_call(Routine::name, triangle_letter(triangle), op_letter(op), n, k,            \
                                            value_of(alpha), a, lda, a, lda, value_of(beta), c, ldc));                \
  }

#define CERTA_RANK_2K_UPDATE(prefix, name, T, Beta)                                                                   \
  CERTA_EXPORT prefix##name##_(Letter triangle, Letter op, Size n, Size k, const T* alpha, const T* a, Size lda,      \
                               const T* b, Size ldb, const Beta* beta, T* c, Size ldc) {                              \
    run_fortran_call(                                                                                                 \
        rank_update_call(Routine::name, *triangle, *op, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc));           \
  }                                                                                                                   \
  CERTA_EXPORT cblas_##prefix##name(int layout, int triangle, int op, int n, int k, CblasScalar<T> alpha, const T* a, \
                                    int lda, const T* b, int ldb, CblasScalar<Beta> beta, T* c, int ldc) {            \
    run_cblas_call(layout, rank_update_call(Routine::name, triangle_letter(triangle), op_letter(op), n, k,            \
                                            value_of(alpha), a, lda, b, ldb, value_of(beta), c, ldc));                \
  }

#define CERTA_TRIANGULAR(prefix, name, T)                                                                              \
  CERTA_EXPORT prefix##name##_(Letter side, Letter triangle, Letter op, Letter diagonal, Size m, Size n,               \
                               const T* alpha, const T* a, Size lda, T* b, Size ldb) {                                 \
    run_fortran_call(                                                                                                  \
        triangular_call(Routine::name, *side, *triangle, *op, *diagonal, *m, *n, *alpha, a, *lda, b, *ldb));           \
  }                                                                                                                    \
  CERTA_EXPORT cblas_##prefix##name(int layout, int side, int triangle, int op, int diagonal, int m, int n,            \
                                    CblasScalar<T> alpha, const T* a, int lda, T* b, int ldb) {                        \
    run_cblas_call(layout, triangular_call(Routine::name, side_letter(side), triangle_letter(triangle), op_letter(op), \
                                           diagonal_letter(diagonal), m, n, value_of(alpha), a, lda, b, ldb));         \
  }

#define CERTA_ROUTINES(prefix, T)           \
  CERTA_GEMM(prefix, T)                     \
  CERTA_SYMMETRIC_PRODUCT(prefix, symm, T)  \
  CERTA_RANK_K_UPDATE(prefix, syrk, T, T)   \
  CERTA_RANK_2K_UPDATE(prefix, syr2k, T, T) \
  CERTA_TRIANGULAR(prefix, trmm, T)         \
  CERTA_TRIANGULAR(prefix, trsm, T)

#define CERTA_HERMITIAN_ROUTINES(prefix, T)           \
  CERTA_SYMMETRIC_PRODUCT(prefix, hemm, T)            \
  CERTA_RANK_K_UPDATE(prefix, herk, T, T::value_type) \
  CERTA_RANK_2K_UPDATE(prefix, her2k, T, T::value_type)

CERTA_ROUTINES(s, float)
CERTA_ROUTINES(d, double)
CERTA_ROUTINES(c, ComplexFloat)
CERTA_ROUTINES(z, ComplexDouble)
CERTA_HERMITIAN_ROUTINES(c, ComplexFloat)
CERTA_HERMITIAN_ROUTINES(z, ComplexDouble)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace certa::blas
