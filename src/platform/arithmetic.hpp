// Shields certa's results from the floating-point modes of the program that calls it.
#pragma once

#include <xmmintrin.h>

#include <cstdint>

namespace certa::platform {

/// Rounds to nearest, keeps subnormal numbers, and gives `long double` its 64 bits on this thread, whatever the host
/// program has set. Windows starts each thread with only 53 of those bits.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    asm volatile("fnstcw %0" : "=m"(outer_x87_));
    set(default_mxcsr, default_x87);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { set(outer_mxcsr_, outer_x87_); }

 private:
  /// The SSE control register as a program starts: all exceptions masked, rounding to nearest, and no flushing to zero.
  static constexpr unsigned default_mxcsr = 0x1f80;
  /// The x87 control word as a program starts on Linux: all exceptions masked, rounding to nearest, and 64 bits.
  static constexpr std::uint16_t default_x87 = 0x37f;

  /// A pending exception of the x87 unit would strike the host program if its own control word unmasks it.
  static void set(unsigned mxcsr, std::uint16_t x87) {
    _mm_setcsr(mxcsr);
    asm volatile("fnclex; fldcw %0" : : "m"(x87) : "memory");
  }

  unsigned outer_mxcsr_ = _mm_getcsr();
  std::uint16_t outer_x87_ = 0;
};

}  // namespace certa::platform
