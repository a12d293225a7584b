// The functions of certa.h for dense products and the level-3 BLAS routines. session.hpp has the wrappers `guarded` and
// `making`.
#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

Op op_of(std::int32_t op) { return choice<Op>(ops, op, "op"); }
Side side_of(std::int32_t side) { return choice<Side>(sides, side, "side"); }
Triangle triangle_of(std::int32_t triangle) { return choice<Triangle>(triangles, triangle, "triangle"); }
Diagonal diagonal_of(std::int32_t diagonal) { return choice<Diagonal>(diagonals, diagonal, "diagonal"); }

/// A scalar that a Hermitian update needs to be real.
double real_scalar(const std::string& routine, const std::string& parameter, Scalar value) {
  if (value.imag() != 0) {
    throw Error(ErrorCode::invalid_argument,
                routine + ": " + parameter + " has an imaginary part, so the result would not be Hermitian",
                "Pass 0 for " + parameter + "_imaginary.");
  }
  return value.real();
}

std::int32_t run_triangular(decltype(&trmm) routine, std::uint64_t context, std::int32_t side, std::int32_t triangle,
                            std::int32_t op, std::int32_t diagonal, Scalar alpha, std::uint64_t a, std::uint64_t b) {
  return guarded(context, [&](Session& session) {
    session.report = routine(session.context(), side_of(side), triangle_of(triangle), op_of(op), diagonal_of(diagonal),
                             alpha, session.array(a), session.array(b));
  });
}

}  // namespace

int32_t certa_matmul_f64(uint64_t context, int64_t rows, int64_t inner, int64_t columns, const double* a,
                         int64_t a_length, const double* b, int64_t b_length, double* c, int64_t c_length) {
  return guarded(context, [&](Session& session) {
    const Array left = Buffer(a, a_length, "a").whole(DType::float64, {rows, inner});
    const Array right = Buffer(b, b_length, "b").whole(DType::float64, {inner, columns});
    session.report = gemm(session.context(), Op::none, Op::none, 1, left, right, 0,
                          Buffer(c, c_length, "c").room(DType::float64, {rows, columns}));
  });
}

int32_t certa_matmul(uint64_t context, uint64_t a, uint64_t b, uint64_t* result) {
  return making(context, result,
                [&](Session& session) { return matmul(session.context(), session.array(a), session.array(b)); });
}

int32_t certa_transpose(uint64_t context, uint64_t a, uint64_t* result) {
  return making(context, result, [&](Session& session) { return transpose(session.context(), session.array(a)); });
}

int32_t certa_gemm(uint64_t context, int32_t op_a, int32_t op_b, double alpha, double alpha_imaginary, uint64_t a,
                   uint64_t b, double beta, double beta_imaginary, uint64_t c) {
  return guarded(context, [&](Session& session) {
    session.report = gemm(session.context(), op_of(op_a), op_of(op_b), {alpha, alpha_imaginary}, session.array(a),
                          session.array(b), {beta, beta_imaginary}, session.array(c));
  });
}

int32_t certa_symm(uint64_t context, int32_t hermitian, int32_t side, int32_t triangle, double alpha,
                   double alpha_imaginary, uint64_t a, uint64_t b, double beta, double beta_imaginary, uint64_t c) {
  return guarded(context, [&](Session& session) {
    const auto routine = flag(hermitian, "hermitian") ? hemm : symm;
    session.report = routine(session.context(), side_of(side), triangle_of(triangle), {alpha, alpha_imaginary},
                             session.array(a), session.array(b), {beta, beta_imaginary}, session.array(c));
  });
}

int32_t certa_syrk(uint64_t context, int32_t hermitian, int32_t triangle, int32_t op, double alpha,
                   double alpha_imaginary, uint64_t a, double beta, double beta_imaginary, uint64_t c) {
  return guarded(context, [&](Session& session) {
    if (flag(hermitian, "hermitian")) {
      session.report = herk(session.context(), triangle_of(triangle), op_of(op),
                            real_scalar("certa_syrk", "alpha", {alpha, alpha_imaginary}), session.array(a),
                            real_scalar("certa_syrk", "beta", {beta, beta_imaginary}), session.array(c));
    } else {
      session.report = syrk(session.context(), triangle_of(triangle), op_of(op), {alpha, alpha_imaginary},
                            session.array(a), {beta, beta_imaginary}, session.array(c));
    }
  });
}

int32_t certa_syr2k(uint64_t context, int32_t hermitian, int32_t triangle, int32_t op, double alpha,
                    double alpha_imaginary, uint64_t a, uint64_t b, double beta, double beta_imaginary, uint64_t c) {
  return guarded(context, [&](Session& session) {
    if (flag(hermitian, "hermitian")) {
      session.report =
          her2k(session.context(), triangle_of(triangle), op_of(op), {alpha, alpha_imaginary}, session.array(a),
                session.array(b), real_scalar("certa_syr2k", "beta", {beta, beta_imaginary}), session.array(c));
    } else {
      session.report = syr2k(session.context(), triangle_of(triangle), op_of(op), {alpha, alpha_imaginary},
                             session.array(a), session.array(b), {beta, beta_imaginary}, session.array(c));
    }
  });
}

int32_t certa_trmm(uint64_t context, int32_t side, int32_t triangle, int32_t op, int32_t diagonal, double alpha,
                   double alpha_imaginary, uint64_t a, uint64_t b) {
  return run_triangular(trmm, context, side, triangle, op, diagonal, {alpha, alpha_imaginary}, a, b);
}

int32_t certa_trsm(uint64_t context, int32_t side, int32_t triangle, int32_t op, int32_t diagonal, double alpha,
                   double alpha_imaginary, uint64_t a, uint64_t b) {
  return run_triangular(trsm, context, side, triangle, op, diagonal, {alpha, alpha_imaginary}, a, b);
}
