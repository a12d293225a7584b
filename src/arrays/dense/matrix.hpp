// A batch of strided matrices, as kernels see it. The matrices of a batch are called its members.
#pragma once

#include "math/element.hpp"

namespace certa::arrays::dense {

using math::Complex;
using math::conj;
using math::from_complex;
using math::magnitude;
using math::StoredComplex;
using math::to_complex;
using math::Wide;
using math::widen;

/// A matrix that is not `general` stores only one triangle. The rest of its memory may hold anything.
enum class Structure : std::uint8_t { general, symmetric, hermitian, triangular, unit_triangular };

struct Matrix {
  /// Null for an operand that is absent, such as B in a rank-k update.
  void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Strides count elements. A batch stride of 0 gives every member the same matrix.
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  std::int64_t batch_stride = 0;
  Structure structure = Structure::general;
  /// Whether the stored triangle is the lower one.
  bool lower = false;
  /// Whether each entry is the conjugate of what is stored.
  bool conjugated = false;

  /// A contiguous matrix, or with `is_batch` a contiguous batch of them.
  static Matrix row_major(void* data, std::int64_t rows, std::int64_t columns, bool is_batch = false) {
    return {.data = data,
            .rows = rows,
            .columns = columns,
            .row_stride = columns,
            .column_stride = 1,
            .batch_stride = is_batch ? rows * columns : 0};
  }

  CERTA_INLINE bool exists() const { return data != nullptr; }

  /// A view of the same memory. With `conjugate` it is the adjoint.
  Matrix transposed(bool conjugate = false) const {
    return {.data = data,
            .rows = columns,
            .columns = rows,
            .row_stride = column_stride,
            .column_stride = row_stride,
            .batch_stride = batch_stride,
            .structure = structure,
            .lower = !lower,
            .conjugated = conjugated != conjugate};
  }

  /// Whether entry (i, j) lies in the stored part of the matrix.
  CERTA_INLINE bool stores(std::int64_t i, std::int64_t j) const {
    return structure == Structure::general || (lower ? i >= j : i <= j);
  }

  /// The element in memory, with no regard to the structure or to conjugation.
  template <class T>
  CERTA_INLINE T& stored(std::int64_t member, std::int64_t i, std::int64_t j) const {
    return static_cast<T*>(data)[member * batch_stride + i * row_stride + j * column_stride];
  }

  /// The mathematical entry, in double precision. It reads nothing that the structure leaves out. `IsGeneral` promises
  /// that there is no structure, which takes the branches out of a loop.
  template <class T, bool IsGeneral = false>
  CERTA_INLINE Wide<T> at(std::int64_t member, std::int64_t i, std::int64_t j) const {
    Wide<T> value{};
    if (IsGeneral || structure == Structure::general || (i != j && stores(i, j))) {
      value = widen(stored<T>(member, i, j));
    } else if (i == j) {
      value = structure == Structure::unit_triangular ? from_complex<Wide<T>>({1, 0}) : widen(stored<T>(member, i, j));
      value = structure == Structure::hermitian ? from_complex<Wide<T>>({to_complex(value).re, 0}) : value;
    } else if (structure == Structure::symmetric || structure == Structure::hermitian) {
      value = widen(stored<T>(member, j, i));
      value = structure == Structure::hermitian ? conj(value) : value;
    }
    return conjugated ? conj(value) : value;
  }
};

}  // namespace certa::arrays::dense
