// The nine level-3 routines in one form, and how it is solved: in tiles, each computed and then checked.
#pragma once

#include "arrays/dense/library.hpp"
#include "arrays/dense/matrix.hpp"

namespace certa::arrays::dense {

/// By `routine`, one of
///   result = alpha a b + beta addend                          where `a` may have a structure,
///   result = alpha a b' [+ alpha' b a'] + beta addend         for one triangle, or
///   a result = alpha b.
struct Problem {
  Routine routine = Routine::gemm;
  DType dtype = DType::float64;
  /// Whether all the matrices are on the GPU, or all on the host.
  bool resident = false;
  bool allow_tf32 = false;
  std::int64_t batch = 1;
  Complex<double> alpha{1, 0};
  Complex<double> beta{};
  Matrix a{};
  Matrix b{};
  /// Without data if beta is 0.
  Matrix addend{};
  /// Row-major, and overlapping nothing else.
  Matrix result{};

  bool is_rank_update() const { return routine >= Routine::syrk && routine <= Routine::her2k; }
};

/// `max_operations` overrides the work that one launch may do.
Report solve(runtime::Executor& executor, std::string_view operation, const Problem& problem,
             const Library& library = call_vendor, double max_operations = 0);

}  // namespace certa::arrays::dense
