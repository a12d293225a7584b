// The functions of certa.h for sparse matrices (certa/sparse.hpp). session.hpp has the wrappers `guarded` and `making`.
#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

const SparseMatrix& matrix_of(const Session& session, std::uint64_t handle) {
  return session.get<SparseMatrix>(handle, "a sparse matrix");
}

void require_sparse_format(std::int32_t format) { place_in(sparse_formats, format, "format"); }

/// The three arrays of any format, under the names that certa.h gives them. `first` and `second` are the rows and the
/// columns of triplets, or the offsets and the indices of CSR and CSC.
struct EntryArrays {
  Array first;
  Array second;
  Array values;
};

SparseMatrix matrix_from(Context& context, std::int32_t format, const Shape& shape, const EntryArrays& given,
                         int base) {
  require_sparse_format(format);
  if (format == CERTA_TRIPLETS) {
    return SparseMatrix::from_triplets(context, shape,
                                       {.rows = given.first, .columns = given.second, .values = given.values}, base);
  }
  const Compressed entries{.offsets = given.first, .indices = given.second, .values = given.values};
  return format == CERTA_CSR ? SparseMatrix::from_csr(context, shape, entries, base)
                             : SparseMatrix::from_csc(context, shape, entries, base);
}

EntryArrays entries_of(Context& context, const SparseMatrix& matrix, std::int32_t format) {
  require_sparse_format(format);
  if (format == CERTA_TRIPLETS) {
    const Triplets entries = matrix.to_triplets(context);
    return {.first = entries.rows, .second = entries.columns, .values = entries.values};
  }
  const Compressed entries = format == CERTA_CSR ? matrix.to_csr(context) : matrix.to_csc(context);
  return {.first = entries.offsets, .second = entries.indices, .values = entries.values};
}

/// Makes the report of the matrix's building the session's last report.
Session::Object with_report_recorded(Session& session, const SparseMatrix& matrix) {
  session.report = matrix.report();
  return matrix;
}

}  // namespace

int32_t certa_sparse_create(uint64_t context, int32_t format, int64_t rows, int64_t columns, int32_t base,
                            uint64_t first, uint64_t second, uint64_t values, uint64_t* matrix) {
  return making(context, matrix, [&](Session& session) {
    const EntryArrays given{
        .first = session.array(first), .second = session.array(second), .values = session.array(values)};
    return with_report_recorded(session, matrix_from(session.context(), format, {rows, columns}, given, base));
  });
}

int32_t certa_sparse_read(uint64_t context, const char* path, uint64_t* matrix) {
  return making(context, matrix, [&](Session& session) {
    return with_report_recorded(session, SparseMatrix::read(session.context(), text(path, "path")));
  });
}

int32_t certa_sparse_write(uint64_t context, uint64_t matrix, const char* path) {
  return guarded(context,
                 [&](Session& session) { matrix_of(session, matrix).write(session.context(), text(path, "path")); });
}

int32_t certa_sparse_describe(uint64_t context, uint64_t matrix, int32_t* dtype, int64_t* rows, int64_t* columns,
                              int64_t* entries) {
  return guarded(context, [&](Session& session) {
    const SparseMatrix& described = matrix_of(session, matrix);
    output(dtype, "dtype") = constant_of(described.dtype());
    output(rows, "rows") = described.shape()[0];
    output(columns, "columns") = described.shape()[1];
    output(entries, "entries") = described.entries();
  });
}

int32_t certa_sparse_entries(uint64_t context, uint64_t matrix, int32_t format, uint64_t* first, uint64_t* second,
                             uint64_t* values) {
  clear(first);
  clear(second);
  return making(context, values, [&](Session& session) -> Session::Object {
    require_pointer(first, "first");
    require_pointer(second, "second");
    const EntryArrays entries = entries_of(session.context(), matrix_of(session, matrix), format);
    *first = session.keep(Session::Object(entries.first));
    *second = session.keep(Session::Object(entries.second));
    return entries.values;
  });
}

int32_t certa_sparse_matmul(uint64_t context, int32_t op, uint64_t matrix, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return matmul(session.context(), matrix_of(session, matrix), session.array(x), choice<Op>(ops, op, "op"));
  });
}
