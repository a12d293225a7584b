// What the products of both back ends share.
#pragma once

#include "arrays/sparse/layout.hpp"

namespace certa::arrays::sparse {

/// The most roundings in the element type that a term of a product meets. All others are in double precision.
template <class T>
inline constexpr int narrow_roundings = std::is_same_v<T, float> ? 12 : 3;

/// y = alpha A x + beta addend. x, y and the addend are row-major with `width` columns.
struct Product {
  Layout layout;
  bool conjugates = false;
  std::int64_t width = 1;
  const void* x = nullptr;
  void* y = nullptr;
  /// Null if beta is 0.
  const void* addend = nullptr;
  Complex<double> alpha{1, 0};
  Complex<double> beta{};
  /// False if y is the bare sum.
  bool scales = false;
  /// For one column of a larger result: the step between elements of y and of the addend.
  std::int64_t stride = 1;
  /// For a panelled layout, each segment's sum.
  void* partials = nullptr;

  template <class T>
  CERTA_INLINE Wide<T> entry(T value) const {
    return conjugates ? conj(widen(value)) : widen(value);
  }

  template <class T>
  CERTA_INLINE void finish(std::int64_t element, Wide<T> sum) const {
    if (scales) {
      sum = from_complex<Wide<T>>(alpha) * sum;
      if (addend != nullptr) {
        sum = sum + from_complex<Wide<T>>(beta) * widen(static_cast<const T*>(addend)[element * stride]);
      }
    }
    static_cast<T*>(y)[element * stride] = narrow<T>(sum);
  }

  template <class T, bool Panelled>
  CERTA_INLINE void end_segment(std::int64_t segment, Wide<T> sum) const {
    if constexpr (Panelled) {
      static_cast<Wide<T>*>(partials)[segment] = sum;
    } else {
      finish<T>(segment, sum);
    }
  }
};

/// Finishes a row from its segments' sums, or as if it were empty when there are none.
template <class T>
struct FinishRow {
  Product product;

  CERTA_INLINE void operator()(std::int64_t row) const {
    const auto* const partials = static_cast<const Wide<T>*>(product.partials);
    Wide<T> sum{};
    CERTA_UNROLL_ON_GPU(16)
    for (std::int64_t panel = 0; panel < (partials != nullptr ? product.layout.panels : 0); ++panel) {
      sum = sum + partials[panel * product.layout.rows + row];
    }
    product.finish<T>(row, sum);
  }
};

template <class T>
struct TakeColumn {
  const T* from;
  std::int64_t stride;
  T* to;

  CERTA_INLINE void operator()(std::int64_t i) const { to[i] = from[i * stride]; }
};

/// Sparse times dense: a few neighbouring elements of one row of y to an index.
template <class T>
struct MultiplyStrip {
  static constexpr int strip = 4;
  Product product;
  std::int64_t first;

  CERTA_INLINE std::int64_t strips_across() const { return (product.width + strip - 1) / strip; }

  CERTA_INLINE void operator()(std::int64_t index) const {
    const Layout& layout = product.layout;
    const std::int64_t row = (first + index) / strips_across();
    const std::int64_t left = (first + index) % strips_across() * strip;
    const std::int64_t last = product.width - 1 - left;
    Wide<T> sums[strip]{};
    for (std::int64_t panel = 0; panel < layout.panels; ++panel) {
      const std::int64_t* const offsets = layout.offsets + panel * layout.rows + row;
      CERTA_UNROLL_ON_GPU(4)
      for (std::int64_t k = offsets[0], end = offsets[1]; k < end; ++k) {
        const Wide<T> a = product.entry(static_cast<const T*>(layout.values)[k]);
        const T* const x = static_cast<const T*>(product.x) +
                           ((panel << layout.shift) + layout.column_in_panel(k)) * product.width + left;
        CERTA_UNROLL
        for (int c = 0; c < strip; ++c) {
          sums[c] = sums[c] + a * widen(x[smaller(c, last)]);
        }
      }
    }
    CERTA_UNROLL
    for (int c = 0; c < strip; ++c) {
      if (c <= last) {
        product.finish<T>(row * product.width + left + c, sums[c]);
      }
    }
  }
};

}  // namespace certa::arrays::sparse
