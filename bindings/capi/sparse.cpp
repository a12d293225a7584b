#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

const SparseMatrix& matrix_of(const Session& session, std::uint64_t handle) {
  return session.get<SparseMatrix>(handle, "a sparse matrix");
}

/// Throws unless it is one of the formats.
bool is_triplets(std::int32_t format) { return place_in(sparse_formats, format, "format") == 0; }

Session::Object reported(Session& session, const SparseMatrix& matrix) {
  session.report = matrix.report();
  return matrix;
}

}  // namespace

int32_t certa_sparse_create(uint64_t context, int32_t format, int64_t rows, int64_t columns, int32_t base,
                            uint64_t first, uint64_t second, uint64_t values, uint64_t* matrix) {
  return making(context, matrix, [&](Session& session) {
    const Triplets given{session.array(first), session.array(second), session.array(values)};
    if (is_triplets(format)) {
      return reported(session, SparseMatrix::from_triplets(session.context(), {rows, columns}, given, base));
    }
    const auto make = format == CERTA_CSR ? SparseMatrix::from_csr : SparseMatrix::from_csc;
    return reported(session, make(session.context(), {rows, columns}, {given.rows, given.columns, given.values}, base));
  });
}

int32_t certa_sparse_read(uint64_t context, const char* path, uint64_t* matrix) {
  return making(context, matrix, [&](Session& session) {
    return reported(session, SparseMatrix::read(session.context(), text(path, "path")));
  });
}

int32_t certa_sparse_write(uint64_t context, uint64_t matrix, const char* path) {
  return guarded(context,
                 [&](Session& session) { matrix_of(session, matrix).write(session.context(), text(path, "path")); });
}

int32_t certa_sparse_describe(uint64_t context, uint64_t matrix, int32_t* dtype, int64_t* rows, int64_t* columns,
                              int64_t* entries) {
  return guarded(context, [&](Session& session) {
    const SparseMatrix& own = matrix_of(session, matrix);
    output(dtype, "dtype") = constant_of(own.dtype());
    output(rows, "rows") = own.shape()[0];
    output(columns, "columns") = own.shape()[1];
    output(entries, "entries") = own.entries();
  });
}

int32_t certa_sparse_entries(uint64_t context, uint64_t matrix, int32_t format, uint64_t* first, uint64_t* second,
                             uint64_t* values) {
  clear(first);
  clear(second);
  return making(context, values, [&](Session& session) -> Session::Object {
    require_pointer(first, "first");
    require_pointer(second, "second");
    const SparseMatrix& own = matrix_of(session, matrix);
    const auto keep = [&](const auto& entries) {
      const auto& [leading, trailing, numbers] = entries;
      *first = session.keep(Session::Object(leading));
      *second = session.keep(Session::Object(trailing));
      return numbers;
    };
    return is_triplets(format)
               ? keep(own.to_triplets(session.context()))
               : keep(format == CERTA_CSR ? own.to_csr(session.context()) : own.to_csc(session.context()));
  });
}

int32_t certa_sparse_matmul(uint64_t context, int32_t op, uint64_t matrix, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return matmul(session.context(), matrix_of(session, matrix), session.array(x), choice<Op>(ops, op, "op"));
  });
}
