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
extern "C" {
void sincosf(float angle, float* sine, float* cosine) { sine_and_cosine(angle, sine, cosine); }
void sincos(double angle, double* sine, double* cosine) { sine_and_cosine(angle, sine, cosine); }
void sincosl(long double angle, long double* sine, long double* cosine) { sine_and_cosine(angle, sine, cosine); }
}
