// Runs a level-3 BLAS call: validates it, picks a device, views the caller's matrices as Arrays, and calls certa's
// checked routine. arguments.hpp explains the call's letters.
#include "blas/level3.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cctype>
#include <cfenv>
#include <sstream>

#include "arrays/dense/front/level3.hpp"
#include "arrays/dense/names.hpp"
#include "certa/error.hpp"
#include "math/any_array.hpp"
#include "platform/fork.hpp"
#include "platform/per_thread.hpp"
#include "platform/system.hpp"
#include "runtime/arrays.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name. A program's own takes the place of ours.
extern "C" void xerbla_(const char* routine, const int* position, std::size_t routine_length);

namespace certa::blas {
namespace {

char capital(char letter) { return static_cast<char>(std::toupper(static_cast<unsigned char>(letter))); }

/// xerbla_ takes the routine's name in capitals, padded to six characters.
void report_invalid_argument(const Arguments& call, int position) {
  const char type = math::visit_floating(call.dtype, []<class T>(T) { return math::type_letter<T>; });
  std::string routine = fmt::format("{}{:<5}", type, base::name_of(call.routine));
  std::transform(routine.begin(), routine.end(), routine.begin(), capital);
  xerbla_(routine.c_str(), &position, routine.size());
}

/// The threads that the environment allows a BLAS, from the variables that OpenBLAS reads and in its order. Of a list
/// such as OMP_NUM_THREADS=4,2 the first item counts. 0 means one for each core.
int threads_from_environment() {
  for (const char* const variable : {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"}) {
    int threads = 0;
    std::istringstream(platform::environment(variable).value_or("")) >> threads;
    if (threads > 0) {
      return std::min(threads, platform::usable_cores());
    }
  }
  return 0;
}

/// The calling thread's context on the device that CERTA_DEVICE names. Under `auto`, work that is too small to repay
/// the transfers stays on the CPU.
Context& context_for(double operations) {
  constexpr double min_operations_for_gpu = 1e9;
  const Device wanted =
      platform::made_once([] { return Device::parse(platform::environment("CERTA_DEVICE").value_or("auto")); });
  if (wanted == Device::automatic() && operations < min_operations_for_gpu) {
    return platform::per_thread(
        [] { return Context({.device = Device::cpu(), .threads = threads_from_environment()}); });
  }
  return platform::per_thread([&] { return Context({.device = wanted, .threads = threads_from_environment()}); });
}

/// A column-major copy of a column-major complex matrix, with every entry conjugated.
template <class Real>
Array conjugated(const Array& matrix) {
  const std::int64_t rows = matrix.shape()[0];
  const Array copy = Array::empty(matrix.dtype(), {matrix.size()});
  for (std::int64_t column = 0; column < matrix.shape()[1]; ++column) {
    const auto* const from = runtime::elements<std::complex<Real>>(matrix) + column * matrix.strides()[1];
    std::transform(from, from + rows, runtime::elements<std::complex<Real>>(copy) + column * rows,
                   [](std::complex<Real> entry) { return std::conj(entry); });
  }
  return runtime::view_of(copy, matrix.shape(), {1, rows});
}

/// The input a or b as an array. certa has no Op for the letter R, so that gives a conjugated copy.
Array input_array(const Arguments& call, const void* data, const Shape& shape, int leading_dimension, char op) {
  // With alpha = 0 the inputs are not read, and a caller may pass null for them.
  void* const address = data != nullptr ? const_cast<void*>(data) : call.c;
  Array stored = Array::borrow(address, call.dtype, shape, {1, leading_dimension});
  if (op != 'R' || !runtime::is_complex(call.dtype) || call.alpha == 0.0) {
    return stored;
  }
  return call.dtype == DType::complex64 ? conjugated<float>(stored) : conjugated<double>(stored);
}

Op op_of(char letter) {
  switch (letter) {
    case 'T': return Op::transpose;
    case 'C': return Op::adjoint;
    default: return Op::none;
  }
}

Report compute(const Arguments& call, const Shapes& shapes) {
  const Array a = input_array(call, call.a, shapes.a, call.lda, call.op_a);
  const Array b = input_array(call, call.b, shapes.b, call.ldb, call.op_b);
  const Array c = Array::borrow(call.c, call.dtype, shapes.c, {1, call.ldc});
  const Op op = op_of(call.op_a);
  const Side side = call.side == 'L' ? Side::left : Side::right;
  const Triangle triangle = call.triangle == 'L' ? Triangle::lower : Triangle::upper;
  const Diagonal diagonal = call.diagonal == 'U' ? Diagonal::unit : Diagonal::stored;
  const Scalar alpha = call.alpha;
  const Scalar beta = call.beta;
  // In a gemm the three sizes are m k, k n and m n, so this is 2 m n k. For the other routines it is an estimate.
  const double operations =
      2 * std::sqrt(static_cast<double>(a.size()) * static_cast<double>(b.size()) * static_cast<double>(c.size()));
  Context& context = context_for(operations);
  switch (call.routine) {
    case Routine::gemm: return gemm(context, op, op_of(call.op_b), alpha, a, b, beta, c);
    case Routine::symm: return symm(context, side, triangle, alpha, a, b, beta, c);
    case Routine::hemm: return hemm(context, side, triangle, alpha, a, b, beta, c);
    case Routine::syrk: return syrk(context, triangle, op, alpha, a, beta, c);
    case Routine::herk: return herk(context, triangle, op, alpha.real(), a, beta.real(), c);
    case Routine::syr2k: return syr2k(context, triangle, op, alpha, a, b, beta, c);
    case Routine::her2k: return her2k(context, triangle, op, alpha, a, b, beta.real(), c);
    case Routine::trmm: return trmm(context, side, triangle, op, diagonal, alpha, a, c);
    case Routine::trsm: break;
  }
  return arrays::dense::trsm_allowing_zeros(context, side, triangle, op, diagonal, alpha, a, c);
}

/// The cases in which the reference BLAS returns at once.
bool changes_nothing(const Arguments& call, const Shapes& shapes) {
  const bool has_k = call.routine == Routine::gemm || is_rank_update(call.routine);
  const bool adds_nothing = call.alpha == 0.0 || (has_k && call.k == 0);
  return shapes.c[0] == 0 || shapes.c[1] == 0 || (adds_nothing && call.beta == 1.0);
}

/// A retry is always reported. An inconclusive check is routine for a program that passes NaN, so other warnings are
/// printed only once.
void print_warning(const Report& report) {
  static std::atomic<bool> has_warned{false};
  if (report.retries > 0 || (!report.warnings.empty() && !has_warned.exchange(true))) {
    std::fprintf(stderr, "libcerta_blas: warning: %s\n", report.warnings.back().c_str());
  }
}

}  // namespace

void run_fortran_call(Arguments call) noexcept {
  // certa's check of the result underflows harmlessly, which must not set off the floating-point traps of a Fortran
  // program.
  std::fenv_t environment;
  std::feholdexcept(&environment);
  try {
    for (char* letter : {&call.side, &call.triangle, &call.op_a, &call.op_b, &call.diagonal}) {
      *letter = capital(*letter);
    }
    const Shapes shapes = shapes_of(call);
    if (const std::optional<int> position = first_invalid_argument(call, shapes)) {
      report_invalid_argument(call, *position);
    } else if (!changes_nothing(call, shapes)) {
      print_warning(compute(call, shapes));
    }
  } catch (const std::exception&) {
    std::fprintf(stderr, "libcerta_blas: error: %s\n", current_error().what());
    std::abort();
  }
  std::fesetenv(&environment);
}

void run_cblas_call(int layout, const Arguments& call) noexcept {
  constexpr int cblas_row_major = 101;
  constexpr int cblas_column_major = 102;
  // The layout comes before the Fortran call's first argument.
  constexpr int layout_position = 0;
  switch (layout) {
    case cblas_row_major: return run_fortran_call(as_column_major(call));
    case cblas_column_major: return run_fortran_call(call);
    default: return report_invalid_argument(call, layout_position);
  }
}

}  // namespace certa::blas
