#include "blas/level3.hpp"

#include <fmt/core.h>

#include <cctype>
#include <cfenv>
#include <sstream>

#include "arrays/dense/front.hpp"
#include "math/any_array.hpp"
#include "platform/fork.hpp"
#include "platform/per_thread.hpp"
#include "platform/system.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name. A program's own takes the place of ours.
extern "C" void xerbla_(const char* routine, const int* position, std::size_t routine_length);

namespace certa::blas {
namespace {

using arrays::dense::Routine;

bool is_rank_update(Routine routine) { return routine >= Routine::syrk && routine <= Routine::her2k; }
bool is_triangular(Routine routine) { return routine >= Routine::trmm; }

/// The shapes of a and b as they are stored, and of c.
struct Shapes {
  Shape a, b, c;
};

Shapes shapes_of(const Arguments& x) {
  const auto stored = [](char op, int rows, int columns) {
    return op == 'N' || op == 'R' ? Shape{rows, columns} : Shape{columns, rows};
  };
  if (x.routine == Routine::gemm) {
    return {stored(x.op_a, x.m, x.k), stored(x.op_b, x.k, x.n), {x.m, x.n}};
  }
  if (is_rank_update(x.routine)) {
    return {stored(x.op_a, x.n, x.k), stored(x.op_a, x.n, x.k), {x.n, x.n}};
  }
  const int order = x.side == 'L' ? x.m : x.n;
  return {{order, order}, {x.m, x.n}, {x.m, x.n}};
}

/// The position of the first bad argument in the Fortran call, or 0.
int first_bad_argument(const Arguments& x, const Shapes& shapes) {
  const auto among = [](char letter, std::string_view allowed) {
    return allowed.find(letter) != std::string_view::npos;
  };
  const auto holds = [](int leading, const Shape& shape) { return leading >= std::max<std::int64_t>(shape[0], 1); };
  const auto first_false = [](std::initializer_list<bool> good) {
    const bool* bad = std::find(good.begin(), good.end(), false);
    return bad == good.end() ? 0 : static_cast<int>(bad - good.begin()) + 1;
  };
  const bool side = among(x.side, "LR"), triangle = among(x.triangle, "LU");
  const bool lda = holds(x.lda, shapes.a), ldb = holds(x.ldb, shapes.b), ldc = holds(x.ldc, shapes.c);
  constexpr bool any = true;
  if (x.routine == Routine::gemm) {
    return first_false({among(x.op_a, "NTCR"), among(x.op_b, "NTCR"), x.m >= 0, x.n >= 0, x.k >= 0, any, any, lda, any,
                        ldb, any, any, ldc});
  }
  if (is_triangular(x.routine)) {
    return first_false(
        {side, triangle, among(x.op_a, "NTCR"), among(x.diagonal, "NU"), x.m >= 0, x.n >= 0, any, any, lda, any, ldb});
  }
  if (!is_rank_update(x.routine)) {
    return first_false({side, triangle, x.m >= 0, x.n >= 0, any, any, lda, any, ldb, any, any, ldc});
  }
  const bool hermitian = x.routine == Routine::herk || x.routine == Routine::her2k;
  const bool op = among(x.op_a, runtime::is_complex(x.dtype) ? (hermitian ? "NC" : "NT") : "NTCR");
  return x.routine <= Routine::herk
             ? first_false({triangle, op, x.n >= 0, x.k >= 0, any, any, lda, any, any, ldc})
             : first_false({triangle, op, x.n >= 0, x.k >= 0, any, any, lda, any, ldb, any, any, ldc});
}

void report_bad_argument(const Arguments& x, int position) {
  std::string routine = fmt::format(
      "{}{:<5}", math::visit_floating(x.dtype, []<class T>(T) { return math::type_letter<T>; }), name(x.routine));
  std::transform(routine.begin(), routine.end(), routine.begin(), [](unsigned char c) { return std::toupper(c); });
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

/// CERTA_DEVICE names the device. Under `auto`, work too small to repay the transfers stays on the CPU.
Context& context_for(double operations) {
  const Device wanted =
      platform::made_once([] { return Device::parse(platform::environment("CERTA_DEVICE").value_or("auto")); });
  if (wanted == Device::automatic() && operations < 1e9) {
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
    const auto* const from = static_cast<const std::complex<Real>*>(matrix.data()) + column * matrix.strides()[1];
    std::transform(from, from + rows, static_cast<std::complex<Real>*>(copy.data()) + column * rows,
                   [](std::complex<Real> entry) { return std::conj(entry); });
  }
  return Array::borrow(copy.data(), copy.dtype(), matrix.shape(), {1, rows}, Device::cpu(), [copy] {});
}

Report compute(const Arguments& x, const Shapes& shapes) {
  const auto array = [&](const void* data, const Shape& shape, int leading) {
    // With alpha = 0 a caller may pass null for what is not read.
    return Array::borrow(data != nullptr ? const_cast<void*>(data) : x.c, x.dtype, shape, {1, leading});
  };
  const auto operand = [&](const Array& stored, char op) {
    if (op != 'R' || !runtime::is_complex(x.dtype) || x.alpha == 0.0) {
      return stored;
    }
    return x.dtype == DType::complex64 ? conjugated<float>(stored) : conjugated<double>(stored);
  };
  const Array a = operand(array(x.a, shapes.a, x.lda), x.op_a);
  const Array b = operand(array(x.b, shapes.b, x.ldb), x.op_b);
  const Array c = array(x.c, shapes.c, x.ldc);
  const auto op = [](char letter) {
    return letter == 'R' ? Op::none : static_cast<Op>(std::string_view("NTC").find(letter));
  };
  const Side side = x.side == 'L' ? Side::left : Side::right;
  const Triangle triangle = x.triangle == 'L' ? Triangle::lower : Triangle::upper;
  const Diagonal diagonal = x.diagonal == 'U' ? Diagonal::unit : Diagonal::stored;
  Context& context = context_for(
      2 * std::sqrt(static_cast<double>(a.size()) * static_cast<double>(b.size()) * static_cast<double>(c.size())));
  switch (x.routine) {
    case Routine::gemm: return gemm(context, op(x.op_a), op(x.op_b), x.alpha, a, b, x.beta, c);
    case Routine::symm: return symm(context, side, triangle, x.alpha, a, b, x.beta, c);
    case Routine::hemm: return hemm(context, side, triangle, x.alpha, a, b, x.beta, c);
    case Routine::syrk: return syrk(context, triangle, op(x.op_a), x.alpha, a, x.beta, c);
    case Routine::herk: return herk(context, triangle, op(x.op_a), x.alpha.real(), a, x.beta.real(), c);
    case Routine::syr2k: return syr2k(context, triangle, op(x.op_a), x.alpha, a, b, x.beta, c);
    case Routine::her2k: return her2k(context, triangle, op(x.op_a), x.alpha, a, b, x.beta.real(), c);
    case Routine::trmm: return trmm(context, side, triangle, op(x.op_a), diagonal, x.alpha, a, c);
    case Routine::trsm: break;
  }
  return arrays::dense::trsm_allowing_zeros(context, side, triangle, op(x.op_a), diagonal, x.alpha, a, c);
}

char swapped(char letter, char one, char other) { return letter == one ? other : (letter == other ? one : letter); }

}  // namespace

void call(Arguments x) noexcept {
  // The check underflows harmlessly, which must not trip the traps of a Fortran program.
  std::fenv_t environment;
  std::feholdexcept(&environment);
  try {
    for (char* letter : {&x.side, &x.triangle, &x.op_a, &x.op_b, &x.diagonal}) {
      *letter = static_cast<char>(std::toupper(static_cast<unsigned char>(*letter)));
    }
    const Shapes shapes = shapes_of(x);
    const bool has_depth = x.routine == Routine::gemm || is_rank_update(x.routine);
    const bool changes_nothing = x.beta == 1.0 && (x.alpha == 0.0 || (has_depth && x.k == 0));
    if (const int position = first_bad_argument(x, shapes)) {
      report_bad_argument(x, position);
    } else if (shapes.c[0] > 0 && shapes.c[1] > 0 && !changes_nothing) {
      // An inconclusive check is routine for a program that passes NaN, so it is said only once.
      static std::atomic<bool> warned{false};
      if (const Report report = compute(x, shapes);
          report.retries > 0 || (!report.warnings.empty() && !warned.exchange(true))) {
        std::fprintf(stderr, "libcerta_blas: warning: %s: %s\n", report.operation.c_str(),
                     report.warnings.back().c_str());
      }
    }
  } catch (const std::exception&) {
    std::fprintf(stderr, "libcerta_blas: error: %s\n", current_error().what());
    std::abort();
  }
  std::fesetenv(&environment);
}

/// Row-major memory is the transpose, and so is its equation.
void call(int layout, Arguments x) noexcept {
  constexpr int row_major = 101, column_major = 102;
  if (layout != row_major && layout != column_major) {
    report_bad_argument(x, 0);
    return;
  }
  if (layout == row_major) {
    x.triangle = swapped(x.triangle, 'L', 'U');
    x.side = swapped(x.side, 'L', 'R');
    if (is_rank_update(x.routine)) {
      const bool hermitian = x.routine == Routine::herk || x.routine == Routine::her2k;
      if (!runtime::is_complex(x.dtype) && (x.op_a == 'C' || x.op_a == 'R')) {
        x.op_a = x.op_a == 'C' ? 'T' : 'N';
      }
      x.op_a = swapped(x.op_a, 'N', hermitian ? 'C' : 'T');
      x.alpha = hermitian ? std::conj(x.alpha) : x.alpha;
    } else {
      std::swap(x.m, x.n);
    }
    // A bad op keeps its place, to be reported there.
    if (x.routine == Routine::gemm && x.op_a != '?' && x.op_b != '?') {
      std::swap(x.op_a, x.op_b);
      std::swap(x.a, x.b);
      std::swap(x.lda, x.ldb);
    }
  }
  call(x);
}

}  // namespace certa::blas
