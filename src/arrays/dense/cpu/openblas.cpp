// Turns a BlasCall into calls of OpenBLAS's Fortran interface. A long gemm is cut between the members (the matrices) of
// its batch, or along its depth (the inner dimension k), so that it can be cancelled between the calls.
#include "arrays/dense/cpu/openblas.hpp"

#include <atomic>

#include "arrays/dense/names.hpp"
#include "cpu/openblas.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::dense {
namespace {

/// The signatures of BLAS's Fortran interface, which passes everything by address.
namespace fortran {

using Letter = const char*;
using Size = const int*;

template <class T>
using Gemm = void(Letter op_a, Letter op_b, Size m, Size n, Size k, const T* alpha, const T* a, Size lda, const T* b,
                  Size ldb, const T* beta, T* c, Size ldc);
template <class T>
using Symm = void(Letter side, Letter triangle, Size m, Size n, const T* alpha, const T* a, Size lda, const T* b,
                  Size ldb, const T* beta, T* c, Size ldc);
template <class T, class Scalar>
using Syrk = void(Letter triangle, Letter op, Size n, Size k, const Scalar* alpha, const T* a, Size lda,
                  const Scalar* beta, T* c, Size ldc);
template <class T, class Beta>
using Syr2k = void(Letter triangle, Letter op, Size n, Size k, const T* alpha, const T* a, Size lda, const T* b,
                   Size ldb, const Beta* beta, T* c, Size ldc);
template <class T>
using Trmm = void(Letter side, Letter triangle, Letter op, Letter diagonal, Size m, Size n, const T* alpha, const T* a,
                  Size lda, T* b, Size ldb);

Letter letter_of(Op op) {
  switch (op) {
    case Op::transpose: return "T";
    case Op::adjoint: return "C";
    case Op::none: break;
  }
  return "N";
}

}  // namespace fortran

/// OpenBLAS's routine for the element type T, such as dgemm_. It is looked up once.
template <Routine Name, class T, class Signature>
Signature* openblas_routine() {
  static constinit std::atomic<void*> address = nullptr;
  if (address == nullptr) {
    address = platform::require_symbol(cpu::openblas(), math::type_letter<T> + std::string(base::name_of(Name)) + '_');
  }
  return reinterpret_cast<Signature*>(address.load());
}

/// Makes the call for one member of its batch.
template <class T>
void call_fortran(const BlasCall& call, std::int64_t member) {
  using namespace fortran;
  const int m = static_cast<int>(call.m);
  const int n = static_cast<int>(call.n);
  const int k = static_cast<int>(call.k);
  const int lda = static_cast<int>(call.a.leading_dimension);
  const int ldb = static_cast<int>(call.b.leading_dimension);
  const int ldc = static_cast<int>(call.c.leading_dimension);
  const T* const a = static_cast<T*>(call.a.data) + member * call.a.batch_stride;
  const T* const b = static_cast<T*>(call.b.data) + member * call.b.batch_stride;
  T* const c = static_cast<T*>(call.c.data) + member * call.c.batch_stride;
  const T alpha = scalar_as<T>(call.alpha);
  const T beta = scalar_as<T>(call.beta);
  const Letter op_a = letter_of(call.op_a);
  const Letter triangle = call.lower ? "L" : "U";
  const Letter diagonal = call.unit_diagonal ? "U" : "N";

  if constexpr (math::is_complex_type<T>) {
    if (call.routine == Routine::hemm) {
      return openblas_routine<Routine::hemm, T, Symm<T>>()("R", triangle, &m, &n, &alpha, a, &lda, b, &ldb, &beta, c,
                                                           &ldc);
    }
    if (call.routine == Routine::herk) {
      return openblas_routine<Routine::herk, T, Syrk<T, RealOf<T>>>()(triangle, op_a, &n, &k, &alpha.re, a, &lda,
                                                                      &beta.re, c, &ldc);
    }
    if (call.routine == Routine::her2k) {
      return openblas_routine<Routine::her2k, T, Syr2k<T, RealOf<T>>>()(triangle, op_a, &n, &k, &alpha, a, &lda, b,
                                                                        &ldb, &beta.re, c, &ldc);
    }
  }
  // For a real type, hemm, herk and her2k are the same as the symmetric routines.
  switch (call.routine) {
    case Routine::gemm:
      return openblas_routine<Routine::gemm, T, Gemm<T>>()(op_a, letter_of(call.op_b), &m, &n, &k, &alpha, a, &lda, b,
                                                           &ldb, &beta, c, &ldc);
    case Routine::symm:
    case Routine::hemm:
      return openblas_routine<Routine::symm, T, Symm<T>>()("R", triangle, &m, &n, &alpha, a, &lda, b, &ldb, &beta, c,
                                                           &ldc);
    case Routine::syrk:
    case Routine::herk:
      return openblas_routine<Routine::syrk, T, Syrk<T, T>>()(triangle, op_a, &n, &k, &alpha, a, &lda, &beta, c, &ldc);
    case Routine::syr2k:
    case Routine::her2k:
      return openblas_routine<Routine::syr2k, T, Syr2k<T, T>>()(triangle, op_a, &n, &k, &alpha, a, &lda, b, &ldb, &beta,
                                                                c, &ldc);
    case Routine::trmm:
      return openblas_routine<Routine::trmm, T, Trmm<T>>()("R", triangle, "N", diagonal, &m, &n, &alpha, a, &lda, c,
                                                           &ldc);
    case Routine::trsm:
      return openblas_routine<Routine::trsm, T, Trmm<T>>()("R", triangle, "N", diagonal, &m, &n, &alpha, a, &lda, c,
                                                           &ldc);
  }
}

/// Makes the call for `count` members from `first`. The test for cancellation comes outside with_openblas, because the
/// user's `should_cancel` may wait for a thread that is itself waiting for OpenBLAS's calls to end.
void call_for_members(const runtime::Queue& queue, const BlasCall& call, std::int64_t first, std::int64_t count) {
  queue.throw_if_cancelled();
  const auto calls = [&] {
    math::visit_floating(call.dtype, [&]<class T>(T) {
      for (std::int64_t member = first; member < first + count; ++member) {
        call_fortran<T>(call, member);
      }
    });
  };
  cpu::with_openblas(queue.threads(), std::cref(calls));
}

/// A gemm's cost for each unit of its depth k, in floating-point operations. That unit takes m n multiply-adds, and
/// loads m + n entries, each of which is counted as 16 multiply-adds.
double cost_per_depth(const BlasCall& call) {
  constexpr double operations_per_load = 16;
  const double per_term = runtime::is_complex(call.dtype) ? 8 : 2;
  const auto m = static_cast<double>(call.m);
  const auto n = static_cast<double>(call.n);
  return per_term * (m * n + operations_per_load * (m + n));
}

/// OpenBLAS itself adds a product to c in blocks of the depth, whose size is GEMM_Q in its param.h. Cuts between those
/// blocks cost no time and change no bit, which is not so for cuts across m or n. These are common multiples of that
/// size in its kernels for Haswell, Zen, Skylake-X and Sapphire Rapids. Elsewhere a cut only reorders a sum.
std::int64_t depth_granule(DType dtype) { return dtype == DType::float32 ? 2240 : 768; }

/// The part of a gemm that covers `depth` terms from `first`. It adds to what the earlier parts have left in c.
BlasCall depth_slice(BlasCall call, std::int64_t first, std::int64_t depth) {
  const auto skip = [&](BlasCall::Operand& operand, bool depth_is_contiguous) {
    const std::int64_t stride = depth_is_contiguous ? 1 : operand.leading_dimension;
    operand.data = static_cast<char*>(operand.data) + first * stride * item_size(call.dtype);
  };
  skip(call.a, call.op_a != Op::none);
  skip(call.b, call.op_b == Op::none);
  call.k = depth;
  if (first > 0) {
    call.beta = {1, 0};
  }
  return call;
}

void call_in_depth_slices(const runtime::Queue& queue, const BlasCall& call, std::int64_t member, double max_cost) {
  const std::int64_t granule = depth_granule(call.dtype);
  const auto affordable_depth = static_cast<std::int64_t>(max_cost / cost_per_depth(call));
  const std::int64_t depth = std::max(affordable_depth / granule * granule, granule);
  // The last slice takes the remainder too, because OpenBLAS would cut a short one into other blocks.
  const std::int64_t slices = std::max<std::int64_t>(call.k / depth, 1);
  for (std::int64_t slice = 0; slice < slices; ++slice) {
    const std::int64_t first = slice * depth;
    call_for_members(queue, depth_slice(call, first, slice + 1 < slices ? depth : call.k - first), member, 1);
  }
}

}  // namespace

void call_openblas(const runtime::Queue& queue, const BlasCall& call) {
  if (call.routine != Routine::gemm) {
    return call_for_members(queue, call, 0, call.batch);
  }
  // One core takes about 50 ms for this.
  constexpr double max_cost_per_core = 2e9;
  // This is the overhead of a call, which is all the cost of a tiny one.
  constexpr double cost_per_call = 1e4;
  const double member_cost = cost_per_depth(call) * static_cast<double>(call.k + 1) + cost_per_call;
  if (member_cost > max_cost_per_core) {
    for (std::int64_t member = 0; member < call.batch; ++member) {
      call_in_depth_slices(queue, call, member, max_cost_per_core * queue.threads());
    }
    return;
  }
  // Even a division that the processor gets wrong must not stall the loop.
  const auto members_at_once = std::max<std::int64_t>(static_cast<std::int64_t>(max_cost_per_core / member_cost), 1);
  for (std::int64_t first = 0; first < call.batch; first += members_at_once) {
    call_for_members(queue, call, first, std::min(members_at_once, call.batch - first));
  }
}

}  // namespace certa::arrays::dense
