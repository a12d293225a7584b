// The binding of SparseMatrix, which certa/sparse.py wraps.
#include "certa/sparse.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"

namespace certa::python {
namespace {

/// Runs `make` in the session, and records the report of the matrix that it gives.
SparseMatrix make_matrix(Session& session, const std::function<SparseMatrix(Context&)>& make) {
  std::optional<SparseMatrix> matrix;
  session.run([&](Context& context) { matrix = make(context); });
  Session::record(matrix->report());
  return *matrix;
}

/// Adapts a constructor from Triplets or Compressed to take their three arrays, in the order of their members.
template <class Entries>
auto bind_constructor(SparseMatrix (*make)(Context&, const Shape&, const Entries&, int)) {
  return [make](Session& session, const Array& first, const Array& second, const Array& values, const Shape& shape,
                int base) {
    return make_matrix(session, [&](Context& context) { return make(context, shape, {first, second, values}, base); });
  };
}

/// Adapts an export to give those three arrays as a tuple, on the host.
template <class Entries>
auto bind_export(Entries (SparseMatrix::*export_entries)(Context&) const) {
  return [export_entries](const SparseMatrix& matrix, Session& session) {
    std::tuple<Array, Array, Array> arrays;
    session.run([&](Context& context) {
      const auto [first, second, values] = (matrix.*export_entries)(context);
      arrays = {first.to_host(context), second.to_host(context), values.to_host(context)};
    });
    return arrays;
  };
}

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<SparseMatrix>(module, "SparseMatrix")
      .def_static("from_triplets", bind_constructor(SparseMatrix::from_triplets))
      .def_static("from_csr", bind_constructor(SparseMatrix::from_csr))
      .def_static("from_csc", bind_constructor(SparseMatrix::from_csc))
      .def_static("from_dense",
                  [](Session& session, const Array& dense) {
                    return make_matrix(session,
                                       [&](Context& context) { return SparseMatrix::from_dense(context, dense); });
                  })
      .def_static("read",
                  [](Session& session, const std::filesystem::path& path, const std::optional<Shape>& shape) {
                    return make_matrix(session, [&](Context& context) {
                      return SparseMatrix::read(context, path, {.shape = shape, .keeps_integers = true});
                    });
                  })
      .def_prop_ro("shape", [](const SparseMatrix& matrix) { return std::pair(matrix.shape()[0], matrix.shape()[1]); })
      .def_prop_ro("dtype", [](const SparseMatrix& matrix) { return name(matrix.dtype()); })
      .def_prop_ro("device", [](const SparseMatrix& matrix) { return to_string(matrix.device()); })
      .def_prop_ro("entries", &SparseMatrix::entries)
      .def("to_triplets", bind_export(&SparseMatrix::to_triplets))
      .def("to_csr", bind_export(&SparseMatrix::to_csr))
      .def("to_csc", bind_export(&SparseMatrix::to_csc))
      .def("transposed",
           [](const SparseMatrix& matrix, Session& session) {
             return make_matrix(session, [&](Context& context) { return matrix.transposed(context); });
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
