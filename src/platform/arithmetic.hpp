// Shields certa's results from the floating-point modes of the program that calls it.
#pragma once

#include <xmmintrin.h>

namespace certa::platform {

/// Rounds to nearest and keeps subnormal numbers on this thread, whatever the host program has set.
class DefaultArithmetic {
 public:
  DefaultArithmetic() { _mm_setcsr(default_mxcsr); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { _mm_setcsr(outer_); }

 private:
  /// The SSE control register as a program starts: all exceptions masked, rounding to nearest, and no flushing to zero.
  static constexpr unsigned default_mxcsr = 0x1f80;

  unsigned outer_ = _mm_getcsr();
};

}  // namespace certa::platform
