// GCC joins the sine and the cosine of one angle in a call of sincos, which Windows' C runtime lacks. MinGW supplies it
// with the x87's instruction, which reduces the angle with only 66 bits of pi: at 3e9 five digits are wrong, and at
// 1e22 all are. These definitions take the place of MinGW's, and call the runtime's sin and cos.
#include <cmath>

namespace {

template <class Real>
void sine_and_cosine(Real angle, Real* sine, Real* cosine) {
  // Without `volatile` the compiler would join these two calls as well, and sincos would call itself.
  const volatile Real same_angle = angle;
  *sine = std::sin(angle);
  *cosine = std::cos(same_angle);
}

}  // namespace

// MinGW has all three in one object file, so none of them may be left for the linker to fetch.
// The parameters are named as in its math.h.
extern "C" {
void sincosf(float x, float* p_sin, float* p_cos) { sine_and_cosine(x, p_sin, p_cos); }
void sincos(double x, double* p_sin, double* p_cos) { sine_and_cosine(x, p_sin, p_cos); }
void sincosl(long double x, long double* p_sin, long double* p_cos) { sine_and_cosine(x, p_sin, p_cos); }
}
