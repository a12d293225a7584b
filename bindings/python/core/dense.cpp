// The dense routines, which certa/blas.py and the package's `matmul` call with positional arguments.
#include "certa/dense.hpp"

#include <nanobind/stl/complex.h>

#include "arrays/dense/names.hpp"
#include "enumeration.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

void bind_symmetric_product(nb::module_& module, const char* name, decltype(&symm) routine) {
  module.def(name, [routine](Session& session, const Array& a, const Array& b, const Output& c, Side side,
                             Triangle triangle, Scalar alpha, Scalar beta) {
    session.checked([&](Context& context) { return routine(context, side, triangle, alpha, a, b, beta, c.array); });
  });
}

/// herk's scalars are real, and syrk's are complex.
template <class Factor>
void bind_rank_k_update(nb::module_& module, const char* name,
                        Report (*routine)(Context&, Triangle, Op, Factor, const Array&, Factor, const Array&)) {
  module.def(name, [routine](Session& session, const Array& a, const Output& c, Triangle triangle, Op op, Factor alpha,
                             Factor beta) {
    session.checked([&](Context& context) { return routine(context, triangle, op, alpha, a, beta, c.array); });
  });
}

/// her2k's beta is real, and syr2k's is complex.
template <class Beta>
void bind_rank_2k_update(nb::module_& module, const char* name,
                         Report (*routine)(Context&, Triangle, Op, Scalar, const Array&, const Array&, Beta,
                                           const Array&)) {
  module.def(name, [routine](Session& session, const Array& a, const Array& b, const Output& c, Triangle triangle,
                             Op op, Scalar alpha, Beta beta) {
    session.checked([&](Context& context) { return routine(context, triangle, op, alpha, a, b, beta, c.array); });
  });
}

void bind_triangular(nb::module_& module, const char* name, decltype(&trmm) routine) {
  module.def(name, [routine](Session& session, const Array& a, const Output& b, Side side, Triangle triangle, Op op,
                             Diagonal diagonal, Scalar alpha) {
    session.checked(
        [&](Context& context) { return routine(context, side, triangle, op, diagonal, alpha, a, b.array); });
  });
}

}  // namespace

void bind_dense(nb::module_& module) {
  bind_enumeration<Op>(module, "Op");
  bind_enumeration<Side>(module, "Side");
  bind_enumeration<Triangle>(module, "Triangle");
  bind_enumeration<Diagonal>(module, "Diagonal");

  module.def("matmul", [](Session& session, const Array& a, const Array& b, bool allow_tf32) {
    return session.checked([&](Context& context) { return matmul(context, a, b, {.allow_tf32 = allow_tf32}); });
  });
  module.def("transpose", [](Session& session, const Array& a) {
    return session.checked([&](Context& context) { return transpose(context, a); });
  });
  module.def("gemm", [](Session& session, const Array& a, const Array& b, const Output& c, Op op_a, Op op_b,
                        Scalar alpha, Scalar beta) {
    session.checked([&](Context& context) { return gemm(context, op_a, op_b, alpha, a, b, beta, c.array); });
  });
  bind_symmetric_product(module, "symm", symm);
  bind_symmetric_product(module, "hemm", hemm);
  bind_rank_k_update(module, "syrk", syrk);
  bind_rank_k_update(module, "herk", herk);
  bind_rank_2k_update(module, "syr2k", syr2k);
  bind_rank_2k_update(module, "her2k", her2k);
  bind_triangular(module, "trmm", trmm);
  bind_triangular(module, "trsm", trsm);
}

}  // namespace certa::python
