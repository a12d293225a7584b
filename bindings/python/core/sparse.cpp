#include "certa/sparse.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"

namespace certa::python {
namespace {

SparseMatrix build(Session& session, const std::function<SparseMatrix(Context&)>& make) {
  std::optional<SparseMatrix> matrix;
  session.run([&](Context& context) { matrix = make(context); });
  Session::record(matrix->report());
  return *matrix;
}

template <class Entries>
auto builder(SparseMatrix (*make)(Context&, const Shape&, const Entries&, int)) {
  return [make](Session& session, const Array& first, const Array& second, const Array& values, const Shape& shape,
                int base) {
    return build(session, [&](Context& context) { return make(context, shape, {first, second, values}, base); });
  };
}

/// Gives three host arrays.
template <class Entries>
auto reader(Entries (SparseMatrix::*read)(Context&) const) {
  return [read](const SparseMatrix& matrix, Session& session) {
    std::tuple<Array, Array, Array> arrays;
    session.run([&](Context& context) {
      const auto [first, second, values] = (matrix.*read)(context);
      arrays = {first.to_host(context), second.to_host(context), values.to_host(context)};
    });
    return arrays;
  };
}

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<SparseMatrix>(module, "SparseMatrix")
      .def_static("from_triplets", builder(SparseMatrix::from_triplets))
      .def_static("from_csr", builder(SparseMatrix::from_csr))
      .def_static("from_csc", builder(SparseMatrix::from_csc))
      .def_static("from_dense",
                  [](Session& session, const Array& dense) {
                    return build(session, [&](Context& context) { return SparseMatrix::from_dense(context, dense); });
                  })
      .def_static("read",
                  [](Session& session, const std::filesystem::path& path, const std::optional<Shape>& shape) {
                    return build(session, [&](Context& context) {
                      return SparseMatrix::read(context, path, {.shape = shape, .keeps_integers = true});
                    });
                  })
      .def_prop_ro("shape", [](const SparseMatrix& matrix) { return std::pair(matrix.shape()[0], matrix.shape()[1]); })
      .def_prop_ro("dtype", [](const SparseMatrix& matrix) { return name(matrix.dtype()); })
      .def_prop_ro("device", [](const SparseMatrix& matrix) { return to_string(matrix.device()); })
      .def_prop_ro("entries", &SparseMatrix::entries)
      .def("to_triplets", reader(&SparseMatrix::to_triplets))
      .def("to_csr", reader(&SparseMatrix::to_csr))
      .def("to_csc", reader(&SparseMatrix::to_csc))
      .def("transposed",
           [](const SparseMatrix& matrix, Session& session) {
             return build(session, [&](Context& context) { return matrix.transposed(context); });
           })
      .def("write",
           [](const SparseMatrix& matrix, Session& session, const std::filesystem::path& path) {
             session.run([&](Context& context) { matrix.write(context, path); });
           })
      .def("matmul", [](const SparseMatrix& matrix, Session& session, const Array& x, Op op) {
        return session.checked([&](Context& context) { return matmul(context, matrix, x, op); });
      });
}

}  // namespace certa::python
