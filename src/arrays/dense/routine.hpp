// The nine routines of BLAS level 3, and their families.
#pragma once

namespace certa::arrays::dense {

enum class Routine { gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm };

constexpr bool is_rank_k_update(Routine routine) { return routine == Routine::syrk || routine == Routine::herk; }
constexpr bool is_rank_2k_update(Routine routine) { return routine == Routine::syr2k || routine == Routine::her2k; }
constexpr bool is_rank_update(Routine routine) { return is_rank_k_update(routine) || is_rank_2k_update(routine); }

/// The triangular product and solve, which overwrite their operand b with the result.
constexpr bool is_triangular(Routine routine) { return routine == Routine::trmm || routine == Routine::trsm; }

/// The routine that does the same for real matrices, where Hermitian means symmetric.
constexpr Routine real_equivalent(Routine routine) {
  switch (routine) {
    case Routine::hemm: return Routine::symm;
    case Routine::herk: return Routine::syrk;
    case Routine::her2k: return Routine::syr2k;
    default: return routine;
  }
}

constexpr bool is_hermitian(Routine routine) { return real_equivalent(routine) != routine; }

}  // namespace certa::arrays::dense
