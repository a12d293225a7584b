// A batch of strided matrices, as kernels see it.
#pragma once

#include "math/element.hpp"

namespace certa::arrays::dense {

using namespace math;

enum class Structure : std::uint8_t { general, symmetric, hermitian, triangular, unit_triangular };

struct Matrix {
  void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// In elements.
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  std::int64_t batch_stride = 0;
  Structure structure = Structure::general;
  /// Which triangle is stored, if it has a structure.
  bool lower = false;
  bool conjugated = false;

  CERTA_INLINE Matrix transposed(bool conjugate = false) const {
    return {data, columns, rows, column_stride, row_stride, batch_stride, structure, !lower, conjugated != conjugate};
  }

  CERTA_INLINE bool stores(std::int64_t i, std::int64_t j) const {
    return structure == Structure::general || (lower ? i >= j : i <= j);
  }

  template <class T>
  CERTA_INLINE T& stored(std::int64_t member, std::int64_t i, std::int64_t j) const {
    return static_cast<T*>(data)[member * batch_stride + i * row_stride + j * column_stride];
  }

  /// The mathematical entry. It reads nothing that the structure leaves out. `Plain` promises that
  /// there is no structure.
  template <class T, bool Plain = false>
  CERTA_INLINE Wide<T> at(std::int64_t member, std::int64_t i, std::int64_t j) const {
    Wide<T> value{};
    if (Plain || structure == Structure::general || (i != j && stores(i, j))) {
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
