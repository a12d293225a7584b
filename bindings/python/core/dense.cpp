#include "certa/dense.hpp"

#include <nanobind/stl/complex.h>

#include "session.hpp"

namespace certa::python {

void bind_dense(nb::module_& module) {
  nb::enum_<Op>(module, "Op").value("none", Op::none).value("transpose", Op::transpose).value("adjoint", Op::adjoint);
  nb::enum_<Side>(module, "Side").value("left", Side::left).value("right", Side::right);
  nb::enum_<Triangle>(module, "Triangle").value("lower", Triangle::lower).value("upper", Triangle::upper);
  nb::enum_<Diagonal>(module, "Diagonal").value("stored", Diagonal::stored).value("unit", Diagonal::unit);

  module.def("matmul", [](Session& session, const Array& a, const Array& b, bool allow_tf32) {
    return session.checked([&](Context& context) { return matmul(context, a, b, {allow_tf32}); });
  });
  module.def("transpose", [](Session& session, const Array& a) {
    return session.checked([&](Context& context) { return transpose(context, a); });
  });
  module.def("gemm", [](Session& session, const Array& a, const Array& b, const Output& c, Op op_a, Op op_b,
                        Scalar alpha, Scalar beta) {
    session.checked([&](Context& context) { return gemm(context, op_a, op_b, alpha, a, b, beta, c.array); });
  });
  for (const auto& [name, routine] : {std::make_pair("symm", &symm), std::make_pair("hemm", &hemm)}) {
    module.def(name, [call = routine](Session& session, const Array& a, const Array& b, const Output& c, Side side,
                                      Triangle triangle, Scalar alpha, Scalar beta) {
      session.checked([&](Context& context) { return call(context, side, triangle, alpha, a, b, beta, c.array); });
    });
  }
  const auto bind_rank_k = [&]<class Factor>(const char* name, Report (*call)(Context&, Triangle, Op, Factor,
                                                                              const Array&, Factor, const Array&)) {
    module.def(name, [call](Session& session, const Array& a, const Output& c, Triangle triangle, Op op, Factor alpha,
                            Factor beta) {
      session.checked([&](Context& context) { return call(context, triangle, op, alpha, a, beta, c.array); });
    });
  };
  bind_rank_k("syrk", syrk);
  bind_rank_k("herk", herk);
  const auto bind_rank_2k = [&]<class Factor>(const char* name,
                                              Report (*call)(Context&, Triangle, Op, Scalar, const Array&, const Array&,
                                                             Factor, const Array&)) {
    module.def(name, [call](Session& session, const Array& a, const Array& b, const Output& c, Triangle triangle, Op op,
                            Scalar alpha, Factor beta) {
      session.checked([&](Context& context) { return call(context, triangle, op, alpha, a, b, beta, c.array); });
    });
  };
  bind_rank_2k("syr2k", syr2k);
  bind_rank_2k("her2k", her2k);
  for (const auto& [name, routine] : {std::make_pair("trmm", &trmm), std::make_pair("trsm", &trsm)}) {
    module.def(name, [call = routine](Session& session, const Array& a, const Output& b, Side side, Triangle triangle,
                                      Op op, Diagonal diagonal, Scalar alpha) {
      session.checked([&](Context& context) { return call(context, side, triangle, op, diagonal, alpha, a, b.array); });
    });
  }
}

}  // namespace certa::python
