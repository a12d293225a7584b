// Validates the arguments of a level-3 BLAS call, and turns a row-major call into a column-major one. arguments.hpp
// explains the letters, such as N, T, C and R for what is done to an operand.
#include "blas/arguments.hpp"

#include <algorithm>
#include <string_view>

#include "runtime/arrays.hpp"

namespace certa::blas {
namespace {

bool is_one_of(char letter, std::string_view allowed) { return allowed.find(letter) != std::string_view::npos; }

/// The stored shape of a matrix whose shape after `op` is `rows` by `columns`.
Shape stored_shape(char op, int rows, int columns) {
  return is_one_of(op, "NR") ? Shape{rows, columns} : Shape{columns, rows};
}

bool spans_column(int leading_dimension, const Shape& shape) {
  return leading_dimension >= std::max<std::int64_t>(shape[0], 1);
}

std::string_view allowed_ops(const Arguments& call) {
  if (is_rank_update(call.routine) && runtime::is_complex(call.dtype)) {
    return is_hermitian(call.routine) ? "NC" : "NT";
  }
  return "NTCR";
}

std::optional<int> position_of_first_false(std::initializer_list<bool> is_valid) {
  const bool* const found = std::find(is_valid.begin(), is_valid.end(), false);
  if (found == is_valid.end()) {
    return std::nullopt;
  }
  return static_cast<int>(found - is_valid.begin()) + 1;
}

/// Turns either letter into the other, and leaves any other letter alone.
char exchanged(char letter, char one, char other) {
  if (letter == one) {
    return other;
  }
  return letter == other ? one : letter;
}

}  // namespace

Shapes shapes_of(const Arguments& call) {
  if (call.routine == Routine::gemm) {
    return {.a = stored_shape(call.op_a, call.m, call.k),
            .b = stored_shape(call.op_b, call.k, call.n),
            .c = {call.m, call.n}};
  }
  if (is_rank_update(call.routine)) {
    const Shape factor = stored_shape(call.op_a, call.n, call.k);
    return {.a = factor, .b = factor, .c = {call.n, call.n}};
  }
  const int order = call.side == 'L' ? call.m : call.n;
  return {.a = {order, order}, .b = {call.m, call.n}, .c = {call.m, call.n}};
}

std::optional<int> first_invalid_argument(const Arguments& call, const Shapes& shapes) {
  // Each of these says whether the argument of its name is valid. No scalar and no pointer can be told to be wrong.
  const bool side = is_one_of(call.side, "LR");
  const bool triangle = is_one_of(call.triangle, "LU");
  const bool op_a = is_one_of(call.op_a, allowed_ops(call));
  const bool op_b = is_one_of(call.op_b, allowed_ops(call));
  const bool diagonal = is_one_of(call.diagonal, "NU");
  const bool m = call.m >= 0;
  const bool n = call.n >= 0;
  const bool k = call.k >= 0;
  const bool lda = spans_column(call.lda, shapes.a);
  const bool ldb = spans_column(call.ldb, shapes.b);
  const bool ldc = spans_column(call.ldc, shapes.c);
  constexpr bool alpha = true, beta = true, a = true, b = true, c = true;

  if (call.routine == Routine::gemm) {
    return position_of_first_false({op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc});
  }
  if (is_triangular(call.routine)) {
    return position_of_first_false({side, triangle, op_a, diagonal, m, n, alpha, a, lda, b, ldb});
  }
  if (is_rank_k_update(call.routine)) {
    return position_of_first_false({triangle, op_a, n, k, alpha, a, lda, beta, c, ldc});
  }
  if (is_rank_2k_update(call.routine)) {
    return position_of_first_false({triangle, op_a, n, k, alpha, a, lda, b, ldb, beta, c, ldc});
  }
  return position_of_first_false({side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc});
}

// Read as column-major, a row-major matrix is its own transpose. So this transposes the routine's equation.
Arguments as_column_major(Arguments call) {
  call.triangle = exchanged(call.triangle, 'L', 'U');
  call.side = exchanged(call.side, 'L', 'R');
  if (is_rank_update(call.routine)) {
    // Conjugating a real matrix changes nothing.
    if (!runtime::is_complex(call.dtype) && is_one_of(call.op_a, "CR")) {
      call.op_a = call.op_a == 'C' ? 'T' : 'N';
    }
    call.op_a = exchanged(call.op_a, 'N', is_hermitian(call.routine) ? 'C' : 'T');
    call.alpha = is_hermitian(call.routine) ? std::conj(call.alpha) : call.alpha;
    return call;
  }
  std::swap(call.m, call.n);
  // An invalid op keeps its place, so that it is reported at the position where the caller passed it.
  if (call.routine == Routine::gemm && call.op_a != invalid_letter && call.op_b != invalid_letter) {
    std::swap(call.op_a, call.op_b);
    std::swap(call.a, call.b);
    std::swap(call.lda, call.ldb);
  }
  return call;
}

}  // namespace certa::blas
