#pragma once

#include <xmmintrin.h>

namespace certa::platform {

/// Rounds to nearest and keeps subnormal numbers on this thread, whatever the host program has set.
class DefaultArithmetic {
 public:
  DefaultArithmetic() { _mm_setcsr(0x1f80); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { _mm_setcsr(outer_); }

 private:
  unsigned outer_ = _mm_getcsr();
};

}  // namespace certa::platform
