// The vendor's level-3 BLAS: OpenBLAS on the CPU, cuBLAS on the GPU.
#pragma once

#include <functional>

#include "runtime/queue.hpp"

namespace certa::arrays::dense {

enum class Routine { gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm };

std::string_view name(Routine routine);

/// A call in BLAS's own column-major terms. A structured `a` is on the right; trmm and trsm work on `c`.
struct BlasCall {
  Routine routine;
  DType dtype;
  /// 'N', 'T' or 'C'.
  char op_a = 'N';
  char op_b = 'N';
  bool lower = false;
  bool unit_diagonal = false;
  bool allow_tf32 = false;
  std::int64_t m = 0, n = 0, k = 0, batch = 1;
  math::Complex<double> alpha{}, beta{};

  struct Operand {
    void* data = nullptr;
    std::int64_t leading = 1;
    std::int64_t batch_stride = 0;
  };
  Operand a{}, b{}, c{};
};

/// A scalar in the call's own precision. A real routine reads only its first half.
class BlasScalar {
 public:
  BlasScalar(math::Complex<double> value, DType dtype)
      : wide_(value),
        narrow_{static_cast<float>(value.re), static_cast<float>(value.im)},
        is_narrow_(dtype == DType::float32 || dtype == DType::complex64) {}
  const void* get() const { return is_narrow_ ? static_cast<const void*>(narrow_) : &wide_; }

 private:
  math::Complex<double> wide_;
  alignas(8) float narrow_[2];
  bool is_narrow_;
};

using Library = std::function<void(const runtime::Queue&, const BlasCall&)>;

void call_openblas(const runtime::Queue& queue, const BlasCall& call);
void call_cublas(const runtime::Queue& queue, const BlasCall& call);
inline void call_vendor(const runtime::Queue& queue, const BlasCall& call) {
  queue.on_gpu() ? call_cublas(queue, call) : call_openblas(queue, call);
}

/// The variable, if any, by which the environment asks cuBLAS for less than full precision.
std::string precision_override();

}  // namespace certa::arrays::dense
