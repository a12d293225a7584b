// The standard Fortran and CBLAS level-3 symbols, with 32-bit integers.
#include "blas/level3.hpp"

namespace {

using certa::dtype_of;
using certa::arrays::dense::Routine;
using certa::blas::call;
using Single = std::complex<float>;
using Double = std::complex<double>;

/// CBLAS passes a real scalar by value, and a complex one by address.
template <class T>
using CScalar = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <class T>
Double value_of(T scalar) {
  if constexpr (std::is_pointer_v<T>) {
    return *scalar;
  } else {
    return scalar;
  }
}

/// CBLAS numbers each set of enumerators from `first`.
char letter(int enumerator, int first, std::string_view letters) {
  return enumerator >= first && enumerator < first + std::ssize(letters) ? letters[enumerator - first] : '?';
}
/// R is CblasConjNoTrans, an extension that OpenBLAS and others have: the conjugate, not transposed.
char op_letter(int op) { return letter(op, 111, "NTCR"); }
char triangle_letter(int triangle) { return letter(triangle, 121, "UL"); }
char diagonal_letter(int diagonal) { return letter(diagonal, 131, "NU"); }
char side_letter(int side) { return letter(side, 141, "LR"); }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): type arguments, and BLAS's names.
#define CERTA_EXPORT extern "C" __attribute__((visibility("default"))) void
using Int = const int*;
using Char = const char*;

#define CERTA_GEMM(p, T)                                                                                             \
  CERTA_EXPORT p##gemm_(Char op_a, Char op_b, Int m, Int n, Int k, const T* alpha, const T* a, Int lda, const T* b,  \
                        Int ldb, const T* beta, T* c, Int ldc) {                                                     \
    call({Routine::gemm, dtype_of<T>(), 'L', 'L', *op_a, *op_b, 'N', *m, *n, *k, *alpha, *beta, a, *lda, b, *ldb, c, \
          *ldc});                                                                                                    \
  }                                                                                                                  \
  CERTA_EXPORT cblas_##p##gemm(int layout, int op_a, int op_b, int m, int n, int k, CScalar<T> alpha, const T* a,    \
                               int lda, const T* b, int ldb, CScalar<T> beta, T* c, int ldc) {                       \
    call(layout, {Routine::gemm, dtype_of<T>(), 'L', 'L', op_letter(op_a), op_letter(op_b), 'N', m, n, k,            \
                  value_of(alpha), value_of(beta), a, lda, b, ldb, c, ldc});                                         \
  }

#define CERTA_SYMM(p, name, T)                                                                                        \
  CERTA_EXPORT p##name##_(Char side, Char triangle, Int m, Int n, const T* alpha, const T* a, Int lda, const T* b,    \
                          Int ldb, const T* beta, T* c, Int ldc) {                                                    \
    call({Routine::name, dtype_of<T>(), *side, *triangle, 'N', 'N', 'N', *m, *n, 0, *alpha, *beta, a, *lda, b, *ldb,  \
          c, *ldc});                                                                                                  \
  }                                                                                                                   \
  CERTA_EXPORT cblas_##p##name(int layout, int side, int triangle, int m, int n, CScalar<T> alpha, const T* a,        \
                               int lda, const T* b, int ldb, CScalar<T> beta, T* c, int ldc) {                        \
    call(layout, {Routine::name, dtype_of<T>(), side_letter(side), triangle_letter(triangle), 'N', 'N', 'N', m, n, 0, \
                  value_of(alpha), value_of(beta), a, lda, b, ldb, c, ldc});                                          \
  }

#define CERTA_SYRK(p, name, T, S)                                                                                     \
  CERTA_EXPORT p##name##_(Char triangle, Char op, Int n, Int k, const S* alpha, const T* a, Int lda, const S* beta,   \
                          T* c, Int ldc) {                                                                            \
    call({Routine::name, dtype_of<T>(), 'L', *triangle, *op, 'N', 'N', 0, *n, *k, *alpha, *beta, a, *lda, a, *lda, c, \
          *ldc});                                                                                                     \
  }                                                                                                                   \
  CERTA_EXPORT cblas_##p##name(int layout, int triangle, int op, int n, int k, CScalar<S> alpha, const T* a, int lda, \
                               CScalar<S> beta, T* c, int ldc) {                                                      \
    call(layout, {Routine::name, dtype_of<T>(), 'L', triangle_letter(triangle), op_letter(op), 'N', 'N', 0, n, k,     \
                  value_of(alpha), value_of(beta), a, lda, a, lda, c, ldc});                                          \
  }

#define CERTA_SYR2K(p, name, T, S)                                                                                    \
  CERTA_EXPORT p##name##_(Char triangle, Char op, Int n, Int k, const T* alpha, const T* a, Int lda, const T* b,      \
                          Int ldb, const S* beta, T* c, Int ldc) {                                                    \
    call({Routine::name, dtype_of<T>(), 'L', *triangle, *op, 'N', 'N', 0, *n, *k, *alpha, *beta, a, *lda, b, *ldb, c, \
          *ldc});                                                                                                     \
  }                                                                                                                   \
  CERTA_EXPORT cblas_##p##name(int layout, int triangle, int op, int n, int k, CScalar<T> alpha, const T* a, int lda, \
                               const T* b, int ldb, CScalar<S> beta, T* c, int ldc) {                                 \
    call(layout, {Routine::name, dtype_of<T>(), 'L', triangle_letter(triangle), op_letter(op), 'N', 'N', 0, n, k,     \
                  value_of(alpha), value_of(beta), a, lda, b, ldb, c, ldc});                                          \
  }

#define CERTA_TRMM(p, name, T)                                                                                         \
  CERTA_EXPORT p##name##_(Char side, Char triangle, Char op, Char diagonal, Int m, Int n, const T* alpha, const T* a,  \
                          Int lda, T* b, Int ldb) {                                                                    \
    call({Routine::name, dtype_of<T>(), *side, *triangle, *op, 'N', *diagonal, *m, *n, 0, *alpha, 0, a, *lda, b, *ldb, \
          b, *ldb});                                                                                                   \
  }                                                                                                                    \
  CERTA_EXPORT cblas_##p##name(int layout, int side, int triangle, int op, int diagonal, int m, int n,                 \
                               CScalar<T> alpha, const T* a, int lda, T* b, int ldb) {                                 \
    call(layout, {Routine::name, dtype_of<T>(), side_letter(side), triangle_letter(triangle), op_letter(op), 'N',      \
                  diagonal_letter(diagonal), m, n, 0, value_of(alpha), 0, a, lda, b, ldb, b, ldb});                    \
  }

#define CERTA_ROUTINES(p, T) \
  CERTA_GEMM(p, T)           \
  CERTA_SYMM(p, symm, T)     \
  CERTA_SYRK(p, syrk, T, T) CERTA_SYR2K(p, syr2k, T, T) CERTA_TRMM(p, trmm, T) CERTA_TRMM(p, trsm, T)
#define CERTA_HERMITIAN_ROUTINES(p, T) \
  CERTA_SYMM(p, hemm, T) CERTA_SYRK(p, herk, T, T::value_type) CERTA_SYR2K(p, her2k, T, T::value_type)

CERTA_ROUTINES(s, float)
CERTA_ROUTINES(d, double)
CERTA_ROUTINES(c, Single)
CERTA_ROUTINES(z, Double)
CERTA_HERMITIAN_ROUTINES(c, Single)
CERTA_HERMITIAN_ROUTINES(z, Double)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
