#include "cpu/openblas.hpp"

#include <array>

#include "arrays/dense/library.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::dense {

std::string_view name(Routine routine) {
  constexpr std::array names{"gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"};
  return names[static_cast<int>(routine)];
}

namespace {

void* symbol_for(const BlasCall& call) {
  static std::array<std::array<std::atomic<void*>, 7>, 9> symbols{};
  std::atomic<void*>& symbol = symbols[static_cast<int>(call.routine)][static_cast<int>(call.dtype)];
  if (symbol == nullptr) {
    const char letter = math::visit_floating(call.dtype, []<class T>(T) { return math::type_letter<T>; });
    symbol = platform::require_symbol(cpu::openblas(), letter + std::string(name(call.routine)) + '_');
  }
  return symbol;
}

void call_fortran(void* symbol, const BlasCall& call) {
  const BlasScalar alpha(call.alpha, call.dtype);
  const BlasScalar beta(call.beta, call.dtype);
  const int m = static_cast<int>(call.m), n = static_cast<int>(call.n), k = static_cast<int>(call.k);
  const int lda = static_cast<int>(call.a.leading), ldb = static_cast<int>(call.b.leading),
            ldc = static_cast<int>(call.c.leading);
  const char* uplo = call.lower ? "L" : "U";
  const auto fortran = [&](const auto*... arguments) {
    platform::call_symbol<void>(symbol, static_cast<const void*>(arguments)...);
  };
  for (std::int64_t member = 0; member < call.batch; ++member) {
    const auto at = [&](const BlasCall::Operand& operand) {
      return static_cast<char*>(operand.data) + member * operand.batch_stride * item_size(call.dtype);
    };
    switch (call.routine) {
      case Routine::gemm:
        fortran(&call.op_a, &call.op_b, &m, &n, &k, alpha.get(), at(call.a), &lda, at(call.b), &ldb, beta.get(),
                at(call.c), &ldc);
        break;
      case Routine::symm:
      case Routine::hemm:
        fortran("R", uplo, &m, &n, alpha.get(), at(call.a), &lda, at(call.b), &ldb, beta.get(), at(call.c), &ldc);
        break;
      case Routine::syrk:
      case Routine::herk:
        fortran(uplo, &call.op_a, &n, &k, alpha.get(), at(call.a), &lda, beta.get(), at(call.c), &ldc);
        break;
      case Routine::syr2k:
      case Routine::her2k:
        fortran(uplo, &call.op_a, &n, &k, alpha.get(), at(call.a), &lda, at(call.b), &ldb, beta.get(), at(call.c),
                &ldc);
        break;
      case Routine::trmm:
      case Routine::trsm:
        fortran("R", uplo, "N", call.unit_diagonal ? "U" : "N", &m, &n, alpha.get(), at(call.a), &lda, at(call.c),
                &ldc);
        break;
    }
  }
}

}  // namespace

void call_openblas(const runtime::Queue& queue, const BlasCall& call) {
  void* const symbol = symbol_for(call);
  cpu::with_openblas(queue.executor().threads(), [&] { call_fortran(symbol, call); });
}

}  // namespace certa::arrays::dense
