/// @file
/// A SparseMatrix holds int32, int64, float32, float64, complex64 or complex128 values, and multiplies dense arrays.
///
/// Indices are int32 or int64, and are validated before anything uses them. A matrix has at most 2^31 - 1 rows or
/// columns, and 2^36 entries. Products repeat bit for bit on one kind of device, and are checked against the entries
/// that the matrix was made from.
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

/// A matrix in coordinate (COO) format, as three vectors of one length.
struct Triplets {
  Array rows;     ///< Element k is the row of entry k.
  Array columns;  ///< Element k is the column of entry k.
  Array values;   ///< Element k is the value of entry k.
};

/// A matrix in compressed sparse row (CSR) format. In compressed sparse column (CSC) format, rows and columns change
/// places.
struct Compressed {
  /// Row i holds the entries from `offsets[i]` up to but excluding `offsets[i + 1]`. The offsets must not decrease, and
  /// there is one more of them than there are rows.
  Array offsets;
  /// Element k is the column of entry k.
  Array indices;
  /// Element k is the value of entry k.
  Array values;
};

/// The shape and type that `SparseMatrix::read` gives a matrix.
struct SparseReadOptions {
  /// If this is set, it gives the numbers of rows and columns in place of the file's size line.
  std::optional<Shape> shape{};
  /// If this is set, the values are converted to this type. Otherwise they are float64 or complex128. Complex values
  /// cannot be converted to a real type.
  std::optional<DType> dtype{};
  /// If this is true and `dtype` is empty, a file of integers gives int64, as in SciPy.
  bool keeps_integers = false;
};

/// An immutable sparse matrix on the device of the context that made it. Copies share its memory, and it may outlive
/// that context.
class SparseMatrix {
 public:
  /// Builds a matrix from entries in any order, which may be on the host or on the device. Duplicates are summed in the
  /// order given, and zeros are kept. `base` is the first index, 0 or 1. An index outside `shape` is an error.
  static SparseMatrix from_triplets(Context& context, const Shape& shape, const Triplets& entries, int base = 0);
  /// Builds a matrix from compressed rows, by the rules of `from_triplets`.
  static SparseMatrix from_csr(Context& context, const Shape& shape, const Compressed& entries, int base = 0);
  /// Builds a matrix from compressed columns, by the rules of `from_triplets`.
  static SparseMatrix from_csc(Context& context, const Shape& shape, const Compressed& entries, int base = 0);
  /// Builds a matrix from the entries of a two-dimensional array that are not zero.
  static SparseMatrix from_dense(Context& context, const Array& matrix);
  /// Reads a Matrix Market file of any format, field and symmetry. The error for a malformed file names the line.
  static SparseMatrix read(Context& context, const std::filesystem::path& path, const SparseReadOptions& options = {});

  /// Returns the number of rows and then the number of columns.
  const Shape& shape() const;
  /// Returns the type of the values.
  DType dtype() const;
  /// Returns the CPU or GPU that holds the matrix.
  Device device() const;
  /// Returns the number of stored entries. Duplicates count once, and stored zeros count too.
  std::int64_t entries() const;
  /// Returns the memory that the matrix occupies. That includes the transposed and promoted copies that earlier
  /// products have cached in it.
  std::int64_t bytes() const;
  /// Returns how the matrix was built and checked.
  const Report& report() const;

  /// Returns a copy of the entries, sorted by row and then by column. The arrays are on the matrix's device, and the
  /// indices are int32 and count from 0.
  Triplets to_triplets(Context& context) const;
  /// Returns a sorted copy as compressed rows, on the matrix's device. The offsets are int64 and the indices int32, and
  /// both count from 0.
  Compressed to_csr(Context& context) const;
  /// Returns a sorted copy as compressed columns, with the same device and types as `to_csr`.
  Compressed to_csc(Context& context) const;
  /// Returns the matrix with rows and columns swapped. Nothing is conjugated.
  SparseMatrix transposed(Context& context) const;
  /// Writes a Matrix Market file. An existing file is replaced atomically.
  void write(Context& context, const std::filesystem::path& path) const;

  /// Only certa's own sources may use this. It is not part of the stable interface.
  explicit SparseMatrix(std::shared_ptr<arrays::sparse::MatrixState> state) : state_(std::move(state)) {}
  /// Only certa's own sources may use this. It is not part of the stable interface.
  arrays::sparse::MatrixState& state() const { return *state_; }

 private:
  std::shared_ptr<arrays::sparse::MatrixState> state_;
};

/// Returns `op(a) x` for a dense vector or matrix `x`. The result is on the GPU if `x` is. Types are promoted as in
/// SciPy. A product of integers is exact, and its overflow is an error. The first transposed product caches a
/// transpose, which doubles the matrix's memory.
Result matmul(Context& context, const SparseMatrix& a, const Array& x, Op op = Op::none);

/// Computes `y = alpha op(a) x + beta y` for dense vectors or matrices. As in BLAS, `y` is not read if `beta` is 0, and
/// `x` is not read if `alpha` is 0. `y` may overlap `x`, and is unchanged after an error. It must have a floating-point
/// type, to which `a` and `x` are promoted.
Report spmv(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y);

class LazyArray;

namespace lazy {

/// Records `certa::matmul` with a lazy array (certa/lazy_array.hpp), which must be on the matrix's device.
LazyArray matmul(const SparseMatrix& a, const LazyArray& x, Op op = Op::none);

}  // namespace lazy
}  // namespace certa
#pragma GCC visibility pop
