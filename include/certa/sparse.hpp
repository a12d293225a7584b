// Sparse matrices in int32, int64, float32, float64, complex64 and complex128.
//
// Indices are int32 or int64, and are validated before anything uses them. A matrix has at most 2^31 - 1 rows or
// columns, and 2^36 entries. Products repeat bit for bit on one back end, and are checked against the entries that
// the matrix was made from.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "certa/dense.hpp"

namespace certa::arrays::sparse {
struct MatrixState;
}

#pragma GCC visibility push(default)
namespace certa {

/// Three vectors of one length: entry k is values[k], at rows[k] and columns[k].
struct Triplets {
  Array rows;
  Array columns;
  Array values;
};

/// In CSR, row i holds the entries from offsets[i] to offsets[i + 1], and `indices` are their columns. In CSC rows
/// and columns change places.
struct Compressed {
  Array offsets;
  Array indices;
  Array values;
};

struct SparseReadOptions {
  /// Rows and columns, in place of the file's size line.
  std::optional<Shape> shape{};
  /// A file holds float64 or complex128. This converts it, but never from complex to real.
  std::optional<DType> dtype{};
  /// Without `dtype`, a file of integers gives int64, as in SciPy.
  bool keeps_integers = false;
};

/// An immutable matrix on the device of the context that made it. Copies share it, and it may outlive that context.
class SparseMatrix {
 public:
  /// Entries may come in any order, from the host or the device. Duplicates are summed in the order given, and
  /// zeros are kept. `base` is the first index: 0 or 1.
  static SparseMatrix from_triplets(Context& context, const Shape& shape, const Triplets& entries, int base = 0);
  static SparseMatrix from_csr(Context& context, const Shape& shape, const Compressed& entries, int base = 0);
  static SparseMatrix from_csc(Context& context, const Shape& shape, const Compressed& entries, int base = 0);
  /// Keeps the entries that are not zero.
  static SparseMatrix from_dense(Context& context, const Array& matrix);
  /// From a Matrix Market file of any kind.
  static SparseMatrix read(Context& context, const std::filesystem::path& path, const SparseReadOptions& options = {});

  const Shape& shape() const;
  DType dtype() const;
  Device device() const;
  std::int64_t entries() const;
  /// The memory that it occupies, with the transposed and promoted copies that its products leave in it.
  std::int64_t bytes() const;
  /// How it was built and checked.
  const Report& report() const;

  /// These give sorted copies on the matrix's device, counted from 0, with int32 indices and int64 offsets.
  Triplets to_triplets(Context& context) const;
  Compressed to_csr(Context& context) const;
  Compressed to_csc(Context& context) const;
  SparseMatrix transposed(Context& context) const;
  /// As a Matrix Market file, which is replaced atomically.
  void write(Context& context, const std::filesystem::path& path) const;

  /// For certa's own sources.
  explicit SparseMatrix(std::shared_ptr<arrays::sparse::MatrixState> state) : state_(std::move(state)) {}
  arrays::sparse::MatrixState& state() const { return *state_; }

 private:
  std::shared_ptr<arrays::sparse::MatrixState> state_;
};

/// op(a) x, for a dense vector or matrix x. The result is on the GPU if x is. Types are promoted as in SciPy. A product
/// of integers is exact, and its overflow is an error.
Result matmul(Context& context, const SparseMatrix& a, const Array& x, Op op = Op::none);

/// y = alpha op(a) x + beta y, for vectors or matrices. As in BLAS, beta = 0 means that y is not read, and alpha = 0
/// that x is not. y may overlap x, and after an error it is unchanged. y has a floating-point type, to which a and x
/// are promoted.
Report spmv(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y);

}  // namespace certa
#pragma GCC visibility pop
